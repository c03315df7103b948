//! The keys that a keyboard on the screen lacks, and the way to a prompt.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use icondata_lu as lu;
use overpane_shared::keys::{Key, KeyPress, Mods};
use overpane_shared::pane::PaneId;
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::app::{Msg, TouchMsg};
use super::context::{use_send, use_terminals};
use super::controls::{icon, keep_keyboard};
use super::decision::sight;
use super::field_keys;
use crate::terminal::input::files_of;

/// An arrow that is held repeats after the first of these, and then at the second.
const REPEAT_MS: (u32, u32) = (500, 70);

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: PaneId,
    /// It takes prompts, and its box for them is closed.
    pub takes_prompts: bool,
    pub sticky: Mods,
}

#[component]
pub fn KeyBar(Props { pane, takes_prompts, sticky }: &Props) -> Html {
    let (terminals, send) = (&use_terminals(), &use_send());
    let (id, picker) = (*pane, use_node_ref());
    // Held for the next key in a text box. The terminal keeps its own.
    let held = use_state_eq(Mods::empty);
    let press = |key, mods| {
        let (terminals, held) = (terminals.clone(), held.clone());
        Callback::from(move |()| {
            match field_keys::target(id) {
                Some(target) => _ = field_keys::press(&target, key, mods | *held),
                None if key == Key::Enter && sight::holds_back_enter(id) => {}
                None => terminals.press(id, KeyPress::new(key, mods)),
            }
            held.set(Mods::empty());
        })
    };
    let plain = |name: &'static str, key, mods| {
        html! { <button type="button" data-key={name} onclick={press(key, mods).reform(drop)}>{name}</button> }
    };
    let modifier = |name: &'static str, mods| {
        let (terminals, own) = (terminals.clone(), held.clone());
        let toggle = move |_| match field_keys::target(id) {
            Some(_) => own.set(*own ^ mods),
            None => terminals.toggle_sticky(id, mods),
        };
        html! {
            <button type="button" data-key={name} aria-pressed={(*sticky | *held).contains(mods).to_string()}
                onclick={toggle}>{name}</button>
        }
    };
    let arrow = |name: &'static str, picture, key| {
        html! { <Arrow {name} press={press(key, Mods::empty())}>{icon(picture)}</Arrow> }
    };
    let pick = {
        let picker = picker.clone();
        move |_| picker.cast::<HtmlElement>().iter().for_each(HtmlElement::click)
    };
    let picked = send.reform(move |event: Event| {
        let picker: HtmlInputElement = event.target_unchecked_into();
        let photos = files_of(picker.files());
        picker.set_value("");
        Msg::Touch(TouchMsg::Write(id, photos))
    });
    let typing = terminals.clone();
    html! {
        <div class="key-bar" role="toolbar" aria-label="Keys" onmousedown={keep_keyboard}
            oncontextmenu={|event: MouseEvent| event.prevent_default()}>
            <div>
                {plain("esc", Key::Escape, Mods::empty())}
                {plain("tab", Key::Tab, Mods::empty())}
                {modifier("ctrl", Mods::CTRL)}
                {modifier("alt", Mods::ALT)}
                {arrow("left", lu::LuArrowLeft, Key::Left)}
                {arrow("down", lu::LuArrowDown, Key::Down)}
                {arrow("up", lu::LuArrowUp, Key::Up)}
                {arrow("right", lu::LuArrowRight, Key::Right)}
            </div>
            <div>
                if *takes_prompts {
                    <input ref={picker} type="file" accept="image/*" multiple=true hidden=true onchange={picked} />
                    <button type="button" aria-label="Attach photos" onclick={pick}>{icon(lu::LuCamera)}</button>
                    <button type="button" class="write" onclick={send.reform(move |_| Msg::Touch(TouchMsg::Write(id, vec![])))}>
                        {"Write a prompt…"}
                    </button>
                } else {
                    <button type="button" class="type" onclick={move |_| typing.focus(id)}>
                        {icon(lu::LuKeyboard)}{"Type in the terminal"}
                    </button>
                }
                {plain("⇧tab", Key::Tab, Mods::SHIFT)}
                <button type="button" data-key="enter" aria-label="enter" onclick={press(Key::Enter, Mods::empty()).reform(drop)}>
                    {icon(lu::LuCornerDownLeft)}
                </button>
            </div>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ArrowProps {
    name: &'static str,
    press: Callback<()>,
    children: Html,
}

/// Each press and each release counts one up, which ends the repeats of the press before.
#[derive(Default)]
struct Holding {
    turn: Cell<u32>,
    has_repeated: Cell<bool>,
}

#[component]
fn Arrow(ArrowProps { name, press, children }: &ArrowProps) -> Html {
    let holding = use_memo((), |()| Holding::default());
    let release = {
        let holding = holding.clone();
        Callback::from(move |_| holding.turn.update(|turn| turn + 1))
    };
    let hold = {
        let (holding, press) = (holding.clone(), press.clone());
        move |_| {
            holding.turn.update(|turn| turn + 1);
            holding.has_repeated.set(false);
            // Weakly, so that it ends with the bar.
            let (turn, holding, press) = (holding.turn.get(), Rc::downgrade(&holding), press.clone());
            spawn_local(async move {
                TimeoutFuture::new(REPEAT_MS.0).await;
                while holding.upgrade().is_some_and(|holding| holding.repeats(turn)) {
                    press.emit(());
                    TimeoutFuture::new(REPEAT_MS.1).await;
                }
            });
        }
    };
    let press = press.clone();
    let click = move |_| {
        if !holding.has_repeated.take() {
            press.emit(());
        }
    };
    html! {
        <button type="button" data-key={*name} aria-label={*name} onclick={click} onpointerdown={hold}
            onpointerup={&release} onpointercancel={&release} onpointerleave={release}>{children}</button>
    }
}

impl Holding {
    fn repeats(&self, turn: u32) -> bool {
        let is_held = self.turn.get() == turn;
        self.has_repeated.update(|has| has || is_held);
        is_held
    }
}
