//! The table of ways is complete, and each way works where no rule forbids it.

use std::collections::BTreeSet;

use super::{
    refusals::watched,
    ways::{self, Effect, RESOURCES, succeeded},
};
use crate::support::Disk;

/// These take no path. `rules` and `hidden_paths` have a test for each.
const WITHOUT_A_PATH: [&str; 4] = ["list_allowed_directories", "list_changes", "undo_change", "note_read"];

#[test]
fn every_listed_tool_and_path_argument_is_covered() {
    let disk = Disk::new();
    let listed = disk.serve(&["project", "--notes", "project"]).request("tools/list", serde_json::json!({}));
    let (mut expected, mut covered) = (BTreeSet::new(), BTreeSet::from(WITHOUT_A_PATH.map(String::from)));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let (name, arguments) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]["properties"]);
        let paths = ["path", "paths", "source", "destination"].into_iter().filter(|key| arguments.get(key).is_some());
        expected.extend(paths.map(|key| format!("{name} {key}")).chain([name.to_owned()]));
    }
    for way in ways::all().iter().filter(|way| way.tool != RESOURCES) {
        let (_, params) = way.request(&disk, "/tested", "project/free");
        let mut arguments = params["arguments"].as_object().unwrap().iter();
        let (key, _) = arguments.find(|(_, value)| value.to_string().contains("/tested")).unwrap();
        covered.extend([format!("{} {key}", way.tool), way.tool.to_owned()]);
    }
    assert_eq!(covered, expected, "add the new tool to tests/policy/ways.rs");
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
