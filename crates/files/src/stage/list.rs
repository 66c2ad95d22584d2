//! `list_changes` on the stage. A caller sees only the changes whose every path the policy in force lets them see.

use std::{collections::HashMap, sync::Arc, time::SystemTime};

use jiff::Timestamp;

use super::record::{Record, undone_by};
use crate::{Context, Error, Reply, Result, clip, cursor, plan::Places, show::preview};

const CALL: &str = "list_changes of the stage";
const PAGE_CHANGES: usize = 50;
const PATHS_NAMED: usize = 3;
const MAX_DIFF_BYTES: usize = 4 << 20;

/// With an `id`, that change's diff.
pub fn list_changes(cx: &Context, id: Option<u64>, cursor: Option<&str>) -> Result<Reply> {
    let (records, cursor) = (super::of(cx)?.0.records(), cursor.filter(|cursor| !cursor.is_empty()));
    let undone = undone_by(&records);
    if let Some(id) = id {
        let record = find(cx, &records, id)?;
        let (diff, is_cut) = preview(cx, &Places::new(cx.policy, None), &record.plan, MAX_DIFF_BYTES);
        let cut = if is_cut { "The diff is cut short at 4 MiB.\n" } else { "" };
        let text = format!("{}\n{diff}{cut}", line(cx, record, &undone));
        let start = cursor.map(|cursor| cursor::decode(&(CALL, id), cursor)).transpose()?.unwrap_or(0);
        let rest = text.get(start..).unwrap_or_default();
        let page = clip(rest, cx.payload_bytes());
        let next = (page.len() < rest.len()).then(|| cursor::encode(&(CALL, id), &(start + page.len())));
        return Ok(Reply::page(page.to_owned(), next));
    }
    let newest = cursor.map(|cursor| cursor::decode(&CALL, cursor)).transpose()?.unwrap_or(u64::MAX);
    let (mut lines, mut bytes, mut next) = (Vec::new(), 0, None);
    for record in records.iter().rev().filter(|record| record.head.id <= newest && is_visible(cx, record)) {
        cx.control.advance(1)?;
        let line = line(cx, record, &undone);
        bytes += line.len() + 1;
        if lines.len() == PAGE_CHANGES || (bytes > cx.payload_bytes() && !lines.is_empty()) {
            next = Some(cursor::encode(&CALL, &record.head.id));
            break;
        }
        lines.push(line);
    }
    if lines.is_empty() {
        return Ok(Reply::page("No changes".to_owned(), None).notice("Nothing is staged."));
    }
    Ok(Reply::page(lines.join("\n"), next).notice("These changes are staged, and not on disk."))
}

pub(super) fn is_visible(cx: &Context, record: &Record) -> bool {
    record.locations().all(|location| cx.policy.show(location).is_some())
}

pub(super) fn find<'a>(cx: &Context, records: &'a [Arc<Record>], id: u64) -> Result<&'a Arc<Record>> {
    records.iter().find(|record| record.head.id == id && is_visible(cx, record)).ok_or_else(|| {
        Error::refused(format!(
            "The stage has no change {id} in the allowed directories. The user may have applied or discarded it. \
             See list_changes for those that it has."
        ))
    })
}

/// The tool and its paths, on one line.
pub(super) fn what(cx: &Context, Record { head, plan }: &Record) -> String {
    let action = match head.undoes[..] {
        [] => head.tool.clone(),
        [only] => format!("undo of {only}"),
        _ => format!("undo of {} changes", head.undoes.len()),
    };
    let tops = plan.tops();
    let named: Vec<_> = tops.iter().take(PATHS_NAMED).filter_map(|top| cx.policy.show(top)).collect();
    let named = named.join(if head.tool == "move_file" && tops.len() == 2 { " -> " } else { ", " });
    match tops.len().saturating_sub(PATHS_NAMED) {
        0 => format!("{action} {named}"),
        more => format!("{action} {named} and {more} more"),
    }
}

fn line(cx: &Context, record: &Record, undone: &HashMap<u64, u64>) -> String {
    let (id, time) = (record.head.id, Timestamp::try_from(SystemTime::from(record.head.time)).unwrap_or_default());
    let remark = undone.get(&id).map_or_else(String::new, |by| format!(" (undone by {by})"));
    format!("{id} {time:.0} {}{remark}", what(cx, record))
}
