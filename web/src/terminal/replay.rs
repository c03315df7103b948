//! A recorded screen, drawn as a live pane's is. It takes no input.

use overpane_shared::screen::Screen;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlElement, ResizeObserver};

use super::display::Display;
use super::state::State;
use crate::model::terminal::framing::Framing;
use crate::model::terminal::magnifier::Subject;
use crate::model::terminal::metrics::Rect;
use crate::model::terminal::scene::{Scene, Setting};
use crate::model::terminal::view::View;
use crate::render::TextLayer;

pub struct Replay {
    body: HtmlElement,
    text: TextLayer,
    outer: Rect,
    screen: Option<Screen>,
    drawn: Option<Scene>,
    dirty: bool,
    observer: Option<ResizeObserver>,
    _on_resize: Closure<dyn Fn()>,
}

impl Replay {
    /// Reads the page's layout. Returns whether the box has changed.
    pub fn measure(&mut self, ratio: f64) -> bool {
        let edges = self.body.get_bounding_client_rect();
        let outer = Rect::from_css([edges.left(), edges.top(), edges.right(), edges.bottom()], ratio);
        std::mem::replace(&mut self.outer, outer) != outer
    }

    pub fn start_over(&mut self) {
        (self.drawn, self.dirty) = (None, true);
        self.text.clear_paint();
    }

    pub fn draw(&mut self, display: &mut Display) -> Option<()> {
        let is_due = std::mem::take(&mut self.dirty) && !self.outer.is_empty();
        let (screen, ratio) = (self.screen.as_ref().filter(|_| is_due)?, display.viewport.ratio);
        let mut view = View::default();
        view.frame(screen.frame_since(None)).ok()?;
        // Nothing pans here, so a program's own screen is wrapped too.
        let subject = Subject {
            draws_screen: false,
            ..Subject::new(self.outer, ratio, display.metrics, screen.head())
        };
        let framing = Framing::of(subject, None, false);
        let placement = framing.placement();
        view.window = framing.window();
        let setting = Setting { placement, theme: display.theme, running: true, focused: false, link: None };
        let scene = Scene::new(&view, &setting);
        display.renderer.draw(&scene, self.drawn.as_ref(), &mut self.text, ratio);
        if display.renderer.has_gpu() {
            self.text.show(&scene, None);
        }
        self.drawn = Some(scene);
        Some(())
    }
}

impl State {
    pub fn set_replay(&mut self, body: Option<&HtmlElement>) {
        if let Some(old) = self.replay.take() {
            old.observer.iter().for_each(ResizeObserver::disconnect);
            old.body.set_text_content(None);
        }
        self.replay = body.map(|body| {
            let handle = self.handle.clone();
            let on_resize = Closure::<dyn Fn()>::new(move || handle.with(State::relayout_now));
            let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok();
            observer.iter().for_each(|observer| observer.observe(body));
            Replay {
                body: body.clone(),
                text: TextLayer::new(body),
                outer: Rect::default(),
                screen: None,
                drawn: None,
                dirty: false,
                observer,
                _on_resize: on_resize,
            }
        });
        self.relayout();
        self.repaint();
    }

    pub fn show_replay(&mut self, screen: &Screen) {
        if let Some(replay) = self.replay.as_mut().filter(|replay| replay.screen.as_ref() != Some(screen)) {
            (replay.screen, replay.dirty) = (Some(screen.clone()), true);
            self.request_draw();
        }
    }
}
