//! A request that changes something is refused if it holds more than its route takes.

use overpane_e2e::server::Server;
use overpane_shared::pane::Status;
use reqwest::Method;
use serde_json::{Value, json};

use super::assert_has;
use super::http::{answer, request};

#[track_caller]
fn assert_refused((status, body): (u16, Value), name: &str, what: &str) {
    assert_eq!(status, 400, "{what}: {body}");
    assert_has(&format!("{what}: {}", body["error"]), &["unknown", &format!("`{name}`")]);
}

/// Each object that a schema describes, as a value that has a stray field just there, and that field's path.
fn strays(document: &Value, schema: &Value) -> Vec<(Value, String)> {
    if let Some(reference) = schema["$ref"].as_str() {
        return strays(document, document.pointer(&reference[1..]).unwrap());
    }
    let variants = ["oneOf", "anyOf"].into_iter().filter_map(|word| schema[word].as_array()).flatten();
    let mut all: Vec<_> = variants.flat_map(|variant| strays(document, variant)).collect();
    if let Some(items) = schema.get("items") {
        all.extend(
            strays(document, items).into_iter().map(|(item, path)| (json!([item]), format!("[0]{path}"))),
        );
    }
    let Some(fields) = schema["properties"].as_object() else { return all };
    let with = |name: &str, value: Value| {
        let tags =
            fields.iter().filter_map(|(name, field)| Some((name.clone(), field.get("const")?.clone())));
        Value::Object(tags.chain([(name.to_owned(), value)]).collect())
    };
    all.push((with("stray", json!(true)), ".stray".to_owned()));
    for (name, field) in fields {
        let below = strays(document, field).into_iter();
        all.extend(below.map(|(value, path)| (with(name, value), format!(".{name}{path}"))));
    }
    all
}

#[test]
fn every_changing_route_names_an_unknown_field_or_parameter_and_does_nothing() {
    let server = Server::start();
    let pane = server.run(&["cat"]);
    let document = server.call("GET", "/openapi.json", &json!({})).1;
    let mut tried = Vec::new();
    for (route, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap().iter().filter(|(method, _)| *method != "get")
        {
            let path = route.replace("/api/v1", "").replace("{pane}", &pane).replace(['{', '}'], "");
            let (method, content) = (method.to_uppercase(), &operation["requestBody"]["content"]);
            let what = format!("{method} {path}");
            assert_refused(server.call(&method, &format!("{path}?stray=1"), &json!({})), "stray", &what);
            let bodies = match content.get("application/json") {
                Some(json) => strays(&document, &json["schema"]),
                None if content.is_null() => vec![(json!({"stray": true}), "stray".to_owned())],
                None => continue,
            };
            assert!(!bodies.is_empty(), "{what}");
            for (body, name) in bodies {
                let name = name.trim_start_matches('.');
                assert_refused(server.call(&method, &path, &body), name, &format!("{what} {body}"));
                tried.push(format!("{what} {name}"));
            }
        }
    }
    for sample in ["POST /tasks/task/push stray", "POST /projects/project/tasks panes[0].size.stray"] {
        assert!(tried.iter().any(|each| each == sample), "{sample} is not among {tried:?}");
    }
    assert_eq!(server.show(&pane).status, Status::Running);
}

#[tokio::test]
async fn an_empty_body_the_general_parameters_and_a_reading_request_pass() {
    let server = Server::start();
    let (pane, token) = (server.run(&["cat"]), server.token("ada", "operator"));
    let call = async |method, path: &str, body: &'static str| {
        answer(request(method, &server.api(path)).bearer_auth(&token).body(body)).await
    };
    let kill = format!("/panes/{pane}/kill");
    for body in ["force=true", "[1]", "true"] {
        assert_eq!(
            call(Method::POST, &kill, body).await,
            (400, json!({"error": "this route takes no body"}))
        );
    }
    assert_refused(call(Method::DELETE, "/tasks/1/files?path=a&replace=true", "").await, "replace", "delete");
    assert_eq!(call(Method::GET, "/panes?stray=1", "").await.0, 200);
    assert_eq!(server.show(&pane).status, Status::Running);
    for body in ["", "{}", "null", "\n"] {
        let path = format!("/panes/{}/kill?host=local&key=k&", server.run(&["cat"]));
        let (status, answer) = call(Method::POST, &path, body).await;
        assert_eq!(status, 200, "{body:?}: {answer}");
    }
    let (status, answer) = server.post("/panes", &json!({"argv": ["cat"], "env": {"ANY_NAME": "1"}}));
    assert_eq!(status, 200, "{answer}");
}
