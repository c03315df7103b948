//! Signs that agents print all the time and that few fonts have. A system would show an emoji or an empty box.

use super::{Bitmap, Metrics};

pub(super) const ALL: [char; 5] = ['⏺', '⏵', '⏸', '⎿', '⬝'];

pub(super) fn draw(bitmap: &mut Bitmap, sign: char, metrics: Metrics) {
    let Metrics { width, baseline, .. } = metrics;
    let stroke = metrics.stroke();
    if sign == '⎿' {
        let left = (width - stroke) / 2;
        bitmap.fill(left..left + stroke, 0..baseline, 255);
        return bitmap.fill(left..width, baseline - stroke..baseline, 255);
    }
    let (middle_x, middle_y) =
        (f64::from(width) / 2.0, f64::from(metrics.strike()) - f64::from(stroke) / 2.0);
    bitmap.shade(|x, y| {
        // From -1 to 1 across the cell.
        let (x, y) = ((x - middle_x) / middle_x, (y - middle_y) / middle_x);
        match sign {
            '⏺' => x.hypot(y) <= 0.9,
            '⬝' => x.abs().max(y.abs()) <= 0.375,
            '⏵' => x >= -0.75 && y.abs() <= (0.85 - x) * 0.58,
            _ => (0.25..=0.75).contains(&x.abs()) && y.abs() <= 0.875,
        }
    });
}
