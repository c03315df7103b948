//! Keeps this browser's settings, and applies them over the server's defaults.

use overpane_shared::agent::AgentState;
use overpane_shared::api::Appearance;

use super::notifications;
use crate::dom::Stored;
use crate::model::desk::settings::Settings;
use crate::views::services::{Services, is_dark};

const SETTINGS: Stored = Stored::Lasting("overpane.settings");

#[derive(Default)]
pub struct Preferences {
    settings: Settings,
    defaults: Appearance,
    /// What the terminals were last given, and whether it was dark.
    applied: Option<(Appearance, bool)>,
}

impl Preferences {
    pub fn load() -> Self {
        let mut preferences = Self::default();
        preferences.reload();
        preferences
    }

    /// Reads the settings again, since another tab may have changed them.
    pub fn reload(&mut self) {
        self.settings = Settings::load(&SETTINGS.get().unwrap_or_default());
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn appearance(&self) -> Appearance {
        self.settings.over(&self.defaults)
    }

    pub fn is_dark(&self) -> bool {
        self.applied.as_ref().is_none_or(|(_, is_dark)| *is_dark)
    }

    pub fn set_defaults(&mut self, defaults: Appearance) {
        self.defaults = defaults;
    }

    /// Says whether the browser has stored the settings. Turning the sound on plays it once.
    pub fn choose(&mut self, settings: Settings) -> bool {
        let is_stored = SETTINGS.set(&settings.save());
        if settings.sound && !self.settings.sound {
            notifications::sound(AgentState::Done);
        }
        self.settings = settings;
        is_stored
    }

    pub fn apply(&mut self, services: &Services) {
        let appearance = self.appearance();
        let dark = is_dark(appearance.theme);
        if self.applied.as_ref().is_none_or(|(old, was_dark)| (old, *was_dark) != (&appearance, dark)) {
            services.apply_appearance(&appearance, dark);
            self.applied = Some((appearance, dark));
        }
    }
}
