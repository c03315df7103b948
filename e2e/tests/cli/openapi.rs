//! The description of the HTTP API: printed, served and kept in the docs.

use overpane_e2e::server::Server;
use serde_json::{Value, json};

#[test]
fn the_description_in_the_docs_is_the_one_that_is_printed_and_served() {
    let mut server = Server::prepare();
    let printed = server.ok(&["openapi"]);
    let is_current = printed == include_str!("../../../docs/openapi.json");
    assert!(is_current, "docs/openapi.json is stale. Run `cargo run -- openapi > docs/openapi.json`");
    let document: Value = serde_json::from_str(&printed).unwrap();
    for reference in printed.split("\"$ref\": \"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference} leads nowhere");
    }
    server.serve();
    assert_eq!(server.call("GET", "/openapi.json", &json!({})), (200, document));
}
