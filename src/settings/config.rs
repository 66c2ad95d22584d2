//! The TOML config file. Every fault in it is reported with its line.

use std::{
    fmt::Display,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use batas_boundary::printable_path;
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::{Fault, Options, suggestion};
use crate::failure::Failure;

/// The newest value of the optional `format` key.
const FORMAT: &str = "1";

pub struct Config {
    pub path: PathBuf,
    text: String,
}

pub type Table<'a> = Spanned<DeTable<'a>>;

impl Config {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let path = batas_boundary::absolute(path);
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Self { path, text }),
            Err(error) => Err(Failure::usage(format!("cannot read the config {}: {error}", printable_path(&path)))),
        }
    }

    /// The top-level table, without its `format` key.
    pub fn table(&self) -> Result<Table<'_>, Failure> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.failure(error.span(), error.message()))?;
        match table.get_mut().remove("format") {
            Some(format) if &self.text[format.span()] != FORMAT => {
                Err(self.failure(Some(format.span()), format!("this release reads config format {FORMAT} only")))
            }
            _ => Ok(table),
        }
    }

    /// The options in a table, which may hold nothing else.
    pub fn options(&self, table: &Table) -> Result<Options, Failure> {
        let known = serde_json::to_value(Options::default()).map_err(Failure::runtime)?;
        let known = || known.as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
        if let Some(key) = table.get_ref().keys().find(|key| !known().any(|name| name == key.get_ref())) {
            let hint = match key.get_ref().as_ref() {
                "users" | "oauth" | "http" => "; it belongs at the top of a config for --http".to_owned(),
                other => suggestion(other, known()),
            };
            return Err(self.failure(Some(key.span()), format!("unknown key {:?}{hint}", key.get_ref())));
        }
        let options = Options::deserialize(Deserializer::from(table.clone()));
        let options = options.map_err(|error| self.failure(error.span(), error.message()))?;
        Ok(options.relative_to(self.path.parent().unwrap_or(&self.path)))
    }

    /// Names the line in `table` that a fault in the settings comes from, if it comes from one.
    pub fn locate(&self, table: &Table, fault: &Fault) -> Failure {
        let Some(value) = fault.keys.iter().find_map(|key| table.get_ref().get(*key)) else {
            return Failure::usage(fault);
        };
        let is_at_fault = |item: &&Spanned<DeValue>| {
            let written =
                item.get_ref().as_str().map(|text| text.trim_start_matches(['.', '~', '/']).trim_end_matches('/'));
            written
                .zip(fault.value.as_ref())
                .is_some_and(|(written, value)| value.trim_end_matches('/').ends_with(written))
        };
        let item = value.get_ref().as_array().and_then(|items| items.iter().find(is_at_fault));
        self.failure(Some(item.unwrap_or(value).span()), fault)
    }

    pub fn failure(&self, span: Option<Range<usize>>, message: impl Display) -> Failure {
        let before = &self.text.as_bytes()[..span.map_or(0, |span| span.start).min(self.text.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        Failure::usage(format!("{}, line {line}: {message}", printable_path(&self.path)))
    }
}
