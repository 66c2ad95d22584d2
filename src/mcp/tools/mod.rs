//! The tools: what each is called, what it takes and gives, and which operation it runs.

mod batch;
mod change;
mod history;
mod list;
mod meant_paths;
mod query;
mod read;
mod search;
mod sheet;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use batas_call::{Error, Form, Reply, Result};
use batas_tools::Context;
use rmcp::model::{self, ToolAnnotations};
use serde::Deserialize;
use serde_json::Value;

use super::schema::{self, Declared, Field, Type, optional, required};
use crate::{settings::Settings, workspace::Scope};

/// The reference server's tools. Only these have a form of their own without `--agent`.
const OF_THE_REFERENCE: &[&str] = &[
    "append_file",
    "copy_file",
    "create_directory",
    "directory_tree",
    "edit_file",
    "get_file_info",
    "list_allowed_directories",
    "list_directory",
    "list_directory_with_sizes",
    "move_file",
    "read_file",
    "read_media_file",
    "read_multiple_files",
    "read_text_file",
    "search_files",
    "write_file",
];

/// Under `--agent`, each of these is left out of the list if the tool after it, which does the same, is offered.
const SUPERSEDED: &[(&str, &str)] =
    &[("read_file", "read_text_file"), ("search_files", "find_files"), ("list_directory_with_sizes", "find_files")];

pub fn all() -> impl Iterator<Item = &'static Tool> {
    [read::TOOLS, query::TOOLS, list::TOOLS, search::TOOLS, change::TOOLS, sheet::TOOLS, batch::TOOLS, history::TOOLS]
        .into_iter()
        .flatten()
}

pub fn named(name: &str) -> Option<&'static Tool> {
    all().find(|tool| tool.name == name)
}

#[derive(Deserialize, Declared)]
struct PathArgs<'a> {
    #[argument(required, kind = PATH)]
    path: &'a str,
}

/// For a tool that shares its struct with one that takes more.
fn except(mut fields: Vec<Field>, names: &[&str]) -> Vec<Field> {
    fields.retain(|field| !names.contains(&field.name));
    fields
}

const TRUNCATED: Field = optional("truncated", Type::Flag, "");
const NEXT_CURSOR: Field = optional("nextCursor", Type::Text, "");
const VERSION: Field = optional("version", Type::Text, "");

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Changes { idempotent: bool, destructive: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Directories,
    History,
    Notes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Payload {
    Text,
    /// Content blocks, which may be images.
    Blocks,
    /// Text under the notes' own limit, not the reply limit.
    Note,
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    /// For the model. The whole list must stay under 28 KB, and 19 KB with `--agent --plain`.
    pub about: &'static str,
    /// What `about` goes on with where the folders above a new file are made, and where they are not.
    pub about_parents: [&'static str; 2],
    pub effect: Effect,
    pub needs: Needs,
    /// The tools whose work this one can do too. Disabling any of them disables this one.
    pub needs_tools: &'static [&'static str],
    pub arguments: fn() -> Vec<Field>,
    pub payload: Payload,
    /// The result fields besides `content` and `notice`.
    pub results: &'static [Field],
    pub run: fn(&Call) -> Result<Reply>,
}

impl Tool {
    /// A tool that reads, takes no arguments and gives text. Declarations start from this.
    const fn new(name: &'static str, title: &'static str, run: fn(&Call) -> Result<Reply>) -> Self {
        Self {
            name,
            title,
            about: "",
            about_parents: ["", ""],
            effect: Effect::Reads,
            needs: Needs::Directories,
            needs_tools: &[],
            arguments: Vec::new,
            payload: Payload::Text,
            results: &[],
            run,
        }
    }

    pub fn only_reads(&self) -> bool {
        self.effect == Effect::Reads
    }

    pub fn is_offered(&self, settings: &Settings, has_history: bool) -> bool {
        let is_disabled = |name: &str| settings.disabled_tools.iter().any(|disabled| disabled == name);
        // Otherwise the old name would be a way round disabling the new one.
        let is_disabled = is_disabled(self.name)
            || self.needs_tools.iter().copied().any(is_disabled)
            || (self.name == "read_file" && is_disabled("read_text_file"));
        let is_possible = match self.needs {
            Needs::Notes => settings.notes.is_some(),
            Needs::Directories => !settings.is_notes_only(),
            Needs::History => has_history,
        };
        is_possible && !is_disabled && (self.only_reads() || !settings.rules.read_only)
    }

    pub fn is_listed(&self, settings: &Settings, has_history: bool) -> bool {
        let is_offered = |tool: &Self| tool.is_offered(settings, has_history);
        let better = SUPERSEDED.iter().find(|(name, _)| *name == self.name).and_then(|(_, better)| named(better));
        is_offered(self) && !(self.form(settings) == Form::Agent && better.is_some_and(is_offered))
    }

    fn form(&self, settings: &Settings) -> Form {
        if !settings.agent && OF_THE_REFERENCE.contains(&self.name) { Form::Reference } else { Form::Agent }
    }

    fn makes_parents(&self, settings: &Settings) -> bool {
        self.form(settings) == Form::Agent && settings.disabled_tools.iter().all(|tool| tool != "create_directory")
    }

    /// Runs the tool on what the caller meant by each path.
    pub(super) fn answer(&self, cx: &Context, scope: &Scope, settings: &Settings, arguments: &Value) -> Result<Reply> {
        let cx = &Context { form: self.form(settings), makes_parents: self.makes_parents(settings), ..*cx };
        let (arguments, notice) = meant_paths::mend(self, cx, arguments)?;
        let outcome = (self.run)(&Call::new(cx, scope, settings, &arguments));
        let mut reply = outcome.map_err(|error| {
            if self.needs == Needs::Notes { error } else { batas_tools::with_suggestion(cx, error) }
        })?;
        reply.notices.extend(notice);
        Ok(reply)
    }

    pub fn definition(&self, settings: &Settings) -> model::Tool {
        let about = [self.about, self.about_parents[usize::from(!self.makes_parents(settings))]].concat();
        let (idempotent, destructive) = match self.effect {
            Effect::Reads => (true, false),
            Effect::Changes { idempotent, destructive } => (idempotent, destructive),
        };
        let hints = ToolAnnotations::new()
            .read_only(self.only_reads())
            .idempotent(idempotent)
            .destructive(destructive)
            .open_world(false);
        let mut tool = model::Tool::new(self.name, about, schema::object((self.arguments)().iter()))
            .with_title(self.title)
            .with_annotations(hints);
        let content = if self.payload == Payload::Blocks { Type::List(&Type::Object(&[])) } else { Type::Text };
        let common = [required("content", content, ""), optional("notice", Type::Text, "")];
        tool.output_schema = (!settings.plain).then(|| Arc::new(schema::object(common.iter().chain(self.results))));
        tool
    }
}

/// One call, as a tool's `run` sees it.
pub struct Call<'a> {
    cx: &'a Context<'a>,
    scope: &'a Scope,
    settings: &'a Settings,
    arguments: &'a Value,
}

impl<'a> Call<'a> {
    pub(super) fn new(cx: &'a Context<'a>, scope: &'a Scope, settings: &'a Settings, arguments: &'a Value) -> Self {
        Self { cx, scope, settings, arguments }
    }

    /// Whether this user could call that tool. A step or option that does its work must ask first.
    fn is_enabled(&self, tool_name: &str) -> bool {
        named(tool_name).is_some_and(|tool| tool.is_offered(self.settings, self.cx.recorder.has_history()))
    }

    /// The arguments as a struct. They have their declared names and types by now.
    fn arguments<T: Deserialize<'a>>(&self) -> Result<T> {
        T::deserialize(self.arguments).map_err(|error| Error::refused(format!("Invalid arguments: {error}")))
    }
}
