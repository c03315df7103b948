//! This browser's font, theme and alerts. Each change applies at once.

use overpane_shared::api::{Appearance, Theme};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Modal;
use crate::dom;
use crate::model::desk::settings::Settings;
use crate::views::app::{Msg, may_notify};
use crate::views::controls::{button, choice};

pub fn settings(chosen: &Settings, shown: &Appearance, lacks_font: bool, send: &Callback<Msg>) -> Html {
    let edit = |change: fn(&mut Settings, &HtmlInputElement)| {
        let chosen = chosen.clone();
        send.reform(move |event: Event| {
            let mut settings = chosen.clone();
            change(&mut settings, &event.target_unchecked_into());
            Msg::Choose(settings)
        })
    };
    let themes =
        [(Theme::System, "System"), (Theme::Dark, "Dark"), (Theme::Light, "Light")].map(|(theme, label)| {
            let settings = Settings { theme: Some(theme), ..chosen.clone() };
            choice(label, shown.theme == theme, send.reform(move |_| Msg::Choose(settings.clone())))
        });
    let touch = [(None, "Automatic"), (Some(true), "On"), (Some(false), "Off")].map(|(touch, label)| {
        let settings = Settings { touch, ..chosen.clone() };
        choice(label, chosen.touch == touch, send.reform(move |_| Msg::Choose(settings.clone())))
    });
    let notifying = chosen.notify && may_notify();
    let resounded = Settings { sound: !chosen.sound, ..chosen.clone() };
    let (least, most) = Appearance::FONT_SIZES.into_inner();
    html! {
        <Modal key="settings" class="settings" label="Settings">
            <label class="field">
                <span>{"Font"}</span>
                <Committed kind="text" name="font" value={shown.font.clone()} hint="DejaVu Sans Mono (bundled)"
                    onchange={edit(|settings, input| settings.font = Some(input.value().trim().to_owned()))} />
                if lacks_font {
                    <small class="failure" role="alert">
                        {format!("{} is not installed on this device, so the bundled font is used.", shown.font)}
                    </small>
                } else {
                    <small>{"The name of any font that is installed on this device."}</small>
                }
            </label>
            <label class="field">
                <span>{"Size"}</span>
                <Committed kind="number" name="size" value={shown.font_size.to_string()} hint=""
                    onchange={edit(|settings, input| settings.choose_size(input.value_as_number()))} />
                <small>{format!("In pixels, from {least} to {most}.")}</small>
            </label>
            <div class="field"><span>{"Theme"}</span><div class="choices">{for themes}</div></div>
            <div class="field touch-keys"><span>{"Touch keys"}</span><div class="choices">{for touch}</div></div>
            <div class="field">
                <span>{"Alerts"}</span>
                <div class="choices">
                    {choice("Notifications", notifying, send.reform(move |_| Msg::Notify(!notifying)))}
                    {choice("Sound", chosen.sound, send.reform(move |_| Msg::Choose(resounded.clone())))}
                    {button("button", "Push and webhooks…", send.reform(|_| Msg::Open(super::Dialog::Alerts)))}
                </div>
                <small>{"When an agent that you are not looking at needs you, fails or is done."}</small>
            </div>
            if dom::is_mac() {
                <label class="field">
                    <span>{"Option as Alt"}</span>
                    <input type="checkbox" name="option" checked={shown.option_is_alt}
                        onchange={edit(|settings, input| settings.option_is_alt = Some(input.checked()))} />
                    <small>{"Otherwise Option types characters."}</small>
                </label>
            }
            <footer>
                <span>{"Kept in this browser."}</span>
                {button("button", "Use the defaults", send.reform(|_| Msg::Choose(Settings::default())))}
                {button("button primary", "Done", send.reform(|_| Msg::CloseDialog))}
            </footer>
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    kind: &'static str,
    name: &'static str,
    value: String,
    hint: &'static str,
    onchange: Callback<Event>,
}

/// A box that counts only once the person is done with it. Yew would reset a `value` under their fingers
/// whenever a pane changes.
#[component]
fn Committed(props: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), props.value.clone()), |(node, value)| {
        node.cast::<HtmlInputElement>().inspect(|input| input.set_value(value));
    });
    html! {
        <input ref={node} type={props.kind} name={props.name} placeholder={props.hint} onchange={&props.onchange}
            autocomplete="off" spellcheck="false" />
    }
}
