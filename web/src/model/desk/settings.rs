//! One browser's own choices, over the server's defaults.

use overpane_shared::api::{Appearance, Theme};
use serde::{Deserialize, Serialize};

/// What is left unset follows the configuration, also when that changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub font: Option<String>,
    pub font_size: Option<u8>,
    pub theme: Option<Theme>,
    pub option_is_alt: Option<bool>,
    /// Whether there are controls for fingers. Unset, it follows the pointer.
    pub touch: Option<bool>,
    pub notify: bool,
    pub sound: bool,
}

impl Settings {
    pub fn load(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn save(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Takes the nearest allowed size, or the default for what is no number.
    pub fn choose_size(&mut self, size: f64) {
        let (least, most) = Appearance::FONT_SIZES.into_inner();
        self.font_size = size.is_finite().then(|| (size.round() as u8).clamp(least, most));
    }

    pub fn over(&self, defaults: &Appearance) -> Appearance {
        let size = self.font_size.filter(|size| Appearance::FONT_SIZES.contains(size));
        Appearance {
            font: self.font.as_ref().unwrap_or(&defaults.font).clone(),
            font_size: size.unwrap_or(defaults.font_size),
            theme: self.theme.unwrap_or(defaults.theme),
            option_is_alt: self.option_is_alt.unwrap_or(defaults.option_is_alt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_chosen_and_makes_sense_overrides_the_defaults() {
        let defaults = Appearance { font: "Iosevka".into(), ..Appearance::default() };
        let chosen = Settings::load(r#"{"theme": "light", "font_size": 0}"#).over(&defaults);
        assert_eq!(chosen, Appearance { theme: Theme::Light, ..defaults.clone() });
        assert_eq!(Settings::load("nonsense").over(&defaults), defaults);
    }
}
