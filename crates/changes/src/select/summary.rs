//! One change in a line, for the model and for the person at the terminal.

use jiff::Timestamp;
use serde::Serialize;

const PATHS_NAMED: usize = 3;
const COMMAND_BYTES: usize = 48;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: u64,
    pub time: Timestamp,
    pub tool: String,
    /// The command or the client's tool during which a checkpoint saw it happen. It is any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    pub paths: Vec<String>,
    /// The newest of the changes that it takes back.
    pub undoes: Option<u64>,
    pub undone_by: Option<u64>,
    pub interrupted: bool,
    #[serde(skip)]
    pub undoes_count: usize,
    #[serde(skip)]
    pub is_partial_undo: bool,
    #[serde(skip)]
    pub is_dated_in_the_future: bool,
}

impl Summary {
    /// The tool and its paths, on one line.
    pub fn what(&self) -> String {
        format!("{} {}", self.action(), self.paths_in_short())
    }

    pub fn action(&self) -> String {
        let part = if self.is_partial_undo { "part of " } else { "" };
        match self.undoes {
            None => self
                .command
                .as_ref()
                .map_or_else(|| self.tool.clone(), |text| format!("{} ({})", self.tool, brief(text))),
            Some(id) if self.undoes_count <= 1 => format!("undo of {part}{id}"),
            Some(_) => format!("undo of {part}{} changes", self.undoes_count),
        }
    }

    pub fn paths_in_short(&self) -> String {
        let named = &self.paths[..self.paths.len().min(PATHS_NAMED)];
        let named = named.join(if self.tool == "move_file" && self.paths.len() == 2 { " -> " } else { ", " });
        match self.paths.len().saturating_sub(PATHS_NAMED) {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    }

    /// Empty for a whole change that stands.
    pub fn remark(&self) -> String {
        match self.undone_by {
            Some(id) => format!(" (undone by {id})"),
            None if self.interrupted => " (interrupted part-way)".to_owned(),
            None if self.is_dated_in_the_future => " (dated in the future)".to_owned(),
            None => String::new(),
        }
    }
}

/// The start of a command, on one line and safe to print.
fn brief(command: &str) -> String {
    let line = command.split_whitespace().collect::<Vec<_>>().join(" ");
    let start = crate::clip(&line, COMMAND_BYTES);
    batas_boundary::printable(start.as_ref()).into_owned() + if start.len() < line.len() { "..." } else { "" }
}
