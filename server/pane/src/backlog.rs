//! Inputs that wait their turn, and which of them the last survey was late enough for.

use std::collections::VecDeque;
use std::sync::Arc;

use overpane_shared::screen::Screen;

use crate::Input;

/// Only a pane whose surveys hang gets this far.
const FULL: usize = 4096;

#[derive(Default)]
pub struct Backlog {
    inputs: VecDeque<Input>,
    /// How many at the front had come when the last survey was asked for.
    covered: usize,
}

impl Backlog {
    /// An input that would add nothing to those that wait is left out.
    pub fn push(&mut self, input: Input) {
        let is_repeat = match input {
            Input::Stirred => self.inputs.range(self.covered..).any(|other| matches!(other, Input::Stirred)),
            Input::Tick => self.has_tick(),
            _ => false,
        };
        match (self.inputs.back_mut(), input) {
            (Some(Input::Screen(older)), Input::Screen(newer)) => *older = newer,
            (_, input) if !is_repeat => self.inputs.push_back(input),
            _ => {}
        }
    }

    /// It gets a survey of its own, if it needs one.
    pub fn push_front(&mut self, input: Input) {
        self.inputs.push_front(input);
        self.uncover();
    }

    pub fn front(&self) -> Option<&Input> {
        self.inputs.front()
    }

    pub fn pop(&mut self) -> Option<Input> {
        self.covered = self.covered.saturating_sub(1);
        self.inputs.pop_front()
    }

    pub fn is_front_covered(&self) -> bool {
        self.covered > 0
    }

    /// Gives the inputs that a survey asked for now can serve. A greeting has its own, since it may bring another program.
    pub fn cover(&mut self) -> impl Iterator<Item = &Input> {
        let greeting = self.inputs.iter().position(|input| matches!(input, Input::Greeted { .. }));
        self.covered = greeting.map_or(self.inputs.len(), |at| at.max(1));
        self.inputs.range(..self.covered)
    }

    pub fn uncover(&mut self) {
        self.covered = 0;
    }

    /// Moves the newest screen ahead of its turn.
    pub fn take_newest_screen(&mut self) -> Option<Arc<Screen>> {
        let mut screens = self.inputs.iter_mut().filter_map(|input| match input {
            Input::Screen(screen) => Some(screen),
            _ => None,
        });
        let newest = screens.next_back()?.clone();
        screens.for_each(|older| *older = newest.clone());
        Some(newest)
    }

    pub fn has_tick(&self) -> bool {
        self.inputs.iter().any(|input| matches!(input, Input::Tick))
    }

    pub fn has_greeting(&self) -> bool {
        self.inputs.iter().any(|input| matches!(input, Input::Greeted { .. }))
    }

    pub fn is_full(&self) -> bool {
        self.inputs.len() >= FULL
    }
}
