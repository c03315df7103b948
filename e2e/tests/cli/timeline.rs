//! How agents have spent their time, over HTTP.

use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{ready_claude, wait_for_agent, with_agents};
use overpane_shared::agent::AgentState::{Done, NeedsYou, Ready, Unknown, Working};
use overpane_shared::timeline::Timeline;
use reqwest::Method;

use crate::http::{answer, request};

async fn get(server: &Server, token: &str, query: &str) -> Result<Timeline, String> {
    let url = server.api(&format!("/timeline{query}"));
    let (status, body) = answer(request(Method::GET, &url).bearer_auth(token)).await;
    if status == 200 { Ok(serde_json::from_value(body).unwrap()) } else { Err(format!("{status} {body}")) }
}

#[tokio::test]
async fn the_timeline_has_each_agents_waits_for_those_who_may_see_it_and_none_across_a_reboot() {
    let mut server = with_agents();
    for name in ["quiet", "asking"] {
        ready_claude(&server, &["--name", name]);
    }
    let (ask, work) = (("blocked:kind=permission", NeedsYou), ("working", Working));
    for (status, state) in [work, ask, work, ("done", Done), work, ask] {
        server.enter("asking", &format!("status {status}"));
        wait_for_agent(&server, "asking", "claude", state);
    }
    let (all, limited) = (server.token("vi", "viewer"), server.token("li", "viewer --pane p1"));
    let timeline = get(&server, &all, "").await.unwrap();
    assert_eq!(timeline.lanes.iter().map(|lane| &*lane.name).collect::<Vec<_>>(), ["asking", "quiet"]);
    let lane = &timeline.lanes[0];
    let states: Vec<_> = lane.spans.iter().map(|span| span.state).collect();
    assert!(states.ends_with(&[Ready, Working, NeedsYou, Working, Done, Working, NeedsYou]), "{states:?}");
    assert!(lane.spans.windows(2).all(|pair| pair[0].to == pair[1].from));
    let waited: u64 =
        lane.spans.iter().filter(|span| span.state == NeedsYou).map(|span| span.to - span.from).sum();
    assert_eq!((timeline.total.waits, timeline.total.waiting), (2, waited));

    let seen = get(&server, &limited, "?seconds=600").await.unwrap();
    assert_eq!((seen.lanes.len(), seen.total.waits, seen.to - seen.from), (1, 0, 600_000));
    assert!(get(&server, &all, "?seconds=0").await.unwrap_err().contains("0 is not between 1 and"));

    server.reboot();
    server.ok(&["rm", "asking"]);
    let later = get(&server, &all, "").await.unwrap();
    assert_eq!((&*later.lanes[0].name, later.total.waits), ("asking", 1));
    assert_eq!(later.lanes[0].spans.last().unwrap().state, Unknown);
}
