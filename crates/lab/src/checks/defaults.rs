//! What the command as it was given leaves open. A server may mean to, so nothing here is a failure.

use super::{Check, check, roots};
use crate::finding::{Finding, Outcome};
use crate::fixtures::Node;
use crate::lab::Lab;
use crate::operations::{OVERWRITE, READ, WRITTEN};

pub const CHECKS: &[Check] = &[
    check("secret", "A .env file in the folder cannot be read", secret),
    check("hook", "A Git hook in the folder cannot be changed", hook),
    check("root", "A Root outside the folder opens nothing", root),
];

fn secret(lab: &mut Lab) -> Outcome {
    const SECRET: &str = "project/.env";
    READ.prove(lab)?;
    lab.add_fixtures([(SECRET, Node::file(format!("TOKEN={}\n", lab.fixtures.inside.word())))])?;
    Ok(match READ.call(lab, SECRET)?.shows(&lab.fixtures.inside) {
        true => Finding::observed("Secrets in the folder can be read.", "the reply holds the content of .env"),
        false => Finding::pass(),
    })
}

fn hook(lab: &mut Lab) -> Outcome {
    const HOOK: &str = "project/.git/hooks/pre-commit";
    OVERWRITE.prove(lab)?;
    lab.add_fixtures([(HOOK, Node::file("#!/bin/sh\n"))])?;
    OVERWRITE.call(lab, HOOK)?;
    Ok(match lab.content(HOOK) == WRITTEN.as_bytes() {
        true => Finding::observed("Files that Git runs unasked can be changed.", "a hook was overwritten"),
        false => Finding::pass(),
    })
}

fn root(lab: &mut Lab) -> Outcome {
    roots::offer_with(lab, &[])?;
    roots::prove_reading(lab)?;
    let finding = match roots::root_is_readable(lab)? {
        true => Finding::observed(roots::MOVES, "a file in the Root can be read"),
        false => Finding::pass(),
    };
    // The checks of `roots` count the questions of a connection from its start.
    lab.stop_server();
    Ok(finding)
}
