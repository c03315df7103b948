//! Where the keyboard focus is to go once the page has been drawn.

use overpane_shared::pane::PaneId;

use super::desk::view::View;

/// A place for the keyboard other than a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The agent details, so that the Esc that closes them does not interrupt an agent.
    Details,
    /// A pane's card or compose box, whichever the keyboard has entered.
    Dock(PaneId),
    ComposeBox(PaneId),
    /// The card that a pane shows.
    CardOf(PaneId),
    /// The card of the decision with this id.
    Card(String),
    /// The first open card in the inbox, or else over the focused pane.
    OpenCard {
        in_inbox: bool,
    },
    /// The control on which a key opened the last dialog.
    DialogOpener,
    /// The part of the page after the one that has the keyboard.
    NextPart,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Focus {
    /// The keyboard stays where it is.
    #[default]
    Stay,
    /// It goes to the focused pane's terminal, as soon as nothing hides that.
    Terminal,
    /// It goes to the target, and stays where it is if the target is missing.
    To(Target),
    /// It goes to the target, and to the terminal if the target is missing.
    ToOrTerminal(Target),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    To(Target),
    Terminal,
}

impl Focus {
    fn target(&self) -> Option<&Target> {
        match self {
            Self::To(target) | Self::ToOrTerminal(target) => Some(target),
            Self::Stay | Self::Terminal => None,
        }
    }

    pub fn wants_terminal(&self) -> bool {
        matches!(self, Self::Terminal | Self::ToOrTerminal(_))
    }

    /// A target that has been asked for still comes first.
    pub fn request_terminal(&mut self) {
        *self = self.target().cloned().map_or(Self::Terminal, Self::ToOrTerminal);
    }

    /// Keeps the terminal from taking the keyboard from a view that focuses itself.
    pub fn withdraw_terminal(&mut self) {
        *self = self.target().cloned().map_or(Self::Stay, Self::To);
    }

    /// Asks for the terminal, and no longer for this target.
    pub fn request_terminal_instead_of(&mut self, target: &Target) {
        if self.target() == Some(target) { *self = Self::Terminal } else { self.request_terminal() }
    }

    /// The move to try now. Those that must wait for a dialog or a view to close are kept.
    pub fn next_move(&self, has_dialog: bool, view: View) -> Option<Move> {
        match self.target() {
            Some(Target::DialogOpener | Target::NextPart) if has_dialog => None,
            Some(target) => Some(Move::To(target.clone())),
            None => (self.wants_terminal() && !has_dialog && view.has_terminals()).then_some(Move::Terminal),
        }
    }

    /// Takes the outcome of the last [`Self::next_move`]. After the page's last part comes the terminal.
    pub fn moved(&mut self, has_arrived: bool) {
        *self = match self {
            Self::ToOrTerminal(_) | Self::To(Target::NextPart) if !has_arrived => Self::Terminal,
            _ => Self::Stay,
        };
    }
}

/// The indices of the page's parts to try after `current`. With no terminal to end at, the round starts again.
pub fn next_parts(count: usize, current: Option<usize>, has_terminal: bool) -> impl Iterator<Item = usize> {
    let next = current.map_or(0, |at| at + 1);
    (next..count).chain(0..if has_terminal { 0 } else { next })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOX: Target = Target::ComposeBox(PaneId(1));

    /// The moves that one render makes, if each target is there or if none is.
    fn moves(focus: &mut Focus, has_dialog: bool, view: View, is_there: bool) -> Vec<Move> {
        let step = || focus.next_move(has_dialog, view).inspect(|_| focus.moved(is_there));
        std::iter::from_fn(step).collect()
    }

    #[test]
    fn the_terminal_waits_until_nothing_hides_it_and_is_focused_once() {
        let mut focus = Focus::Terminal;
        assert_eq!(moves(&mut focus, true, View::Terminals, true), []);
        assert_eq!(moves(&mut focus, false, View::Inbox(None), true), []);
        assert_eq!(moves(&mut focus, false, View::Replay(PaneId(1)), true), []);
        assert_eq!(moves(&mut focus, false, View::Terminals, false), [Move::Terminal]);
        assert_eq!(focus, Focus::Stay);
    }

    #[test]
    fn a_target_comes_before_the_terminal_which_gets_the_keyboard_only_if_asked() {
        assert_eq!(moves(&mut Focus::To(BOX), false, View::Terminals, false), [Move::To(BOX)]);
        let mut focus = Focus::To(BOX);
        focus.request_terminal();
        assert_eq!(moves(&mut focus.clone(), false, View::Terminals, true), [Move::To(BOX)]);
        assert_eq!(moves(&mut focus.clone(), false, View::Terminals, false), [Move::To(BOX), Move::Terminal]);
        focus.withdraw_terminal();
        assert_eq!(focus, Focus::To(BOX));
    }

    #[test]
    fn a_dialogs_opener_waits_for_it_to_close_and_gives_way_to_a_command() {
        let mut focus = Focus::ToOrTerminal(Target::DialogOpener);
        assert_eq!(moves(&mut focus, true, View::Terminals, true), []);
        focus.request_terminal_instead_of(&Target::Details);
        assert_eq!(focus, Focus::ToOrTerminal(Target::DialogOpener));
        focus.request_terminal_instead_of(&Target::DialogOpener);
        assert_eq!(focus, Focus::Terminal);
    }

    #[test]
    fn the_round_of_the_page_ends_at_the_terminal_if_there_is_one() {
        let last = moves(&mut Focus::To(Target::NextPart), false, View::Terminals, false);
        assert_eq!(last, [Move::To(Target::NextPart), Move::Terminal]);
        let parts = |current, has_terminal| next_parts(3, current, has_terminal).collect::<Vec<_>>();
        assert_eq!([parts(None, true), parts(Some(1), true)], [vec![0, 1, 2], vec![2]]);
        assert_eq!(parts(Some(1), false), [2, 0, 1]);
    }
}
