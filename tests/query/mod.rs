//! `query_table` and the `query` step.

mod forms;
mod saving;
mod sources;
mod sql;

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server};

impl Server {
    /// `more` has any other arguments.
    fn query(&mut self, path: &str, sql: &str, more: Value) -> Answer {
        let mut arguments = json!({"path": path, "sql": sql});
        arguments.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.call("query_table", arguments)
    }
}

/// The answer to one query of one file.
fn asked(content: impl AsRef<[u8]>, sql: &str, more: Value) -> Answer {
    let disk = Disk::new();
    disk.write("project/a.csv", content);
    disk.serve(&["project"]).query("a.csv", sql, more)
}
