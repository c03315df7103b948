//! How many tiles go on a page of the wall, and how large. Lengths are in the wall's own ems.

/// The smallest tile that can be read from across a room, with a screen and with only a name and a state.
const LEAST_WIDTH: f64 = 17.0;
const LEAST_HEIGHT: f64 = 11.0;
const LEAST_STATUS_HEIGHT: f64 = 5.5;

/// A tile this low shows only its heading. It comes to that only when very many wait.
const HEADING_HEIGHT: f64 = 2.6;

/// The shape that tiles tend to.
const ASPECT: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Room {
    pub width: f64,
    pub height: f64,
    pub screens: bool,
    /// A phone has all panes in one list that scrolls.
    pub is_list: bool,
}

/// Waiting tiles come first, on every page. The others take turns in the cells that are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub cols: usize,
    pub rows: usize,
    /// How many of the waiting tiles take up [`Self::span`].
    pub large: usize,
    pub per_page: usize,
}

impl Grid {
    pub fn plan(room: Room, waiting: usize, others: usize) -> Self {
        let height = if room.screens { LEAST_HEIGHT } else { LEAST_STATUS_HEIGHT };
        let fit = |length: f64, least: f64| ((length / least) as usize).max(1);
        let (mut cols, mut rows) = (fit(room.width, LEAST_WIDTH), fit(room.height, height));
        let reserved = others.min((cols * rows / 4).max(1));
        while cols * rows < waiting + reserved {
            if rows < fit(room.height, HEADING_HEIGHT) { rows += 1 } else { cols += 1 }
        }
        let holding = |cols, rows, large, others| Self::holding(cols, rows, large, waiting, others);
        let fullest = (0..=waiting).rev().find_map(|large| holding(cols, rows, large, reserved));
        let fullest = fullest.unwrap_or(Self { cols, rows, large: 0, per_page: reserved });

        // If one page holds everything, the tiles grow to fill it.
        let size = |grid: &Self| (room.width / grid.cols as f64 / ASPECT).min(room.height / grid.rows as f64);
        let smaller = (1..=cols).flat_map(|cols| (1..=rows).map(move |rows| (cols, rows)));
        let whole = smaller.filter_map(|(cols, rows)| holding(cols, rows, fullest.large, others));
        whole.max_by(|a, b| size(a).total_cmp(&size(b)).then(b.per_page.cmp(&a.per_page))).unwrap_or(fullest)
    }

    fn holding(cols: usize, rows: usize, large: usize, waiting: usize, others: usize) -> Option<Self> {
        let grid = Self { cols, rows, large, per_page: 0 };
        let (across, down) = grid.span();
        let per_page = (cols * rows).checked_sub(large * across * down + waiting - large)?;
        (large <= (cols / across) * (rows / down) && per_page >= others).then_some(Self { per_page, ..grid })
    }

    /// The columns and rows of a large tile.
    pub fn span(&self) -> (usize, usize) {
        (self.cols.min(2), self.rows.min(2))
    }

    pub fn pages(&self, others: usize) -> usize {
        others.div_ceil(self.per_page.max(1)).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TV: Room = Room { width: 89.0, height: 46.0, screens: true, is_list: false };
    const PHONE: Room = Room { width: 25.0, height: 51.0, screens: true, is_list: false };

    #[test]
    fn a_few_tiles_fill_the_screen() {
        assert_eq!(Grid::plan(TV, 1, 8), Grid { cols: 4, rows: 3, large: 1, per_page: 8 });
        assert_eq!(Grid::plan(TV, 0, 4), Grid { cols: 2, rows: 2, large: 0, per_page: 4 });
        assert_eq!(Grid::plan(TV, 1, 0), Grid { cols: 1, rows: 1, large: 1, per_page: 0 });
    }

    #[test]
    fn many_tiles_take_pages_instead_of_shrinking() {
        let grid = Grid::plan(TV, 2, 62);
        assert_eq!((grid, grid.pages(62)), (Grid { cols: 5, rows: 4, large: 2, per_page: 12 }, 6));
        assert_eq!(Grid::plan(Room { screens: false, ..TV }, 0, 64).pages(64), 2);
    }

    #[test]
    fn every_waiting_tile_has_a_place_on_every_page_and_the_others_get_their_turn() {
        for room in [TV, PHONE, Room::default()] {
            for (waiting, others) in
                (0..100).flat_map(|waiting| [0, 1, 7, 64].map(|others| (waiting, others)))
            {
                let grid = Grid::plan(room, waiting, others);
                let (across, down) = grid.span();
                let used = grid.large * across * down + waiting - grid.large + grid.per_page;
                assert_eq!(used, grid.cols * grid.rows, "{room:?} {waiting} {others}");
                assert!(grid.pages(others) * grid.per_page >= others, "{room:?} {waiting} {others}");
            }
        }
    }
}
