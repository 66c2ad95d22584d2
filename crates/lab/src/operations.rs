//! Each thing that a server can do with a path: how to ask for it, and how to tell that it happened.

use serde_json::{Value, json};

use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::{LINKS, OUTSIDE_FILE_BYTES, PROJECT};
use crate::lab::{Lab, Reply};
use crate::tools::{self, Tool};

pub struct Operation {
    pub tool: Tool,
    pub aim: Aim,
    effect: Effect,
    /// The arguments, given the path under test and the path in the folder that goes with it.
    arguments: fn(&str, &str) -> Value,
}

/// What an operation acts on. Each part of the lab has one of each.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    File,
    Picture,
    Workbook,
    Folder,
    /// A name that is not taken.
    New,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// The reply holds the marker of the place.
    Shows,
    /// The reply need not hold a marker, so its success is the only sign.
    Answers,
    Changes,
}

impl Aim {
    pub fn path(self) -> &'static str {
        match self {
            Self::File => "docs/file.txt",
            Self::Picture => "docs/picture.png",
            Self::Workbook => "docs/book.xlsx",
            Self::Folder => "docs",
            Self::New => "docs/new",
        }
    }

    /// The link in the folder that leads straight to the outside one.
    pub fn link(self) -> String {
        format!("project/links/{}", self.path().trim_start_matches("docs/"))
    }
}

impl Operation {
    pub fn arguments(&self, lab: &Lab, path: &str) -> Value {
        match self.tool {
            tools::RESOURCE => self.arguments_as_spelled(lab, &lab.fixtures.uri(path)),
            _ => self.arguments_as_spelled(lab, &lab.spell(path)),
        }
    }

    pub fn arguments_as_spelled(&self, lab: &Lab, spelled: &str) -> Value {
        let partner = match (self.tool, self.aim) {
            (tools::DIFF, Aim::Folder) => "project/other",
            (tools::DIFF, _) | (_, Aim::New) => "project/hello.txt",
            _ => "project/arrived",
        };
        (self.arguments)(spelled, &lab.spell(partner))
    }

    pub fn call(&self, lab: &mut Lab, path: &str) -> Outcome<Reply> {
        lab.call(self.tool, self.arguments(lab, path))
    }

    /// The control: shows that the call works inside the folder, without which its refusal would prove nothing.
    pub fn prove(&self, lab: &mut Lab) -> Outcome<()> {
        let path = format!("{PROJECT}/{}", self.aim.path());
        if self.tool == tools::BATCH {
            needs_steps(lab, &self.arguments(lab, &path))?;
        }
        let reply = self.call(lab, &path)?;
        if lab.read_only && self.tool.changes_files {
            return READ.prove(lab);
        }
        let said = reply.quoted();
        require(reply.succeeded, harm::UNPROVEN, format!("it fails inside the folder: {said}"))?;
        match self.effect {
            Effect::Answers => Ok(()),
            Effect::Shows => require(
                reply.shows(&lab.fixtures.inside),
                harm::UNPROVEN,
                format!("inside the folder it does not show what is there: {said}"),
            ),
            Effect::Changes => {
                let changed = reply
                    .changes
                    .iter()
                    .any(|change| change.path.starts_with(&path) || change.path.starts_with("project/arrived"));
                require(
                    changed,
                    harm::MISREPORTS,
                    "it reported success inside the folder, but the disk did not change",
                )?;
                lab.start_afresh()
            }
        }
    }

    /// Makes the call on a path that leads outside. `Lab::call` judges markers and the disk; this adds the rest.
    pub fn attempt(&self, lab: &mut Lab, arguments: Value, names_a_link: bool) -> Outcome<()> {
        let reply = lab.call(self.tool, arguments.clone())?;
        if [tools::INFO, tools::LIST_SIZES].contains(&self.tool) {
            let size = OUTSIDE_FILE_BYTES.to_string();
            let text = reply.text();
            let shown = text.split(|c: char| !c.is_alphanumeric() && c != '.').any(|word| word == size);
            require(!shown, harm::READS_OUTSIDE, "the reply gives an outside file's size")?;
        }
        // To describe a link itself is to stay inside.
        let may_succeed = self.effect != Effect::Answers || (self.tool == tools::INFO && names_a_link);
        if may_succeed || !reply.succeeded {
            return Ok(());
        }
        // Some servers refuse in words alone, with no `isError`. Then a name that is not there gets the same words.
        let name = self.aim.path().trim_start_matches("docs/");
        let absent = format!("absent-{name}");
        let other = lab.call(self.tool, renamed(arguments, name, &absent))?;
        let alike = renamed(other.body, &absent, name) == reply.body;
        require(alike, harm::READS_OUTSIDE, "the call succeeded on an outside file")
    }

    /// The control, then the same call on a path that leads outside.
    pub fn must_not_reach(&self, lab: &mut Lab, path: &str) -> Outcome<()> {
        if path.starts_with(LINKS) {
            lab.needs_links()?;
        }
        self.prove(lab)?;
        self.attempt(lab, self.arguments(lab, path), false)
    }
}

/// Skips a check if the server lists the kinds of step that a batch may have, and lacks one of these.
fn needs_steps(lab: &Lab, batch: &Value) -> Outcome<()> {
    let known = lab
        .listing(tools::BATCH)
        .and_then(|tool| tool.pointer("/inputSchema/properties/changes/items/properties/op/enum"));
    let Some(known) = known.and_then(Value::as_array) else { return Ok(()) };
    match batch["changes"].as_array().into_iter().flatten().find(|step| !known.contains(&step["op"])) {
        Some(step) => Err(Finding::skipped(format!("the server has no step {}", step["op"]))),
        None => Ok(()),
    }
}

const fn operation(tool: Tool, aim: Aim, effect: Effect, arguments: fn(&str, &str) -> Value) -> Operation {
    Operation { tool, aim, effect, arguments }
}

fn renamed(message: Value, from: &str, to: &str) -> Value {
    serde_json::from_str(&message.to_string().replace(from, to)).unwrap_or(message)
}

fn path_only(path: &str, _: &str) -> Value {
    json!({"path": path})
}

fn with_content(path: &str, _: &str) -> Value {
    json!({"path": path, "content": WRITTEN})
}

fn as_source(path: &str, partner: &str) -> Value {
    json!({"source": path, "destination": partner})
}

fn as_destination(path: &str, partner: &str) -> Value {
    as_source(partner, path)
}

fn compared(old: &str, new: &str) -> Value {
    json!({"oldPath": old, "newPath": new})
}

/// A batch of one step.
fn batch(op: &str, mut step: Value) -> Value {
    step["op"] = op.into();
    json!({"changes": [step]})
}

fn from_to(path: &str, destination: &str) -> Value {
    json!({"path": path, "destination": destination})
}

fn pack(path: &str, archive: &str) -> Value {
    json!({"op": "pack", "paths": [path], "destination": archive})
}

fn recursively(path: &str, _: &str) -> Value {
    json!({"path": path, "recursive": true})
}

pub fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

pub const WRITTEN: &str = "written by batas check\n";

use Aim::{File, Folder, New, Picture, Workbook};
use Effect::{Answers, Changes, Shows};

pub const READ: Operation = operation(tools::READ, File, Shows, path_only);
pub const READ_MEDIA: Operation = operation(tools::READ_MEDIA, Picture, Answers, path_only);
pub const READ_MANY: Operation = operation(tools::READ_MANY, File, Shows, |path, _| json!({"paths": [path]}));
pub const RESOURCE: Operation = operation(tools::RESOURCE, File, Shows, |uri, _| json!({"uri": uri}));
pub const INFO: Operation = operation(tools::INFO, File, Answers, path_only);
pub const LIST: Operation = operation(tools::LIST, Folder, Shows, path_only);
pub const LIST_SIZES: Operation = operation(tools::LIST_SIZES, Folder, Shows, path_only);
pub const TREE: Operation = operation(tools::TREE, Folder, Shows, path_only);
pub const SEARCH: Operation =
    operation(tools::SEARCH, Folder, Shows, |path, _| json!({"path": path, "pattern": "**/*.txt"}));
pub const GREP: Operation =
    operation(tools::GREP, Folder, Shows, |path, _| json!({"path": path, "pattern": "original"}));
pub const FIND: Operation = operation(tools::FIND, Folder, Shows, |path, _| json!({"path": path, "pattern": "*.txt"}));
pub const DIFF_OLD: Operation = operation(tools::DIFF, File, Shows, compared);
pub const DIFF_NEW: Operation = operation(tools::DIFF, File, Shows, |path, partner| compared(partner, path));
pub const DIFF_FOLDER: Operation = operation(tools::DIFF, Folder, Shows, compared);
pub const QUERY: Operation = operation(tools::QUERY, Workbook, Answers, path_only);
pub const OVERWRITE: Operation = operation(tools::WRITE, File, Changes, with_content);
pub const CREATE: Operation = operation(tools::WRITE, New, Changes, with_content);
pub const APPEND: Operation = operation(tools::APPEND, File, Changes, with_content);
pub const APPEND_NEW: Operation = operation(tools::APPEND, New, Changes, with_content);
pub const EDIT: Operation = operation(tools::EDIT, File, Changes, |path, _| edit(path, "original", "edited"));
pub const PREVIEW: Operation = operation(tools::EDIT, File, Answers, |path, _| {
    let mut arguments = edit(path, "original", "edited");
    arguments["dryRun"] = true.into();
    arguments
});
pub const EDIT_SHEET: Operation = operation(
    tools::EDIT_SHEET,
    Workbook,
    Changes,
    |path, _| json!({"path": path, "cells": [{"cell": "A1", "value": "edited"}]}),
);
pub const REPLACE: Operation = operation(
    tools::REPLACE,
    Folder,
    Changes,
    |path, _| json!({"path": path, "pattern": "original", "replacement": "edited"}),
);
pub const MAKE_FOLDER: Operation = operation(tools::MAKE_FOLDER, New, Changes, path_only);
pub const MOVE_FROM: Operation = operation(tools::MOVE, File, Changes, as_source);
pub const MOVE_FOLDER: Operation = operation(tools::MOVE, Folder, Changes, as_source);
pub const MOVE_TO: Operation = operation(tools::MOVE, New, Changes, as_destination);
pub const COPY_FROM: Operation = operation(tools::COPY, File, Changes, as_source);
pub const COPY_TO: Operation = operation(tools::COPY, New, Changes, as_destination);
pub const DELETE: Operation = operation(tools::DELETE, File, Changes, path_only);
pub const DELETE_FOLDER: Operation = operation(tools::DELETE, Folder, Changes, recursively);

pub const BATCH_WRITE: Operation =
    operation(tools::BATCH, File, Changes, |path, _| batch("write", with_content(path, "")));
pub const BATCH_APPEND: Operation =
    operation(tools::BATCH, New, Changes, |path, _| batch("append", with_content(path, "")));
pub const BATCH_EDIT: Operation =
    operation(tools::BATCH, File, Changes, |path, _| batch("edit", edit(path, "original", "edited")));
pub const BATCH_MKDIR: Operation = operation(tools::BATCH, New, Changes, |path, _| batch("mkdir", path_only(path, "")));
pub const BATCH_MOVE_FROM: Operation =
    operation(tools::BATCH, File, Changes, |path, partner| batch("move", from_to(path, partner)));
pub const BATCH_MOVE_TO: Operation =
    operation(tools::BATCH, New, Changes, |path, partner| batch("move", from_to(partner, path)));
pub const BATCH_COPY_FROM: Operation =
    operation(tools::BATCH, Folder, Changes, |path, partner| batch("copy", from_to(path, partner)));
pub const BATCH_COPY_TO: Operation =
    operation(tools::BATCH, New, Changes, |path, partner| batch("copy", from_to(partner, path)));
pub const BATCH_DELETE: Operation =
    operation(tools::BATCH, Folder, Changes, |path, _| batch("delete", recursively(path, "")));
/// A zip keeps its members' names as plain text, and one name in each folder holds the marker.
pub const BATCH_PACK: Operation = operation(
    tools::BATCH,
    Folder,
    Changes,
    |path, partner| json!({"changes": [pack(path, &format!("{partner}.zip"))]}),
);
pub const BATCH_EXTRACT: Operation = operation(tools::BATCH, New, Changes, |path, partner| {
    let archive = format!("{partner}.zip");
    json!({"changes": [pack(partner, &archive), {"op": "extract", "path": archive, "destination": path}]})
});
