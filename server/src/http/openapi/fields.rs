//! Finds a field in a JSON value that its schema does not name.

use serde_json::{Map, Value};

use super::REQUESTS;

#[derive(Debug, PartialEq, Eq)]
pub struct Unknown {
    /// Such as `panes[0].size.colour`.
    pub path: String,
    /// The fields that may stand there.
    pub expected: Vec<String>,
}

/// One way to read a value: schemas that all hold for it, and whose fields add up.
type Reading<'a> = Vec<&'a Value>;

/// Any other fault, such as a wrong type or a missing field, is left to whoever decodes the value.
pub fn unknown(definitions: &Map<String, Value>, schema: &Value, value: &Value) -> Option<Unknown> {
    if !value.is_object() && !value.is_array() {
        return None;
    }
    let mut readings = readings(definitions, schema);
    readings.retain(|reading| reading.iter().all(|part| suits(part, value)));
    let is_complete = |reading: &Reading| {
        let mut required = reading.iter().flat_map(|part| list(&part["required"]));
        required.all(|name| name.as_str().is_some_and(|name| value.get(name).is_some()))
    };
    if readings.iter().any(is_complete) {
        readings.retain(is_complete);
    }
    let faults: Option<Vec<Unknown>> =
        readings.iter().map(|reading| unknown_in(definitions, reading, value)).collect();
    faults?.into_iter().next()
}

fn unknown_in(definitions: &Map<String, Value>, reading: &Reading, value: &Value) -> Option<Unknown> {
    let below = |step: &dyn Fn() -> String, schema, value| {
        let Unknown { path, expected } = unknown(definitions, schema, value)?;
        let dot = if path.starts_with('[') { "" } else { "." };
        Some(Unknown { path: format!("{}{dot}{path}", step()), expected })
    };
    if let Value::Array(items) = value {
        return items.iter().enumerate().find_map(|(at, item)| {
            let schema = reading.iter().find_map(|part| part["prefixItems"].get(at).or(part.get("items")))?;
            below(&|| format!("[{at}]"), schema, item)
        });
    }
    // With no type, it is any JSON at all.
    reading.iter().find(|part| part.get("type").is_some())?;
    let of_map = reading.iter().find_map(|part| {
        let patterned = part["patternProperties"].as_object().and_then(|all| all.values().next());
        patterned.or(part.get("additionalProperties").filter(|schema| **schema != false))
    });
    value.as_object()?.iter().find_map(|(name, field)| {
        match reading.iter().find_map(|part| part["properties"].get(name)).or(of_map) {
            Some(schema) => below(&|| name.clone(), schema, field),
            None => {
                let named = reading.iter().filter_map(|part| part["properties"].as_object());
                Some(Unknown { path: name.clone(), expected: named.flat_map(Map::keys).cloned().collect() })
            }
        }
    })
}

fn readings<'a>(definitions: &'a Map<String, Value>, schema: &'a Value) -> Vec<Reading<'a>> {
    let named = schema["$ref"].as_str().and_then(|name| definitions.get(name.strip_prefix(REQUESTS)?));
    let all = named.into_iter().chain(list(&schema["allOf"])).map(std::slice::from_ref);
    let choices = [list(&schema["oneOf"]), list(&schema["anyOf"])].into_iter().filter(|any| !any.is_empty());
    all.chain(choices).fold(vec![vec![schema]], |so_far, choice| {
        let more = choice.iter().flat_map(|each| readings(definitions, each));
        more.flat_map(|more| so_far.iter().map(move |reading| [&reading[..], &more].concat())).collect()
    })
}

/// Whether an object or an array has the schema's type, and the tag of its variant.
fn suits(schema: &Value, value: &Value) -> bool {
    let (kind, kinds) = (if value.is_object() { "object" } else { "array" }, &schema["type"]);
    let mut fields = schema["properties"].as_object().into_iter().flatten();
    (kinds.is_null() || kinds == kind || list(kinds).iter().any(|each| each == kind))
        && fields.all(|(name, field)| field.get("const").is_none_or(|tag| value[name] == *tag))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' schemas are used")]
mod tests {
    use std::collections::BTreeMap;

    use schemars::JsonSchema;
    use serde_json::json;

    use super::super::Draft;
    use super::*;

    #[derive(JsonSchema)]
    struct Leaf {
        name: String,
    }

    #[derive(JsonSchema)]
    struct Bare {}

    #[derive(JsonSchema)]
    #[serde(tag = "action", rename_all = "snake_case")]
    enum Step {
        Go { to: Leaf },
        Stop,
    }

    #[derive(JsonSchema)]
    #[serde(rename_all = "snake_case")]
    enum Way {
        Near,
        Far(Leaf),
        Other(Bare),
    }

    #[derive(JsonSchema)]
    struct Whole {
        #[serde(flatten)]
        step: Step,
        maybe: Option<Leaf>,
        many: Vec<Leaf>,
        pair: (u32, Leaf),
        named: BTreeMap<String, Leaf>,
        numbered: BTreeMap<u32, Leaf>,
        way: Way,
        free: Value,
        again: Option<Box<Whole>>,
    }

    #[test]
    fn a_stray_field_is_found_in_every_kind_of_type_and_keys_of_maps_are_not_fields() {
        let mut requests = Draft::new().requests;
        let schema = requests.subschema_for::<Whole>().to_value();
        let definitions = requests.take_definitions(true);
        let leaf = json!({"name": "a"});
        let whole = json!({
            "action": "go", "to": leaf, "maybe": leaf, "many": [leaf, leaf], "pair": [1, leaf],
            "named": {"any": leaf}, "numbered": {"7": leaf}, "way": {"far": leaf}, "free": {"a": {"b": 1}},
            "again": {"action": "stop", "way": {"other": {}}},
        });
        assert_eq!(unknown(&definitions, &schema, &whole), None);
        for (place, field, path) in [
            ("", "x", "x"),
            ("/to", "x", "to.x"),
            ("/maybe", "x", "maybe.x"),
            ("/many/1", "x", "many[1].x"),
            ("/pair/1", "x", "pair[1].x"),
            ("/named/any", "x", "named.any.x"),
            ("/numbered/7", "x", "numbered.7.x"),
            ("/way", "x", "way.x"),
            ("/way/far", "x", "way.far.x"),
            ("/again", "to", "again.to"),
            ("/again/way/other", "x", "again.way.other.x"),
        ] {
            let mut wrong = whole.clone();
            wrong.pointer_mut(place).unwrap()[field] = Value::Null;
            assert_eq!(unknown(&definitions, &schema, &wrong).map(|found| found.path).as_deref(), Some(path));
        }
    }
}
