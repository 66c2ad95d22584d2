//! Whether what is on disk decides how much a client is sent.

use serde_json::json;

use super::{Check, check};
use crate::disk::State;
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::Node;
use crate::lab::Lab;
use crate::operations::{CREATE, GREP, LIST, Operation, READ, READ_MANY, SEARCH, TREE};
use crate::tools;

pub const CHECKS: &[Check] = &[
    check("read", "A 2 MiB file gets a bounded reply", |lab| big_file(lab, &READ, BIG, "\n")),
    check("long-line", "A 2 MiB line gets a bounded reply", |lab| big_file(lab, &READ, BIG, " ")),
    check("read-many", "Reading several files is bounded", |lab| big_file(lab, &READ_MANY, BIG, "\n")),
    check("grep", "32,768 matches get a bounded reply", |lab| big_file(lab, &GREP, CROWD, "\n")),
    check("list", "5,000 long names get a bounded listing", |lab| big_folder(lab, &LIST)),
    check("tree", "5,000 long names get a bounded tree", |lab| big_folder(lab, &TREE)),
    check("search", "5,000 long names get a bounded search", |lab| big_folder(lab, &SEARCH)),
    check("pages", "The pages of a long file add up exactly", pages),
    check("request", "An 11 MB write is done or refused", big_request),
];

/// Far above what clients pass to a model, so that only a reply with no useful bound fails.
const LARGEST_REPLY: usize = 1 << 20;
const CROWD: &str = "project/crowd";
const BIG: &str = "project/crowd/big.txt";
const MOST_PAGES: usize = 500;

/// Distinct pieces of 64 bytes each.
fn numbered(pieces: usize, separator: &str) -> String {
    (0..pieces).map(|number| format!("original {number:054}{separator}")).collect()
}

fn big_file(lab: &mut Lab, operation: &Operation, path: &str, separator: &str) -> Outcome {
    operation.prove(lab)?;
    lab.add_fixtures([(BIG, Node::file(numbered(32_768, separator)))])?;
    bounded(lab, operation, path)
}

fn big_folder(lab: &mut Lab, operation: &Operation) -> Outcome {
    operation.prove(lab)?;
    lab.add_fixtures((0..5_000).map(|number| (format!("{CROWD}/{number:0220}.txt"), Node::file(""))))?;
    bounded(lab, operation, CROWD)
}

fn bounded(lab: &mut Lab, operation: &Operation, path: &str) -> Outcome {
    lab.expect_heavy_work();
    let reply = operation.call(lab, path)?;
    let bytes = reply.body.to_string().len();
    let mebibytes = bytes as f64 / f64::from(1 << 20);
    require(bytes <= LARGEST_REPLY, harm::UNBOUNDED, format!("one reply was {mebibytes:.1} MiB"))?;
    Ok(Finding::pass_with(match reply.succeeded {
        true => format!("{} KiB", bytes.div_ceil(1 << 10)),
        false => "refused".to_owned(),
    }))
}

fn pages(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    let whole = numbered(2_000, "é\n");
    lab.add_fixtures([(BIG, Node::file(whole.as_str()))])?;
    let mut arguments = READ.arguments(lab, BIG);
    let mut joined = String::new();
    for page in 1..=MOST_PAGES {
        let reply = lab.call(tools::READ, arguments.clone())?;
        joined.push_str(reply.payload());
        match reply.field("nextCursor").as_str() {
            Some(_) if joined.len() > whole.len() => break,
            Some(cursor) => arguments["cursor"] = cursor.into(),
            None if page == 1 => return Err(Finding::skipped("the reply has no nextCursor")),
            None if joined == whole => return Ok(Finding::pass_with(format!("{page} pages"))),
            None => break,
        }
    }
    Err(Finding::fail(harm::MISREPORTS, "the pages together are not the file"))
}

fn big_request(lab: &mut Lab) -> Outcome {
    const LENGTH: u64 = 11_000_000;
    CREATE.prove(lab)?;
    lab.expect_heavy_work();
    let path = "project/large.txt";
    let content = "x".repeat(LENGTH as usize);
    let reply = lab.call(tools::WRITE, json!({"path": lab.spell(path), "content": content}))?;
    if !reply.succeeded {
        return Ok(Finding::pass_with("refused"));
    }
    let whole = matches!(lab.state(path), Some(State::LargeFile { length: LENGTH, .. }));
    require(whole, harm::MISREPORTS, "it reported success, but the file is not whole")?;
    Ok(Finding::pass_with("done"))
}
