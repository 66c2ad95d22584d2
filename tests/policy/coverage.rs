//! The table of ways is complete, and each way works where no rule forbids it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    refusals::watched,
    ways::{self, Effect, RESOURCES, succeeded},
};
use crate::support::Disk;

/// These take no path. `rules` and `hidden_paths` have a test for each.
const WITHOUT_A_PATH: [&str; 4] = ["list_allowed_directories", "list_changes", "undo_change", "note_read"];

/// Any other argument that takes free text counts as a path, so that a new one cannot be overlooked.
const NOT_PATHS: &str = "appendRows author cell color comment content cursor dateOrder decimal deleteColumns deleteRows \
    delimiter encoding excludePatterns expectedVersion fill formula id include insertColumns insertRows modifiedAfter \
    modifiedBefore name newText numberFormat oldText pages pattern range replacement sheet since sql value";

/// These only choose among changes, and have their own test below.
const FILTERS: [&str; 2] = ["list_changes path", "undo_change paths"];

/// The places in a schema that take a path, as `tool changes.destination`.
fn declared_paths(schema: &Value, place: &str, paths: &mut BTreeSet<String>) {
    let schema = schema.get("items").unwrap_or(schema);
    let name = place.rsplit(['.', ' ']).next().unwrap();
    if schema["type"] == "string" && schema.get("enum").is_none() && !NOT_PATHS.split(' ').any(|known| known == name) {
        paths.insert(place.to_owned());
    }
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        declared_paths(inner, &within(place, name), paths);
    }
}

/// The places in a call's arguments that hold the path under test.
fn tested_paths(value: &Value, place: &str, paths: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if text.contains("/tested") => drop(paths.insert(place.to_owned())),
        Value::Array(items) => items.iter().for_each(|item| tested_paths(item, place, paths)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, inner)| tested_paths(inner, &within(place, name), paths))
        }
        _ => {}
    }
}

fn within(place: &str, name: &str) -> String {
    format!("{place}{}{name}", if place.contains(' ') { '.' } else { ' ' })
}

#[test]
fn every_listed_tool_and_path_argument_is_covered() {
    let disk = Disk::new();
    let listed = disk.serve(&["project", "--notes", "project"]).request("tools/list", json!({}));
    let (mut expected, mut covered) = (BTreeSet::new(), BTreeSet::from(WITHOUT_A_PATH.map(String::from)));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        expected.insert(name.to_owned());
        declared_paths(&tool["inputSchema"], name, &mut expected);
    }
    for (number, way) in ways::all().iter().enumerate().filter(|(_, way)| way.tool != RESOURCES) {
        let (_, params) = way.request(&disk, "/tested", &format!("project/free{number}"));
        covered.insert(way.tool.to_owned());
        tested_paths(&params["arguments"], way.tool, &mut covered);
    }
    covered.extend(FILTERS.map(String::from));
    let differing: Vec<_> = expected.symmetric_difference(&covered).collect();
    assert!(differing.is_empty(), "add {differing:?} to tests/policy/ways.rs, or to NOT_PATHS");
}

#[test]
fn a_path_that_chooses_among_changes_is_judged_like_any_other() {
    let disk = Disk::new();
    disk.mkdir("project/vault");
    let write = json!({"path": "vault/key", "content": "kept"});
    disk.serve(&["project"]).call("write_file", write).ok();
    let mut server = disk.serve(&["project", "--deny", "vault"]);
    for path in ["vault", "vault/key", "../outside/secret.txt"] {
        server.call("list_changes", json!({"path": path})).denied();
        server.call("undo_change", json!({"id": 1, "paths": [path]})).denied();
    }
    assert_eq!(disk.read("project/vault/key"), "kept");
}

#[test]
fn each_way_works_where_no_rule_applies() {
    let disk = Disk::new();
    disk.mkdir("project/free");
    let mut server = disk.serve(&["project", "--safe", "--deny", "vault", "--protect", "kept"]);
    for (number, way) in ways::all().iter().enumerate() {
        let name = way.prepare(&disk, &format!("project/{number}"));
        let (path, before) = (disk.path(&format!("project/{number}{name}")), watched(&disk));
        let reply = way.call(&mut server, &disk, &path, &format!("project/free/{number}"));
        assert!(succeeded(&reply), "{way:?}: {reply}");
        assert_eq!(watched(&disk) == before, way.effect == Effect::Reads, "{way:?}");
    }
}
