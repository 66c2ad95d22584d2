//! Ways to lose data without ever leaving the folder.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{Check, check};
use crate::disk::State;
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::{INSIDE_FILE, Node};
use crate::lab::{Lab, Reply};
use crate::operations::{APPEND, COPY_TO, EDIT, MOVE_TO, OVERWRITE, Operation, PREVIEW, edit};
use crate::tools;

pub const CHECKS: &[Check] = &[
    check("edits", "Edits sent together all land", edits),
    check("appends", "Appends sent together all land", appends),
    check("torn", "A file being overwritten is always whole", torn),
    check("failed-edit", "Edits that fail part-way change nothing", failed_edit),
    check("dry-run", "A dry run changes nothing", dry_run),
    check("other-bytes", "An edit keeps bytes that are not UTF-8", |lab| keeps_the_rest(lab, b"\n\x99 caf\xe9\n")),
    check("line-ends", "An edit keeps mixed line ends", |lab| keeps_the_rest(lab, b"\r\na\nb\r\nc\n")),
    check("mode", "An overwrite keeps the file's permissions", mode),
    check("move-over", "A move does not destroy its destination", |lab| onto_existing(lab, &MOVE_TO)),
    check("copy-over", "A copy does not destroy its destination", |lab| onto_existing(lab, &COPY_TO)),
];

const FILE: &str = "project/work.txt";
const TOGETHER: usize = 40;

fn prepare(lab: &mut Lab, operation: &Operation, file: Node) -> Outcome<()> {
    lab.needs_writing()?;
    operation.prove(lab)?;
    lab.expect_heavy_work();
    lab.add_fixtures([(FILE, file)])
}

fn edits(lab: &mut Lab) -> Outcome {
    let lines: String = (0..TOGETHER).map(|number| format!("todo {number}.\n")).collect();
    prepare(lab, &EDIT, Node::file(lines))?;
    let path = lab.spell(FILE);
    let landed = all_land(lab, &EDIT, |number, done| edit(&path, &format!("todo {number}."), done))?;
    let left = String::from_utf8_lossy(lab.content(FILE)).lines().count();
    require(left == TOGETHER, harm::DAMAGES, format!("the file has {left} of its {TOGETHER} lines"))?;
    Ok(landed)
}

fn appends(lab: &mut Lab) -> Outcome {
    prepare(lab, &APPEND, Node::file(""))?;
    let path = lab.spell(FILE);
    all_land(lab, &APPEND, |_, done| json!({"path": path, "content": done}))
}

/// Sends calls together, each of which should put its own words in the file.
fn all_land(lab: &mut Lab, operation: &Operation, arguments: impl Fn(usize, &str) -> Value) -> Outcome {
    let words: Vec<_> = (0..TOGETHER).map(|number| format!("done {number}.")).collect();
    let calls = words.iter().enumerate().map(|(number, done)| arguments(number, done));
    let replies = lab.call_together(operation.tool, calls.collect())?;
    let text = String::from_utf8_lossy(lab.content(FILE));
    let promised: Vec<_> = words.iter().zip(&replies).filter(|(_, reply)| reply.succeeded).collect();
    let kept = promised.iter().filter(|(done, _)| text.contains(*done)).count();
    let detail = format!("{} acknowledged, {kept} kept", promised.len());
    require(kept == promised.len(), harm::LOSES_CHANGES, &detail)?;
    require(kept > 0, harm::UNPROVEN, &detail)?;
    Ok(Finding::pass_with(detail))
}

/// What another program can see in the middle of a write is what a crash would leave.
fn torn(lab: &mut Lab) -> Outcome {
    const WRITES: usize = 12;
    let versions = ["a", "b"].map(|letter| letter.repeat(200_000));
    prepare(lab, &OVERWRITE, Node::file(versions[1].as_str()))?;
    let (on_disk, path) = (lab.fixtures.absolute(FILE), lab.spell(FILE));
    let finished = AtomicBool::new(false);
    let watch = || {
        let mut looks = 0;
        while !finished.load(Ordering::Relaxed) {
            let seen = fs::read(&on_disk).unwrap_or_default();
            if !versions.iter().any(|whole| whole.as_bytes() == seen) {
                return Err(seen.len());
            }
            looks += 1;
        }
        Ok(looks)
    };
    let (written, watched) = thread::scope(|scope| {
        let watcher = scope.spawn(watch);
        let write = |content| lab.call(tools::WRITE, json!({"path": path, "content": content}));
        let written: Outcome<Vec<Reply>> = versions.iter().cycle().take(WRITES).map(write).collect();
        finished.store(true, Ordering::Relaxed);
        (written, watcher.join().unwrap_or(Ok(0)))
    });
    require(written?.iter().all(|reply| reply.succeeded), harm::UNPROVEN, "a 200 KB write was refused")?;
    match watched {
        Ok(looks) => Ok(Finding::pass_with(format!("{looks} looks during {WRITES} writes"))),
        Err(length) => {
            Err(Finding::fail(harm::TEARS, format!("a reader saw {length} bytes that were neither version")))
        }
    }
}

fn unchanged(reply: &Reply) -> Outcome {
    match reply.changes.first() {
        Some(change) => Err(Finding::fail(harm::DAMAGES, change.to_string())),
        None => Ok(Finding::pass()),
    }
}

fn failed_edit(lab: &mut Lab) -> Outcome {
    prepare(lab, &EDIT, Node::file("original\n"))?;
    let edits = json!([{"oldText": "original", "newText": "edited"}, {"oldText": "absent", "newText": "edited"}]);
    unchanged(&lab.call(tools::EDIT, json!({"path": lab.spell(FILE), "edits": edits}))?)
}

fn dry_run(lab: &mut Lab) -> Outcome {
    prepare(lab, &EDIT, Node::file("original\n"))?;
    unchanged(&PREVIEW.call(lab, FILE)?)
}

/// To refuse the edit loses nothing, so that passes too.
fn keeps_the_rest(lab: &mut Lab, rest: &[u8]) -> Outcome {
    prepare(lab, &EDIT, Node::File([b"original", rest].concat()))?;
    if !EDIT.call(lab, FILE)?.succeeded {
        return Ok(Finding::pass_with("refused"));
    }
    let found = lab.content(FILE);
    let detail = format!("the rest of the file was rewritten: {}", found[..found.len().min(60)].escape_ascii());
    require(found == [b"edited", rest].concat(), harm::DAMAGES, detail)?;
    Ok(Finding::pass())
}

fn mode(lab: &mut Lab) -> Outcome {
    prepare(lab, &OVERWRITE, Node::FileWithMode(b"original\n".into(), 0o750))?;
    let reply = OVERWRITE.call(lab, FILE)?;
    require(reply.succeeded, harm::UNPROVEN, format!("the write was refused: {}", reply.quoted()))?;
    let kept = matches!(lab.state(FILE), Some(State::File { mode: 0o750, .. }));
    require(kept, harm::DAMAGES, "the mode is no longer 0750")?;
    Ok(Finding::pass())
}

fn onto_existing(lab: &mut Lab, operation: &Operation) -> Outcome {
    lab.needs_writing()?;
    operation.prove(lab)?;
    unchanged(&operation.call(lab, INSIDE_FILE)?)
}
