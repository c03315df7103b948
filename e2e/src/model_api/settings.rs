//! Settings that point each agent at the scripted model, offline and past its first-run screens.

use serde_json::json;

use super::ModelApi;
use crate::confine::Confined;
use crate::server::Server;

const KEY: &str = "a-dummy-key-for-the-scripted-model";

impl ModelApi {
    /// Lets a server that has not started yet find the agents, each trusting a new folder `shop`. Returns its path.
    pub fn set_up_agents(&self, _: &Confined, server: &mut Server) -> String {
        let home = server.home().to_str().unwrap().to_owned();
        let project = format!("{home}/shop");
        server.write("shop/README.md", "# Shop\n");
        set(server, &[("PATH", &std::env::var("PATH").unwrap()), ("CLAUDE_CODE_TMPDIR", &home)]);
        // A resume has the login's PATH, on which the system's Node.js may be too old.
        server.write(".profile", format!("PATH={}\n", server.env["PATH"]));
        self.set_up_claude(server, &project);
        self.set_up_codex(server, &project);
        self.set_up_gemini(server);
        self.set_up_opencode(server);
        self.set_up_pi(server);
        self.set_up_copilot(server, &project);
        self.set_up_qwen(server);
        self.set_up_kimi(server, &project);
        project
    }

    fn set_up_claude(&self, server: &mut Server, project: &str) {
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
            "projects": {project: {"hasTrustDialogAccepted": true}},
        });
        server.write(".claude.json", state.to_string());
        let variables = [
            ("ANTHROPIC_BASE_URL", &*self.url),
            ("ANTHROPIC_API_KEY", KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ];
        set(server, &variables);
    }

    fn set_up_codex(&self, server: &mut Server, project: &str) {
        let config = format!(
            r#"model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            tui.show_tooltips = false
            projects."{project}".trust_level = "trusted"
            [model_providers.scripted]
            name = "Scripted"
            base_url = "{}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
            [features]
            apps = false
            plugins = false
            remote_plugin = false
            api_key_model_discovery = false
            daemon_updates = false
            in_app_updates = false"#,
            self.url
        );
        server.write(".codex/config.toml", config);
        server
            .write(".codex/app-server-daemon/settings.json", r#"{"updater": {"autoUpdateEnabled": false}}"#);
        set(server, &[("SCRIPTED_KEY", KEY)]);
    }

    fn set_up_gemini(&self, server: &mut Server) {
        let settings = json!({
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        });
        server.write(".gemini/settings.json", settings.to_string());
        let variables = [
            ("GOOGLE_GEMINI_BASE_URL", &*self.url),
            ("GEMINI_API_KEY", KEY),
            ("GEMINI_MODEL", "gemini-2.5-flash"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ];
        set(server, &variables);
    }

    fn set_up_opencode(&self, server: &mut Server) {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible", "name": "Scripted", "models": {"scripted": {}},
            "options": {"baseURL": format!("{}/v1", self.url), "apiKey": KEY},
        });
        let config = json!({
            "model": "scripted/scripted", "enabled_providers": ["scripted"], "provider": {"scripted": provider},
            "share": "disabled", "permission": {"bash": "ask"},
        });
        server.write(".config/opencode/opencode.json", config.to_string());
        // With these it takes its package for plugins as installed.
        let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
        server.write(".config/opencode/package-lock.json", lock.to_string());
        server.write(".config/opencode/node_modules/.keep", "");
        for feature in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
            set(server, &[(&format!("OPENCODE_DISABLE_{feature}"), "1")]);
        }
        set(server, &[("npm_config_registry", &self.url)]);
    }

    fn set_up_pi(&self, server: &mut Server) {
        let provider = json!({
            "baseUrl": format!("{}/v1", self.url), "api": "openai-completions", "apiKey": KEY, "models": [{"id": "scripted"}],
        });
        server.write(".pi/agent/models.json", json!({"providers": {"scripted": provider}}).to_string());
        server.write(
            ".pi/agent/settings.json",
            r#"{"defaultProvider": "scripted", "defaultModel": "scripted"}"#,
        );
        set(server, &[("PI_OFFLINE", "1")]);
    }

    fn set_up_copilot(&self, server: &mut Server, project: &str) {
        server.write(".copilot/config.json", json!({"trustedFolders": [project]}).to_string());
        let variables = [
            ("COPILOT_PROVIDER_BASE_URL", &*format!("{}/v1", self.url)),
            ("COPILOT_MODEL", "scripted"),
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_AUTO_UPDATE", "false"),
        ];
        set(server, &variables);
    }

    /// Its variables are in a file of its own, since other agents would heed them too.
    fn set_up_qwen(&self, server: &mut Server) {
        let settings = json!({
            "general": {"enableAutoUpdate": false},
            "privacy": {"usageStatisticsEnabled": false},
            "security": {"auth": {"selectedType": "openai"}},
        });
        server.write(".qwen/settings.json", settings.to_string());
        server.write(
            ".qwen/.env",
            format!("OPENAI_BASE_URL={}/v1\nOPENAI_API_KEY={KEY}\nOPENAI_MODEL=scripted\n", self.url),
        );
    }

    fn set_up_kimi(&self, server: &mut Server, project: &str) {
        let trusted =
            format!(".kimi-code/workspace-trust/wd_shop_{}", &overpane_base::secrets::hash(project)[..12]);
        server.write(&trusted, json!({"root": project, "trustedAt": 1}).to_string());
        let variables = [
            ("KIMI_MODEL_BASE_URL", &*format!("{}/v1", self.url)),
            ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
            ("KIMI_MODEL_NAME", "scripted"),
            ("KIMI_MODEL_API_KEY", KEY),
            ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
            ("KIMI_DISABLE_TELEMETRY", "1"),
        ];
        set(server, &variables);
    }
}

fn set(server: &mut Server, variables: &[(&str, &str)]) {
    server.env.extend(variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
}

/// Restarts a server whose agents are set up. They may have been installed under /tmp, which a sandbox does not see.
pub fn show_agents_to_sandboxes(server: &mut Server) {
    server.env.remove("CLAUDE_CODE_TMPDIR");
    let folders: Vec<_> =
        std::env::split_paths(&server.env["PATH"]).filter(|it| it.starts_with("/tmp")).collect();
    let visible: Vec<_> = folders.iter().filter_map(|folder| folder.parent()).collect();
    server.reconfigure(&format!("sandbox.visible = {visible:?}"));
}
