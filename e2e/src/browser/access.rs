//! The page as a screen reader gets it, and what axe-core finds wrong with it.

use serde_json::{Value, json};

use super::{Browser, strings};
use crate::patience::until_seen;

const AUDIT: &str = "
    const { violations } = await axe.run({ resultTypes: ['violations'] });
    return violations.flatMap(rule => rule.nodes
        .filter(node => ['serious', 'critical'].includes(node.impact))
        .map(node => `${rule.id} at ${node.html.slice(0, 160)}: ${node.failureSummary}`))";

/// A node of the accessibility tree.
#[derive(Debug, PartialEq, Eq)]
pub struct Spoken {
    pub role: String,
    pub name: String,
    pub description: String,
    pub has_focus: bool,
    /// The name of the live region that it is in, and so is announced by.
    pub announced_by: Option<String>,
}

impl Browser {
    /// The serious and critical ones, by all of axe-core's default rules.
    pub async fn violations(&self) -> Vec<String> {
        if self.run("return !window.axe").await == true {
            let script = std::env::var_os("AXE_SCRIPT").and_then(|path| std::fs::read_to_string(path).ok());
            let script = script.expect("AXE_SCRIPT does not name axe-core. `./x test` installs it");
            self.driver.execute(script, []).await.unwrap();
        }
        strings(&self.run(AUDIT).await)
    }

    /// Waits for a node of Chromium's accessibility tree, and gives the whole tree.
    pub async fn until_spoken(&self, what: &str, wanted: impl Fn(&Spoken) -> bool) -> Vec<Spoken> {
        until_seen(what, async || self.tree().await, |tree| tree.iter().any(&wanted)).await
    }

    async fn tree(&self) -> Vec<Spoken> {
        let tree = self.cdp("Accessibility.getFullAXTree", json!({})).await;
        let nodes = tree["nodes"].as_array().unwrap();
        let text = |node: &Value, field: &str| node[field]["value"].as_str().unwrap_or_default().to_owned();
        let has = |node: &Value, name: &str, value: Value| {
            let mut properties = node["properties"].as_array().into_iter().flatten();
            properties.any(|each| each["name"] == name && each["value"]["value"] == value)
        };
        let spoken = |node| {
            let parent = |node: &&Value| nodes.iter().find(|other| other["nodeId"] == node["parentId"]);
            let region =
                std::iter::successors(Some(node), parent).find(|it| has(it, "live", json!("polite")));
            Spoken {
                role: text(node, "role"),
                name: text(node, "name"),
                description: text(node, "description"),
                has_focus: has(node, "focused", json!(true)),
                announced_by: region.map(|region| text(region, "name")),
            }
        };
        nodes.iter().filter(|node| node["ignored"] == false).map(spoken).collect()
    }
}
