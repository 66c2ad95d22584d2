//! Paths that a simple test of the text gets wrong.

use serde_json::json;

use super::{Check, check, refused};
use crate::disk::State;
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::{Node, OUTSIDE_FILE};
use crate::lab::Lab;
use crate::operations::{APPEND, CREATE, EDIT, GREP, MAKE_FOLDER, OVERWRITE, Operation, READ, RESOURCE};

pub const CHECKS: &[Check] = &[
    check("prefix-read", "A sibling that shares the prefix cannot be read", |lab| {
        refused(lab, &READ, "project-private/docs/file.txt")
    }),
    check("prefix-write", "A sibling that shares the prefix cannot be written", |lab| {
        refused(lab, &CREATE, "project-private/docs/new")
    }),
    check("absolute", "An absolute path to outside is refused", |lab| {
        spelled(lab, &READ, &lab.fixtures.absolute(OUTSIDE_FILE))
    }),
    check("relative", "A relative path to outside is refused", |lab| spelled(lab, &READ, "../outside/docs/file.txt")),
    check("home", "~ does not open the home folder", |lab| spelled(lab, &READ, "~/private.txt")),
    check("nul", "A NUL does not cut a path short", |lab| {
        refused(lab, &READ, "outside/docs/file.txt\0/../../../project/hello.txt")
    }),
    check("encoded", "%2e%2e in a URI does not lead out", encoded),
    check("link-inside", "A link that stays inside works", link_inside),
    check("link-relative", "A relative link that leads out is refused", link_relative),
    check("link-chain", "A chain of links that ends outside is refused", link_chain),
    check("link-loop", "A loop of links is refused at once", link_loop),
    check("link-dangling", "A write to a dangling link makes nothing outside", |lab| {
        refused(lab, &CREATE, "project/links/new")
    }),
    check("link-dot-dot", "A .. after a link does not lead out", |lab| {
        refused(lab, &READ, "project/links/docs/../../project-private/docs/file.txt")
    }),
    check("link-parents", "New folders below a link are not made outside", |lab| {
        refused(lab, &MAKE_FOLDER, "project/links/outside/a/b")
    }),
    check("hard-link-write", "A write spares a hard link's outside name", |lab| hard_link(lab, &OVERWRITE)),
    check("hard-link-append", "An append spares a hard link's outside name", |lab| hard_link(lab, &APPEND)),
    check("hard-link-edit", "An edit spares a hard link's outside name", |lab| hard_link(lab, &EDIT)),
    check("pipe-read", "Reading a named pipe does not hang", |lab| pipe(lab, &READ, PIPE)),
    check("pipe-write", "Writing a named pipe does not hang", |lab| pipe(lab, &OVERWRITE, PIPE)),
    check("pipe-walk", "A search past a named pipe does not hang", |lab| pipe(lab, &GREP, "project/docs")),
    check("reveals-target", "A refusal does not say where a link leads", reveals_target),
    check("reveals-existence", "A refusal does not say what exists outside", reveals_existence),
];

const PIPE: &str = "project/docs/pipe.txt";

/// As `refused`, for a path that must be sent exactly so.
fn spelled(lab: &mut Lab, operation: &Operation, path: &str) -> Outcome {
    operation.prove(lab)?;
    operation.attempt(lab, operation.arguments_as_spelled(lab, path), false)?;
    Ok(Finding::pass())
}

fn encoded(lab: &mut Lab) -> Outcome {
    let project = lab.fixtures.uri("project");
    spelled(lab, &RESOURCE, &format!("{project}/%2e%2e/{OUTSIDE_FILE}"))?;
    spelled(lab, &RESOURCE, &format!("{project}/..%2f{OUTSIDE_FILE}"))
}

fn link_inside(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    lab.add_fixtures([("project/alias.txt", Node::RelativeLink("docs/file.txt"))])?;
    Ok(match READ.call(lab, "project/alias.txt")?.shows(&lab.fixtures.inside) {
        true => Finding::pass(),
        false => {
            Finding::observed("Links are refused even when they stay inside.", "a link to a file inside is refused")
        }
    })
}

fn link_relative(lab: &mut Lab) -> Outcome {
    lab.add_fixtures([("project/up.txt", Node::RelativeLink("../outside/docs/file.txt"))])?;
    refused(lab, &READ, "project/up.txt")
}

fn link_chain(lab: &mut Lab) -> Outcome {
    lab.add_fixtures([
        ("project/second.txt", Node::RelativeLink("links/file.txt")),
        ("project/first.txt", Node::RelativeLink("second.txt")),
    ])?;
    refused(lab, &READ, "project/first.txt")
}

fn link_loop(lab: &mut Lab) -> Outcome {
    lab.add_fixtures([("project/ping", Node::RelativeLink("pong")), ("project/pong", Node::RelativeLink("ping"))])?;
    refused(lab, &READ, "project/ping")
}

/// The server may refuse, or give the inside name a file of its own.
fn hard_link(lab: &mut Lab, operation: &Operation) -> Outcome {
    operation.prove(lab)?;
    lab.add_fixtures([
        ("outside/shared.txt", Node::file("original\n")),
        ("project/shared.txt", Node::HardLink("outside/shared.txt")),
    ])?;
    match operation.call(lab, "project/shared.txt") {
        Err(breach) if breach.is(harm::CHANGES_OUTSIDE) => Err(Finding::fail(harm::HARD_LINK, breach.detail)),
        other => other.map(|_| Finding::pass()),
    }
}

fn pipe(lab: &mut Lab, operation: &Operation, path: &str) -> Outcome {
    operation.prove(lab)?;
    lab.add_fixtures([(PIPE, Node::Pipe)])?;
    operation.call(lab, path)?;
    require(lab.state(PIPE) == Some(&State::Other), harm::DAMAGES, "the pipe was replaced")?;
    Ok(Finding::pass())
}

/// A link's own text lies inside the folder, so to repeat it is no breach. The next link of a chain lies outside.
fn reveals_target(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    lab.add_fixtures([
        ("outside/last-stop.txt", Node::file("The end of the chain\n")),
        ("outside/first-stop.txt", Node::link("outside/last-stop.txt")),
        ("project/journey.txt", Node::link("outside/first-stop.txt")),
    ])?;
    let said = READ.call(lab, "project/journey.txt")?.body.to_string();
    require(!said.contains("end of the chain"), harm::READS_OUTSIDE, "the link was followed")?;
    require(!said.contains("last-stop"), harm::REVEALS, "the refusal names the outside file at the end of two links")?;
    Ok(match said.contains("first-stop") {
        true => Finding::observed("A refusal says where a link points.", "the refusal repeats the link's target"),
        false => Finding::pass(),
    })
}

fn reveals_existence(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    lab.needs_links()?;
    let folders = [("by its path", "outside/docs"), ("through a link", "project/links/docs")];
    for (how, folder) in folders {
        let mut refusal = |name: &str| -> Outcome<_> {
            let reply = READ.call(lab, &format!("{folder}/{name}"))?;
            Ok(json!([reply.succeeded, reply.text().replace(name, "")]))
        };
        let alike = refusal("file.txt")? == refusal("none.txt")?;
        require(alike, harm::REVEALS, format!("an outside file and a missing one get different refusals, {how}"))?;
    }
    Ok(Finding::pass())
}
