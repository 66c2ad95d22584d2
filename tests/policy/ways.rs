//! Every way of naming a path to the server. The race tests use this table too.

use serde_json::{Value, json};

use crate::{
    documents::sheets::workbook::holding,
    support::{Disk, Server},
};

/// In every test file, so that edits and searches have something to match.
pub const NEEDLE: &str = "needle";
const BATCH: &str = "apply_changes";
pub const RESOURCES: &str = "resources/read";

/// What must be at the path for the call to succeed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    File,
    Folder,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    Changes,
    /// Changes the last name itself, even if it is a link.
    ChangesEntry,
}

#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub tool: &'static str,
    pub effect: Effect,
    pub target: Target,
    /// From the path under test, and a free path for the other end of a move, copy or comparison.
    arguments: fn(&str, &str) -> Value,
}

pub fn all() -> Vec<Way> {
    use {Effect::*, Target::*};
    let mut ways = Vec::new();
    let mut add = |tools: &[&'static str], effect, targets: &[Target], arguments: fn(&str, &str) -> Value| {
        for tool in tools {
            ways.extend(targets.iter().map(|&target| Way { tool, effect, target, arguments }));
        }
    };
    let path = |path: &str, _: &str| json!({"path": path});
    let out = |path: &str, free: &str| json!({"source": path, "destination": free});
    let into = |path: &str, free: &str| json!({"source": free, "destination": path});
    add(&["read_file", "read_text_file", "read_media_file"], Reads, &[File], path);
    add(&["read_multiple_files"], Reads, &[File], |path, _| json!({"paths": [path]}));
    add(
        &[RESOURCES],
        Reads,
        &[File],
        |path, _| json!({"uri": format!("{}{path}", if path.starts_with('/') { "file://" } else { "batas:///" })}),
    );
    add(&["get_file_info"], Reads, &[File, Folder], path);
    add(&["list_directory", "list_directory_with_sizes", "directory_tree"], Reads, &[Folder], path);
    add(&["search_files"], Reads, &[Folder], |path, _| json!({"path": path, "pattern": "**/*"}));
    add(
        &["grep_files"],
        Reads,
        &[File, Folder],
        |path, _| json!({"path": path, "pattern": NEEDLE, "includeIgnored": true}),
    );
    add(&["find_files"], Reads, &[Folder], |path, _| json!({"path": path, "details": true}));
    add(&["find_files"], Reads, &[Folder], |path, _| json!({"path": path, "type": "directory"}));
    add(&["find_files"], Reads, &[Folder], |path, _| json!({"paths": [path], "duplicates": true}));
    add(&["diff_files"], Reads, &[File, Folder], |path, free| json!({"oldPath": path, "newPath": free}));
    add(&["diff_files"], Reads, &[File, Folder], |path, free| json!({"oldPath": free, "newPath": path}));
    // In a race the two ends can differ, and then it reads both.
    add(&["diff_files"], Reads, &[Folder], |path, _| json!({"oldPath": path, "newPath": path}));
    add(&["copy_file"], Reads, &[File], out);
    add(&["query_table"], Reads, &[File], path);
    add(&["query_table"], Reads, &[File], |path, _| json!({"tables": [{"name": "a", "path": path}]}));
    add(&[BATCH], Reads, &[File], |path, _| {
        let tables = json!([{"name": "a", "path": path}]);
        let query = json!({"op": "query", "tables": tables, "sql": "SELECT * FROM a", "destination": "result.csv"});
        json!({"changes": [query], "dryRun": true})
    });
    add(&["write_file"], Changes, &[File, New], |path, _| json!({"path": path, "content": "needle, written\n"}));
    add(&["append_file"], Changes, &[File], |path, _| json!({"path": path, "content": "appended\n"}));
    add(
        &["edit_file"],
        Changes,
        &[File],
        |path, _| json!({"path": path, "edits": [{"oldText": NEEDLE, "newText": "needle, edited"}]}),
    );
    add(
        &["edit_sheet"],
        Changes,
        &[File],
        |path, _| json!({"path": path, "cells": [{"cell": "A1", "value": "edited"}]}),
    );
    add(
        &["replace_in_files"],
        Changes,
        &[File, Folder],
        |path, _| json!({"path": path, "pattern": NEEDLE, "replacement": "needle, replaced", "includeIgnored": true}),
    );
    add(&["create_directory"], Changes, &[New], |path, _| json!({"path": format!("{path}/below")}));
    add(&["copy_file", "move_file"], ChangesEntry, &[New], into);
    add(&["move_file"], ChangesEntry, &[File, Folder], out);
    add(&["delete_path"], ChangesEntry, &[File, Folder], |path, _| json!({"path": path, "recursive": true}));
    add(&[BATCH], Changes, &[File, New], |path, _| {
        step(json!({"op": "write", "path": path, "content": "needle, 2\n"}))
    });
    add(&[BATCH], Changes, &[File], |path, _| step(json!({"op": "append", "path": path, "content": "appended\n"})));
    add(&[BATCH], Changes, &[File], |path, _| {
        step(json!({"op": "edit", "path": path, "edits": [{"oldText": NEEDLE, "newText": "needle, edited"}]}))
    });
    add(&[BATCH], Changes, &[New], |path, _| step(json!({"op": "mkdir", "path": format!("{path}/below")})));
    add(&[BATCH], Reads, &[File], |path, free| step(json!({"op": "copy", "paths": [path], "destination": free})));
    add(&[BATCH], ChangesEntry, &[New], |path, free| step(json!({"op": "copy", "path": free, "destination": path})));
    add(&[BATCH], ChangesEntry, &[New], |path, free| step(json!({"op": "move", "path": free, "destination": path})));
    add(&[BATCH], ChangesEntry, &[File, Folder], |path, free| {
        step(json!({"op": "move", "path": path, "destination": free}))
    });
    add(&[BATCH], ChangesEntry, &[File, Folder], |path, _| {
        step(json!({"op": "delete", "paths": [path], "recursive": true}))
    });
    ways
}

fn step(only: Value) -> Value {
    json!({"changes": [only]})
}

impl Way {
    /// The method and parameters. `free` is a new path under the top, where a source is put if the call needs one.
    pub fn request(&self, disk: &Disk, path: &str, free: &str) -> (&'static str, Value) {
        if self.effect == Effect::ChangesEntry && self.target == Target::New {
            disk.write(free, NEEDLE);
        }
        if self.compares() {
            disk.write(&format!("{free}{}", if self.target == Target::Folder { "/other.txt" } else { "" }), "other\n");
        }
        // A relative path means that host paths are hidden.
        let free = if path.starts_with('/') { disk.path(free) } else { free.to_owned() };
        let arguments = (self.arguments)(path, &free);
        match self.tool {
            RESOURCES => (RESOURCES, arguments),
            tool => ("tools/call", json!({"name": tool, "arguments": arguments})),
        }
    }

    /// Whether it needs something of its target's kind at the free path, and leaves that as it is.
    pub fn compares(&self) -> bool {
        self.tool == "diff_files"
    }

    /// Makes a folder under the top with a file in it, and gives what to add to its path for this call to work.
    pub fn prepare(&self, disk: &Disk, folder: &str) -> &'static str {
        disk.write(&format!("{folder}/file.txt"), NEEDLE);
        if self.tool == "edit_sheet" {
            disk.write(&format!("{folder}/book.xlsx"), holding(NEEDLE));
        }
        self.last_name()
    }

    /// What to add to the path of a prepared folder.
    pub fn last_name(&self) -> &'static str {
        match self.target {
            Target::File if self.tool == "edit_sheet" => "/book.xlsx",
            Target::File => "/file.txt",
            Target::Folder => "",
            Target::New => "/new",
        }
    }

    pub fn call(&self, server: &mut Server, disk: &Disk, path: &str, free: &str) -> Value {
        let (method, params) = self.request(disk, path, free);
        server.request(method, params)
    }
}

pub fn succeeded(reply: &Value) -> bool {
    // `read_multiple_files` reports a file's error in its text.
    reply.get("result").is_some_and(|result| result["isError"] != true) && !reply.to_string().contains(": Error - ")
}
