//! Questions about a pane's history, and their answers.

use serde::{Deserialize, Serialize};

use crate::geometry::{Epoch, Line, Point};
use crate::row::Row;

/// The most rows in one [`History`].
pub const MAX_HISTORY_ROWS: u16 = 500;

/// The most matches in one [`Found`].
pub const MAX_MATCHES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryRange {
    pub epoch: Epoch,
    pub first: Line,
    pub count: u16,
}

/// Those of the rows asked for that are in history. There are none if the epoch asked for has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    pub epoch: Epoch,
    pub first: Line,
    pub rows: Vec<Row>,
}

/// The most points in one [`Locate`].
pub const MAX_LOCATED: usize = 8;

/// Asks where points of an epoch that a resize has ended are now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locate {
    pub epoch: Epoch,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Located {
    /// One for each that was asked for, or `None` if its text is gone.
    pub points: Vec<Option<Point>>,
    /// The present epoch, and the rows around the first point.
    pub history: History,
}

impl Located {
    /// From a terminal that cannot tell.
    pub fn nowhere(epoch: Epoch) -> Self {
        Self { points: Vec::new(), history: History { epoch, first: Line::default(), rows: Vec::new() } }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    pub pattern: String,
    pub regex: bool,
    pub match_case: bool,
}

/// From `start` up to, but not including, `end`. It may cross wrapped rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub start: Point,
    pub end: Point,
}

/// Matches in history and on the screen, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub epoch: Epoch,
    pub matches: Vec<Match>,
    /// Older matches were left out.
    pub more: bool,
}
