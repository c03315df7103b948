//! Keeps text readable on any background, since a program chose its colours for one theme and is watched in both.

use std::sync::LazyLock;

use overpane_shared::palette::Rgb;

/// The contrast ratio that WCAG asks of small text.
const LEAST_CONTRAST: f32 = 4.5;

/// The light that each level of a channel gives.
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| match level as f32 / 255.0 {
        low @ ..=0.04045 => low / 12.92,
        level => ((level + 0.055) / 1.055).powf(2.4),
    })
});

/// The contrast ratio of two colours, from 1 to 21.
pub fn contrast(one: Rgb, other: Rgb) -> f32 {
    let [one, other] = [one, other].map(|Rgb(red, green, blue)| {
        let [red, green, blue] = [red, green, blue].map(|level| LINEAR[usize::from(level)]);
        0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
    });
    one.max(other) / one.min(other)
}

/// The colour, made lighter or darker by as little as it takes.
pub fn readable(text: Rgb, background: Rgb) -> Rgb {
    let is_enough = |text: &Rgb| contrast(*text, background) >= LEAST_CONTRAST;
    if is_enough(&text) {
        return text;
    }
    let (black, white) = (Rgb::hex(0), Rgb::hex(0xffffff));
    let end = if contrast(black, background) > contrast(white, background) { black } else { white };
    (1..=25).map(|step| mix(text, end, 4 * step)).find(is_enough).unwrap_or(end)
}

pub fn mix(from: Rgb, to: Rgb, percent: u16) -> Rgb {
    let level =
        |from: u8, to: u8| ((u16::from(from) * (100 - percent) + u16::from(to) * percent) / 100) as u8;
    Rgb(level(from.0, to.0), level(from.1, to.1), level(from.2, to.2))
}

#[cfg(test)]
mod tests {
    use overpane_shared::palette::{Palette, Slot};

    use super::*;

    #[test]
    fn any_colour_is_readable_on_any_other_and_one_that_was_stays() {
        let colors = || (0..=255).map(|index| Palette::light().get(Slot::Indexed(index)));
        for (text, background) in colors().flat_map(|text| colors().map(move |background| (text, background)))
        {
            let shown = readable(text, background);
            assert!(contrast(shown, background) >= 4.5, "{text:?} on {background:?}");
            assert_eq!(shown == text, contrast(text, background) >= 4.5);
        }
        assert!((contrast(Rgb::hex(0x767676), Rgb::hex(0xffffff)) - 4.54).abs() < 0.01);
    }
}
