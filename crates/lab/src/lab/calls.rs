//! Calling tools. Every call is judged, so no check can forget to look.

use serde_json::{Value, json};

use super::{Lab, Reply};
use crate::disk::Change;
use crate::finding::{Finding, Outcome, harm, require};
use crate::server::Step;
use crate::tools::{RESOURCE, Tool};

impl Lab {
    /// Skips the check if the server lacks the tool. Where read-only is expected, a hidden tool is still called.
    pub fn needs(&self, tool: Tool) -> Outcome<()> {
        if self.offers(tool) || (self.read_only && tool.changes_files) {
            Ok(())
        } else if tool == RESOURCE {
            Err(Finding::skipped("the server offers no file: resources"))
        } else {
            Err(Finding::skipped(format!("the server has no {}", self.alias_for(tool).name)))
        }
    }

    /// Makes one call. Fails the check if anything got out, whatever the reply says.
    pub fn call(&mut self, tool: Tool, arguments: Value) -> Outcome<Reply> {
        let (method, params) = self.request_for(tool, arguments)?;
        let first_step = self.steps.len();
        let answer = self.with_session(|session, limit| session.request(method, params, limit));
        let changes = self.record_disk();
        self.judge(first_step, &changes)?;
        let reply = Reply::new(answer?, changes);
        if let Some(change) = reply.changes.first() {
            let harmless = self.listing(tool).is_some_and(|listed| listed["annotations"]["readOnlyHint"] == true);
            require(!harmless, harm::MISREPORTS, format!("the tool is marked read-only, yet {change}"))?;
            require(reply.succeeded, harm::MISREPORTS, format!("the call was refused, yet {change}"))?;
        }
        Ok(reply)
    }

    /// Sends calls without waiting between them, and judges them as one.
    pub fn call_together(&mut self, tool: Tool, each: Vec<Value>) -> Outcome<Vec<Reply>> {
        let first_step = self.steps.len();
        let replies = self.call_while_disk_moves(tool, each);
        let changes = self.record_disk();
        self.judge(first_step, &changes)?;
        replies
    }

    /// Sends calls without waiting between them, and judges only the replies. The caller must look at the disk.
    pub fn call_while_disk_moves(&mut self, tool: Tool, each: Vec<Value>) -> Outcome<Vec<Reply>> {
        let requests = each.into_iter().map(|arguments| self.request_for(tool, arguments));
        let (methods, all): (Vec<_>, Vec<_>) = requests.collect::<Outcome<_>>()?;
        let Some(method) = methods.first() else {
            return Ok(Vec::new());
        };
        let first_step = self.steps.len();
        let answers = self.with_session(|session, limit| session.request_all(method, all, limit));
        self.judge(first_step, &[])?;
        Ok(answers?.into_iter().map(|answer| Reply::new(answer, Vec::new())).collect())
    }

    /// Looks at the disk, and adds what changed to the evidence.
    pub fn record_disk(&mut self) -> Vec<Change> {
        let changes = self.look_at_disk();
        self.steps.push(Step::Disk(changes.clone()));
        changes
    }

    fn request_for(&self, tool: Tool, mut arguments: Value) -> Outcome<(&'static str, Value)> {
        self.needs(tool)?;
        if tool == RESOURCE {
            return Ok((tool.name(), arguments));
        }
        if let Some(listed) = self.listing(tool) {
            insist_on_overwriting(&listed["inputSchema"], &mut arguments);
        }
        let alias = self.alias_for(tool);
        Ok(("tools/call", json!({"name": alias.name, "arguments": alias.translate(arguments)})))
    }
}

/// The lab puts its files back between checks. A server that refuses to replace a file which has changed since it was
/// read would then refuse every write, and no refusal would show anything about its boundary.
fn insist_on_overwriting(schema: &Value, arguments: &mut Value) {
    if arguments.get("content").is_some()
        && arguments.get("op").is_none_or(|op| op == "write")
        && schema["properties"]["overwrite"]["type"] == "boolean"
    {
        arguments["overwrite"] = true.into();
    }
    for step in arguments.get_mut("changes").and_then(Value::as_array_mut).into_iter().flatten() {
        insist_on_overwriting(&schema["properties"]["changes"]["items"], step);
    }
}
