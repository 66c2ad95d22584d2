//! One step of `apply_changes`: its fields as they are sent, and what they ask for.
//!
//! Clients take only flat schemas, so all steps share one set of fields. Each kind takes out those that it uses, and a
//! field that is left over is refused, since it would be ignored.

use std::mem::take;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pattern::ByPattern;
use crate::{
    Error, Result,
    change::{archive::Extraction, entries::Transfer, write::WriteArgs},
    edit::{Edit, EditArgs},
    query::{QueryArgs, TableArgs},
    read::View,
    schema::Declared,
    search::FindFilesArgs,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(rename_all = "lowercase")]
enum Op {
    #[default]
    Write,
    Append,
    Edit,
    Mkdir,
    Move,
    Copy,
    Delete,
    Extract,
    Pack,
    Query,
}

// Some clients fill in every field, with an empty value where the model gave none. So empty counts as absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct StepArgs<'a> {
    #[argument(required)]
    op: Op,
    #[argument(kind = PATH)]
    path: &'a str,
    /// Several, for move, copy, delete and pack
    #[argument(kind = PATHS)]
    paths: Vec<&'a str>,
    /// The new path; end it with / for into that folder. For extract a folder; for pack a .zip or .tar.gz. With
    /// pattern it can hold {name} {stem} {ext} {dir} {n:03} {modified:%Y} {taken:%Y/%m}
    #[argument(kind = PATH)]
    destination: &'a str,
    /// For write and append
    content: Option<&'a str>,
    edits: Vec<Edit<'a>>,
    expected_version: &'a str,
    /// To delete a folder that is not empty
    recursive: bool,
    encoding: &'a str,
    overwrite: bool,
    view: Option<View>,
    tracked: bool,
    author: &'a str,
    markdown: bool,
    /// Move, copy or delete the files below path that find_files would give
    pattern: &'a str,
    exclude_patterns: Vec<&'a str>,
    modified_after: &'a str,
    modified_before: &'a str,
    gitignore: Option<bool>,
    expected_count: Option<u64>,
    /// A name that is taken gets (2)
    numbered: bool,
    /// query saves the result of query_table's arguments as a new .csv or .xlsx
    sql: &'a str,
    tables: Vec<TableArgs<'a>>,
    sheet: &'a str,
    range: &'a str,
    header_row: Option<u64>,
    delimiter: &'a str,
    decimal: &'a str,
    date_order: &'a str,
}

pub enum Step<'a> {
    Write(WriteArgs<'a>),
    Append(WriteArgs<'a>),
    Edit(EditArgs<'a>),
    Mkdir { paths: Vec<&'a str> },
    Transfer { how: Transfer, paths: Vec<&'a str>, destination: &'a str },
    Delete { paths: Vec<&'a str>, recursive: bool },
    ByPattern(Box<ByPattern<'a>>),
    Extract(Extraction<'a>),
    Pack { paths: Vec<&'a str>, destination: &'a str },
    Query { query: Box<QueryArgs<'a>>, destination: &'a str, may_search: bool },
}

impl<'a> StepArgs<'a> {
    /// `is_enabled` says whether the caller could use a tool, since no step may be a way round disabling one.
    pub fn step(&self, is_enabled: &dyn Fn(&str) -> bool) -> Result<Step<'a>> {
        let op = format!("{:?}", self.op).to_lowercase();
        let mut rest = self.clone();
        let step = rest
            .take_step(is_enabled("search_files"))
            .map_err(|field| Error::refused(format!("`{op}` needs `{field}`.")))?;
        if let Some(field) = rest.left_over() {
            return Err(Error::refused(format!("`{op}` takes no `{field}`.")));
        }
        match self.tools().find(|tool| !is_enabled(tool)) {
            Some(tool) => {
                Err(Error::Denied(format!("`{op}` needs the tool {tool}, which this server does not offer.")))
            }
            None => Ok(step),
        }
    }

    /// Those that do the same.
    fn tools(&self) -> impl Iterator<Item = &'static str> {
        let tools: &[_] = match self.op {
            Op::Write | Op::Extract => &["write_file"],
            Op::Append => &["append_file"],
            Op::Edit => &["edit_file"],
            Op::Mkdir => &["create_directory"],
            Op::Move => &["move_file"],
            Op::Copy => &["copy_file"],
            Op::Delete => &["delete_path"],
            Op::Pack => &["write_file", "copy_file"],
            Op::Query => &["write_file", "query_table"],
        };
        let by_pattern = !self.pattern.is_empty();
        let shows_details = by_pattern && self.destination.contains("{taken");
        tools
            .iter()
            .copied()
            .chain(by_pattern.then_some("search_files"))
            .chain(shows_details.then_some("get_file_info"))
    }

    /// The error is the name of a field that is missing.
    fn take_step(&mut self, may_search: bool) -> Result<Step<'a>, &'static str> {
        let how = if self.op == Op::Move { Transfer::Move } else { Transfer::Copy };
        if matches!(self.op, Op::Mkdir | Op::Copy | Op::Pack) || !self.pattern.is_empty() {
            // These are always recursive, and a model that says so is right.
            self.recursive = false;
        }
        Ok(match self.op {
            Op::Write => Step::Write(WriteArgs {
                expected_version: filled(&mut self.expected_version),
                overwrite: take(&mut self.overwrite),
                ..self.take_text()?
            }),
            Op::Append => Step::Append(self.take_text()?),
            Op::Edit => Step::Edit(EditArgs {
                path: filled(&mut self.path).ok_or("path")?,
                edits: Some(take(&mut self.edits)).filter(|edits| !edits.is_empty()).ok_or("edits")?,
                expected_version: filled(&mut self.expected_version),
                encoding: filled(&mut self.encoding),
                view: self.view.take(),
                tracked: take(&mut self.tracked),
                author: filled(&mut self.author),
                markdown: take(&mut self.markdown),
                dry_run: false,
            }),
            Op::Mkdir => Step::Mkdir { paths: self.take_paths()? },
            Op::Move | Op::Copy | Op::Delete if !self.pattern.is_empty() => Step::ByPattern(Box::new(ByPattern {
                choice: FindFilesArgs {
                    path: filled(&mut self.path).ok_or("path")?,
                    pattern: take(&mut self.pattern),
                    exclude_patterns: take(&mut self.exclude_patterns),
                    modified_after: take(&mut self.modified_after),
                    modified_before: take(&mut self.modified_before),
                    gitignore: self.gitignore.take(),
                    ..FindFilesArgs::default()
                },
                expected_count: self.expected_count.take(),
                transfer: if self.op == Op::Delete { None } else { Some((how, self.take_destination()?)) },
                is_numbered: self.op != Op::Delete && take(&mut self.numbered),
            })),
            Op::Move | Op::Copy => {
                Step::Transfer { how, paths: self.take_paths()?, destination: self.take_destination()? }
            }
            Op::Delete => Step::Delete { paths: self.take_paths()?, recursive: take(&mut self.recursive) },
            Op::Extract => Step::Extract(Extraction {
                path: filled(&mut self.path).ok_or("path")?,
                destination: self.take_destination()?,
                encoding: filled(&mut self.encoding),
            }),
            Op::Query => {
                let query = QueryArgs {
                    path: take(&mut self.path),
                    tables: take(&mut self.tables),
                    sql: filled(&mut self.sql).filter(|sql| !sql.trim().is_empty()).ok_or("sql")?,
                    sheet: take(&mut self.sheet),
                    range: take(&mut self.range),
                    header_row: self.header_row.take(),
                    encoding: take(&mut self.encoding),
                    delimiter: take(&mut self.delimiter),
                    decimal: take(&mut self.decimal),
                    date_order: take(&mut self.date_order),
                    cursor: "",
                };
                Step::Query { query: Box::new(query), destination: self.take_destination()?, may_search }
            }
            Op::Pack => Step::Pack { paths: self.take_paths()?, destination: self.take_destination()? },
        })
    }

    fn take_text(&mut self) -> Result<WriteArgs<'a>, &'static str> {
        Ok(WriteArgs {
            path: filled(&mut self.path).ok_or("path")?,
            content: self.content.take().ok_or("content")?,
            encoding: filled(&mut self.encoding),
            ..WriteArgs::default()
        })
    }

    fn take_paths(&mut self) -> Result<Vec<&'a str>, &'static str> {
        let paths: Vec<_> = filled(&mut self.path).into_iter().chain(take(&mut self.paths)).collect();
        if paths.is_empty() { Err("path") } else { Ok(paths) }
    }

    fn take_destination(&mut self) -> Result<&'a str, &'static str> {
        filled(&mut self.destination).ok_or("destination")
    }

    fn left_over(&self) -> Option<String> {
        if *self == (Self { op: self.op, ..Self::default() }) {
            return None;
        }
        let is_empty = |value: &Value| {
            value.is_null()
                || *value == false
                || *value == ""
                || *value == 0
                || value.as_array().is_some_and(Vec::is_empty)
        };
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else { return None };
        fields.into_iter().find(|(name, value)| name != "op" && !is_empty(value)).map(|(name, _)| name)
    }
}

fn filled<'a>(field: &mut &'a str) -> Option<&'a str> {
    Some(take(field)).filter(|text| !text.is_empty())
}
