//! Block elements, sextants, braille and Powerline separators.

use super::{Bitmap, lines};

/// For U+2596 to U+259F, a bit for each quarter in reading order.
const QUADRANTS: [u32; 10] = [4, 8, 1, 13, 9, 7, 11, 2, 6, 14];

pub(super) fn draw(bitmap: &mut Bitmap, block: char, stroke: i32) {
    let (width, height) = (bitmap.area.width, bitmap.area.height);
    let since = |first: char| block as i32 - first as i32;
    let eighths = |length: i32, count: i32| (length * count + 4) / 8;
    match block {
        '▀' => mosaic(bitmap, 2, 0b0011),
        '▁'..='█' => bitmap.fill(0..width, eighths(height, 7 - since('▁'))..height, 255),
        '▉'..='▏' => bitmap.fill(0..eighths(width, 7 - since('▉')), 0..height, 255),
        '▐' => mosaic(bitmap, 2, 0b1010),
        '░'..='▓' => bitmap.fill(0..width, 0..height, 64 * (1 + since('░') as u8)),
        '▔' => bitmap.fill(0..width, 0..eighths(height, 1), 255),
        '▕' => bitmap.fill(eighths(width, 7)..width, 0..height, 255),
        '▖'..='▟' => mosaic(bitmap, 2, QUADRANTS[since('▖') as usize]),
        '\u{2800}'..='⣿' => braille(bitmap, since('\u{2800}')),
        '\u{e0b0}'..='\u{e0bf}' => powerline(bitmap, since('\u{e0b0}'), stroke),
        _ => {
            // Sextants count up in binary, but skip the two that equal half blocks.
            let index = since('\u{1fb00}') as u32;
            mosaic(bitmap, 3, index + 1 + index / 20);
        }
    }
}

/// Fills those parts of a grid, two wide, whose bit is set.
fn mosaic(bitmap: &mut Bitmap, rows: i32, bits: u32) {
    let part = |length: i32, index: i32, of: i32| {
        (length * index + of / 2) / of..(length * (index + 1) + of / 2) / of
    };
    for index in (0..2 * rows).filter(|index| bits >> index & 1 == 1) {
        bitmap.fill(part(bitmap.area.width, index % 2, 2), part(bitmap.area.height, index / 2, rows), 255);
    }
}

fn braille(bitmap: &mut Bitmap, bits: i32) {
    const DOTS: [(i32, i32); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];
    let (width, height) = (bitmap.area.width, bitmap.area.height);
    let side = ((width + 1) / 4).max(1);
    for (_, (col, row)) in DOTS.into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1) {
        let (x, y) = ((width * (2 * col + 1) - 2 * side) / 4, (height * (2 * row + 1) - 4 * side + 4) / 8);
        bitmap.fill(x..x + side, y..y + side, 255);
    }
}

/// They come in fours: solid and outlined facing right, then both facing left.
fn powerline(bitmap: &mut Bitmap, index: i32, stroke: i32) {
    let (outlined, mirrored) = (index & 1 == 1, index & 2 == 2);
    if outlined && index >= 8 {
        let rising = mirrored == (index < 12);
        return lines::diagonals(bitmap, rising, !rising, stroke);
    }
    let ((width, height), stroke) = (bitmap.extent(), f64::from(stroke));
    let half = height / 2.0;
    bitmap.shade(|x, y| {
        let (x, from_middle) = (if mirrored { width - x } else { x }, (y - half).abs());
        let in_arrow =
            |inset: f64| x + inset * width.hypot(half) / half <= width * (1.0 - from_middle / half);
        let in_ellipse = |inset: f64| (x / (width - inset)).hypot(from_middle / (half - inset)) <= 1.0;
        match index / 4 {
            0 if outlined => in_arrow(-stroke / 2.0) && !in_arrow(stroke / 2.0),
            0 => in_arrow(0.0),
            1 => in_ellipse(0.0) && !(outlined && in_ellipse(stroke)),
            2 => x / width <= y / height,
            _ => x / width <= 1.0 - y / height,
        }
    });
}
