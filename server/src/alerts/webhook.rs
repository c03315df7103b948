//! Makes a webhook's request, in the shape that its receiver takes. No I/O.

use axum::http::Uri;
use overpane_shared::agent::AgentState;
use overpane_shared::alerts::{NewWebhook, Shape};
use serde_json::json;

use super::message::Message;
use super::post::Post;

/// `site` is the server's address, with no slash at its end.
pub fn post(to: &NewWebhook, message: &Message, site: &str) -> Result<Post, String> {
    host(&to.url)?;
    let (Message { title, body, .. }, link) = (message, format!("{site}/{}", message.path));
    let mut url = to.url.clone();
    let json = match to.shape {
        Shape::Json => {
            let mut json = json!(message);
            json["url"] = link.into();
            json
        }
        Shape::Ntfy => {
            let topic;
            (url, topic) = split_topic(&to.url)?;
            let tag = match message.state {
                _ if message.cause.is_some() => "x",
                Some(AgentState::Done) => "white_check_mark",
                Some(AgentState::Failed) => "x",
                _ => "large_orange_diamond",
            };
            let priority = if message.is_urgent() { 4 } else { 3 };
            json!({"topic": topic, "title": title, "message": body, "click": link, "priority": priority, "tags": [tag]})
        }
        Shape::Slack => {
            // An agent's words go only where Slack reads no markup, so that they can mention nobody.
            let plain =
                json!({"type": "plain_text", "text": escape(&format!("{title}\n{body}")), "emoji": false});
            let open = json!({"type": "mrkdwn", "text": format!("<{}|Open in overpane>", escape(&link))});
            let blocks = json!([{"type": "section", "text": plain}, {"type": "context", "elements": [open]}]);
            json!({"text": escape(title), "mrkdwn": false, "blocks": blocks})
        }
    };
    let headers = vec![("content-type", "application/json".to_owned())];
    Ok(Post { url, headers, body: json.to_string().into_bytes() })
}

pub fn host(url: &str) -> Result<String, String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let host = uri.and_then(|uri| uri.host().map(str::to_owned)).filter(|host| !host.is_empty());
    host.ok_or_else(|| "a webhook's address must be a URL that begins with https:// or http://".to_owned())
}

/// ntfy takes JSON only at its root, with the topic inside.
fn split_topic(url: &str) -> Result<(String, &str), String> {
    let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let split = address.trim_end_matches('/').rsplit_once('/').filter(|(root, _)| !root.ends_with('/'));
    let (root, topic) = split.ok_or("ntfy's address must end in a topic, as in https://ntfy.sh/TOPIC")?;
    Ok((format!("{root}/{query}"), topic))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_topic_moves_out_of_ntfys_address_and_the_rest_stays() {
        assert_eq!(
            split_topic("https://h/ntfy/team/?auth=a/b"),
            Ok(("https://h/ntfy/?auth=a/b".into(), "team"))
        );
        assert!(split_topic("https://ntfy.sh/").is_err());
    }
}
