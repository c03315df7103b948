//! Glyphs that are drawn from geometry. A font's own would leave gaps between cells.

mod blocks;
mod lines;
mod signs;

use std::f64::consts::TAU;
use std::ops::Range;

use overpane_shared::row::Underline;

use super::metrics::{Metrics, Rect};

/// Something drawn to fill exactly one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Figure {
    Char(char),
    Underline(Underline),
}

impl Figure {
    /// The figure for a cell's text, if it has one.
    pub fn of(text: &str) -> Option<Self> {
        let single = text.parse().ok()?;
        let joins = matches!(single, '─'..='▟' | '\u{2800}'..='⣿' | '\u{e0b0}'..='\u{e0bf}' | '\u{1fb00}'..='\u{1fb3b}');
        (joins || signs::ALL.contains(&single)).then_some(Self::Char(single))
    }

    /// White, with the figure in the alpha channel.
    pub fn draw(self, metrics: Metrics) -> Bitmap {
        let pixels = [255, 255, 255, 0].repeat((metrics.width * metrics.height) as usize);
        let mut bitmap = Bitmap { area: Rect::new(0, 0, metrics.width, metrics.height), pixels };
        match self {
            Self::Char(line @ '─'..='╿') => lines::draw(&mut bitmap, line, metrics.stroke()),
            Self::Char(sign) if signs::ALL.contains(&sign) => signs::draw(&mut bitmap, sign, metrics),
            Self::Char(block) => blocks::draw(&mut bitmap, block, metrics.stroke()),
            Self::Underline(style) => underline(&mut bitmap, style, metrics),
        }
        bitmap
    }
}

/// RGBA, not premultiplied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bitmap {
    /// The area is measured from the corner of the glyph's cell.
    pub area: Rect,
    pub pixels: Vec<u8>,
}

impl Bitmap {
    /// Without the clear pixels around the ink, which would cost fill rate.
    pub fn cropped(&self) -> Self {
        let width = self.area.width as usize;
        let (mut left, mut top, mut right, mut bottom) = (usize::MAX, usize::MAX, 0, 0);
        for (index, _) in self.pixels.chunks_exact(4).enumerate().filter(|(_, pixel)| pixel[3] > 0) {
            let (x, y) = (index % width, index / width);
            (left, top, right, bottom) = (left.min(x), top.min(y), right.max(x + 1), y + 1);
        }
        if right == 0 {
            return Self::default();
        }
        let rows: Vec<_> =
            (top..bottom).map(|y| &self.pixels[(y * width + left) * 4..(y * width + right) * 4]).collect();
        let (x, y) = (self.area.x + left as i32, self.area.y + top as i32);
        Self { area: Rect::new(x, y, (right - left) as i32, (bottom - top) as i32), pixels: rows.concat() }
    }

    /// Whether a glyph that was drawn in white came out in colours of its own, as an emoji does.
    pub fn is_colored(&self) -> bool {
        self.pixels.chunks_exact(4).any(|pixel| pixel[3] > 64 && pixel[..3].iter().any(|&level| level < 224))
    }

    /// Turns a glyph that was drawn in black into a white one, unless it came out in colours of its own.
    pub fn whiten(&mut self) {
        if self
            .pixels
            .chunks_exact(4)
            .all(|pixel| pixel[3] <= 64 || pixel[..3].iter().all(|&level| level < 32))
        {
            self.pixels.chunks_exact_mut(4).for_each(|pixel| pixel[..3].fill(255));
        }
    }

    /// A stroke that falls between pixels covers none of them, and would be fainter than its colour promises.
    pub fn strengthen(&mut self) {
        const LEAST_PEAK: u16 = 220;
        let peak = self.pixels.chunks_exact(4).map(|pixel| u16::from(pixel[3])).max().unwrap_or(0);
        if (1..LEAST_PEAK).contains(&peak) {
            let lift = |pixel: &mut [u8]| pixel[3] = (u16::from(pixel[3]) * LEAST_PEAK / peak) as u8;
            self.pixels.chunks_exact_mut(4).for_each(lift);
        }
    }

    fn fill(&mut self, columns: Range<i32>, rows: Range<i32>, alpha: u8) {
        for y in rows.start.max(0)..rows.end.min(self.area.height) {
            for x in columns.start.max(0)..columns.end.min(self.area.width) {
                self.pixels[(y * self.area.width + x) as usize * 4 + 3] = alpha;
            }
        }
    }

    /// Draws the points that are `inside`, with smooth edges.
    fn shade(&mut self, inside: impl Fn(f64, f64) -> bool) {
        for (index, pixel) in (0..).zip(self.pixels.chunks_exact_mut(4)) {
            let (x, y) = (f64::from(index % self.area.width), f64::from(index / self.area.width));
            let offset = |step: i32| (f64::from(step) + 0.5) / 4.0;
            let hits =
                (0..16).filter(|sample| inside(x + offset(sample % 4), y + offset(sample / 4))).count();
            pixel[3] = (hits * 255 / 16) as u8;
        }
    }

    fn extent(&self) -> (f64, f64) {
        (f64::from(self.area.width), f64::from(self.area.height))
    }
}

/// Each pattern's period divides the cell, so it runs on unbroken.
fn underline(bitmap: &mut Bitmap, style: Underline, metrics: Metrics) {
    let (width, stroke, top) = (metrics.width, metrics.stroke(), metrics.underline());
    let rows = top..top + stroke;
    match style {
        Underline::None => {}
        Underline::Single => bitmap.fill(0..width, rows, 255),
        Underline::Double => {
            bitmap.fill(0..width, rows, 255);
            bitmap.fill(0..width, top + 2 * stroke..top + 3 * stroke, 255);
        }
        Underline::Dashed => bitmap.fill(width / 6..width - width / 4, rows, 255),
        Underline::Dotted => {
            let dots = (width / (2 * stroke)).max(1);
            for left in (0..dots).map(|dot| dot * width / dots) {
                bitmap.fill(left..left + stroke, rows.clone(), 255);
            }
        }
        Underline::Curly => {
            let (stroke, pace) = (f64::from(stroke), TAU / f64::from(width));
            bitmap.shade(|x, y| {
                let middle = f64::from(top) + stroke * (1.5 + (x * pace).cos());
                (y - middle).abs() <= stroke * 0.55 * (stroke * pace * (x * pace).sin()).hypot(1.0)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alphas(glyph: char, metrics: Metrics) -> Vec<Vec<u8>> {
        let bitmap = Figure::of(&glyph.to_string()).unwrap().draw(metrics);
        let alphas: Vec<u8> = bitmap.pixels.chunks(4).map(|pixel| pixel[3]).collect();
        alphas.chunks(metrics.width as usize).map(<[u8]>::to_vec).collect()
    }

    const RATIOS: [f64; 6] = [1.0, 1.1, 1.25, 1.5, 2.0, 3.0];

    #[test]
    fn lines_meet_their_neighbours_at_every_ratio() {
        for metrics in RATIOS.map(Metrics::sample) {
            let right_edge = |glyph| -> Vec<_> {
                alphas(glyph, metrics).iter().map(|row| row[row.len() - 1] > 127).collect()
            };
            for (straight, others) in [('─', "┌└├┬┴┼╭╰╓╟"), ('━', "┏┗┣╋┍"), ('═', "╔╚╠╦╬╒╞")]
            {
                others
                    .chars()
                    .for_each(|other| assert_eq!(right_edge(other), right_edge(straight), "{other}"));
            }
            let bottom_edge = |glyph| alphas(glyph, metrics).pop();
            for (straight, others) in [('│', "┌┐├┼╭╮╒╪"), ('┃', "┏┓╋┎"), ('║', "╔╗╬╓╫")]
            {
                others
                    .chars()
                    .for_each(|other| assert_eq!(bottom_edge(other), bottom_edge(straight), "{other}"));
            }
            assert!(alphas('─', metrics).contains(&vec![255; metrics.width as usize]));
        }
    }

    #[test]
    fn opposite_blocks_tile_a_cell_exactly() {
        for metrics in RATIOS.map(Metrics::sample) {
            for (one, other) in [('▀', '▄'), ('▌', '▐'), ('▚', '▞'), ('▛', '▗'), ('█', '\u{2800}')]
            {
                let (first, second) = (alphas(one, metrics).concat(), alphas(other, metrics).concat());
                assert!(first.iter().zip(second).all(|(a, b)| a ^ b == 255), "{one}{other}");
            }
        }
    }

    #[test]
    fn every_figure_has_ink_and_survives_a_one_pixel_cell() {
        let glyphs =
            ('\u{2801}'..='\u{1ffff}').chain('⌀'..='▟').filter_map(|glyph| Figure::of(&glyph.to_string()));
        let underlines = [Underline::Double, Underline::Curly, Underline::Dotted, Underline::Dashed];
        for figure in glyphs.chain(underlines.map(Figure::Underline)) {
            assert!(!figure.draw(Metrics::sample(1.0)).cropped().area.is_empty(), "{figure:?}");
            assert_eq!(figure.draw(Metrics::sample(0.05)).pixels.len(), 4);
        }
    }
}
