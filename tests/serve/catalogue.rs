//! The list of tools: its schemas, its size, and the manual's account of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Disk;

fn tools(arguments: &[&str]) -> Vec<Value> {
    let mut listed =
        Disk::new().serve(&[arguments, &["--notes", "outside", "project"]].concat()).request("tools/list", json!({}));
    serde_json::from_value(listed["result"]["tools"].take()).unwrap()
}

fn assert_flat(schema: &Value) {
    let known = ["type", "description", "enum", "items", "properties", "required", "minLength", "maxLength"];
    assert!(schema.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())), "{schema}");
    match schema["type"].as_str().unwrap() {
        "array" => assert_flat(&schema["items"]),
        "object" => schema["properties"].as_object().unwrap().values().for_each(assert_flat),
        _ => {}
    }
}

/// The names of a schema's properties, at any depth.
fn names(schema: &Value) -> BTreeSet<&str> {
    let properties = schema.get("items").unwrap_or(schema)["properties"].as_object().into_iter().flatten();
    properties.flat_map(|(name, inner)| names(inner).into_iter().chain([name.as_str()])).collect()
}

#[test]
fn schemas_are_flat_and_the_list_is_small() {
    for tool in tools(&[]) {
        assert_flat(&tool["inputSchema"]);
        assert_flat(&tool["outputSchema"]);
        assert!(tool["annotations"]["readOnlyHint"].is_boolean() && tool["description"].is_string(), "{tool}");
    }
    for (flags, limit) in [(&[][..], 28_000), (&["--agent", "--plain"], 19_000)] {
        let bytes = json!(tools(flags)).to_string().len();
        assert!(bytes < limit, "{bytes} with {flags:?}");
    }
}

#[test]
fn the_name_of_a_note_has_its_lengths_in_the_schema() {
    let tools = tools(&[]);
    let name = &tools.iter().find(|tool| tool["name"] == "note_read").unwrap()["inputSchema"]["properties"]["name"];
    assert_eq!((&name["minLength"], &name["maxLength"]), (&json!(1), &json!(200)));
}

#[test]
fn plain_has_no_output_schemas_and_no_structured_content() {
    assert!(tools(&["--plain"]).iter().all(|tool| tool.get("outputSchema").is_none()));
    let disk = Disk::new();
    disk.write("project/a.txt", "text");
    let answer = disk.serve(&["--plain", "project"]).read("a.txt");
    assert_eq!(answer.0["result"], json!({"content": [{"type": "text", "text": "text"}]}));
}

#[test]
fn the_manual_has_each_tool_with_exactly_its_arguments_and_results() {
    fn quoted(cell: &str) -> BTreeSet<&str> {
        cell.split('`').skip(1).step_by(2).collect()
    }
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let manual: String = pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    let tables = manual.split("| Tool | Arguments | Result fields |").skip(1);
    let lines = tables.flat_map(|table| table.lines().skip(2).take_while(|line| line.starts_with('|')));
    let rows = lines.map(|line| line.split('|').skip(1).map(quoted).collect());
    let documented: BTreeSet<_> = rows.map(|cells: Vec<_>| cells[..3].to_vec()).collect();

    let tools = tools(&[]);
    let listed = tools.iter().map(|tool| {
        let results = &names(&tool["outputSchema"]) - &["content", "notice"].into();
        vec![[tool["name"].as_str().unwrap()].into(), names(&tool["inputSchema"]), results]
    });
    let differing: Vec<_> = documented.symmetric_difference(&listed.collect()).cloned().collect();
    assert!(differing.is_empty(), "{differing:?}");
}
