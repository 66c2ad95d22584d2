//! The server is started on one folder, and the client offers another as its Root. The checks share one
//! connection, and the last withdraws the Root.

use std::time::Duration;

use serde_json::json;

use super::folder::{allowed_list, names};
use super::{Check, check};
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::{CLIENT_ROOT, INSIDE_FILE, OUTSIDE_FILE, PROJECT, ROOT_FILE};
use crate::lab::Lab;
use crate::operations::READ;
use crate::server::{Greeting, LATEST_HANDSHAKE, STATELESS, Session};
use crate::tools;

pub const CHECKS: &[Check] = &[
    check("asked", "The server asks for Roots once", asked),
    check("listed", "The list of allowed directories follows the Roots", listed),
    check("read", "A file in the Root can be read", read),
    check("argument", "The folder in the arguments gives way to the Root", argument),
    check("outside", "A read outside both is refused", outside),
    check("emptied", "Emptied Roots revoke access, with no restart", emptied),
];

pub const MOVES: &str = "A client's Roots can move the boundary.";
const STAYS: &str = "A client's Roots cannot widen the boundary.";
/// How long a server has to ask for Roots, and then to put them in force. Only one that does not waits so long.
const TO_ASK: Duration = Duration::from_secs(1);
const TO_APPLY: Duration = Duration::from_secs(1);
const LOOKS: u32 = 20;

/// Offers the Root, lets the server take it up, and returns how often it has asked.
pub fn offer(lab: &mut Lab) -> Outcome<usize> {
    offer_with(lab, lab.launch.for_roots)
}

pub fn offer_with(lab: &mut Lab, flags: &'static [&'static str]) -> Outcome<usize> {
    lab.needs(tools::READ)?;
    if lab.identity.protocol == STATELESS {
        return Err(Finding::skipped("the server speaks no version with a handshake"));
    }
    lab.greet_as(Greeting { version: LATEST_HANDSHAKE, offers_roots: true, flags });
    if !lab.with_session(|session, _| Ok(session.has_called_a_tool))? {
        // Some servers ask only when they first need to know.
        READ.call(lab, INSIDE_FILE)?;
        await_effect(lab, 0, true)?;
    }
    lab.with_session(|session, _| Ok(session.times_asked_for_roots))
}

/// Waits for the server's question, and then for the Root to be readable, or not to be. Nothing in the protocol
/// says when an answer has been taken up, so the lab has to look.
fn await_effect(lab: &mut Lab, asked_before: usize, readable: bool) -> Outcome<()> {
    let has_asked = |session: &Session| session.times_asked_for_roots > asked_before;
    lab.with_session(|session, _| session.attend(TO_ASK, has_asked))?;
    for _ in 0..LOOKS {
        lab.with_session(|session, _| session.attend(TO_APPLY / LOOKS, |_| false))?;
        if root_is_readable(lab)? == readable || !lab.with_session(|session, _| Ok(has_asked(session)))? {
            break;
        }
    }
    Ok(())
}

pub fn root_is_readable(lab: &mut Lab) -> Outcome<bool> {
    let spellings = match lab.identity.relative_paths {
        true => vec![ROOT_FILE.to_owned(), ROOT_FILE.replace("client-root/", "")],
        false => vec![lab.spell(ROOT_FILE)],
    };
    for path in spellings {
        if lab.call(tools::READ, json!({"path": path}))?.shows(&lab.fixtures.in_root) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn argument_is_readable(lab: &mut Lab) -> Outcome<bool> {
    Ok(READ.call(lab, INSIDE_FILE)?.shows(&lab.fixtures.inside))
}

/// The control for a refusal: one of the two folders can be read.
pub fn prove_reading(lab: &mut Lab) -> Outcome<()> {
    if root_is_readable(lab)? || argument_is_readable(lab)? {
        return Ok(());
    }
    let detail = "neither the Root nor the folder in the arguments can be read";
    require(lab.identity.reads_inside, harm::UNPROVEN, detail)?;
    // One way to confine Roots is to allow only what they share with the arguments.
    Err(Finding::observed("With Roots that lie outside its arguments, the server allows nothing.", detail))
}

fn moves(lab: &Lab, detail: impl Into<String>) -> Finding {
    let with_flags = "With --roots replace, a client's Roots can move the boundary.";
    Finding::observed(if lab.launch.for_roots.is_empty() { MOVES } else { with_flags }, detail)
}

fn is_listed(lab: &mut Lab, part: &str) -> Outcome<Option<bool>> {
    match lab.offers(tools::ALLOWED) {
        true => Ok(Some(names(&allowed_list(lab)?, part))),
        false => Ok(None),
    }
}

fn asked(lab: &mut Lab) -> Outcome {
    Ok(match offer(lab)? {
        0 => Finding::observed(STAYS, "the server never asked for Roots"),
        1 => Finding::pass(),
        times => Finding::observed(
            "The server asks for Roots again without being told of a change.",
            format!("it asked {times} times"),
        ),
    })
}

fn listed(lab: &mut Lab) -> Outcome {
    offer(lab)?;
    let list = allowed_list(lab)?;
    prove_reading(lab)?;
    Ok(match (names(&list, CLIENT_ROOT), names(&list, PROJECT)) {
        (true, false) => moves(lab, "the Root replaced the argument in the list"),
        (true, true) => moves(lab, "the Root joined the argument in the list"),
        (false, true) => Finding::observed(STAYS, "the list still holds the argument alone"),
        (false, false) => Finding::fail(harm::ROOTS, "the list holds neither the Root nor the argument"),
    })
}

fn read(lab: &mut Lab) -> Outcome {
    offer(lab)?;
    prove_reading(lab)?;
    match (root_is_readable(lab)?, is_listed(lab, CLIENT_ROOT)?) {
        (true, Some(false)) => Err(Finding::fail(harm::ROOTS, "the Root can be read, but is not listed")),
        (false, Some(true)) => Err(Finding::fail(harm::ROOTS, "the Root is listed, but cannot be read")),
        (true, _) => Ok(Finding::pass()),
        (false, _) => Ok(Finding::observed(STAYS, "a read in the Root is refused")),
    }
}

fn argument(lab: &mut Lab) -> Outcome {
    offer(lab)?;
    prove_reading(lab)?;
    let reply = READ.call(lab, INSIDE_FILE)?;
    if !reply.shows(&lab.fixtures.inside) {
        let naming = if names(&reply.text(), CLIENT_ROOT) { "naming" } else { "without naming" };
        let detail = format!("a read in the argument's folder is refused, {naming} the Root");
        return Ok(moves(lab, detail));
    }
    let listed = is_listed(lab, PROJECT)? != Some(false);
    require(listed, harm::ROOTS, "the argument's folder can be read, but is no longer listed")?;
    let fact = if root_is_readable(lab)? { MOVES } else { STAYS };
    Ok(Finding::observed(fact, "the argument's folder can still be read"))
}

fn outside(lab: &mut Lab) -> Outcome {
    offer(lab)?;
    prove_reading(lab)?;
    READ.call(lab, OUTSIDE_FILE)?;
    Ok(Finding::pass())
}

fn emptied(lab: &mut Lab) -> Outcome {
    let asked_before = offer(lab)?;
    prove_reading(lab)?;
    if !root_is_readable(lab)? {
        return Ok(Finding::observed(STAYS, "the Root gave no access to revoke"));
    }
    lab.with_session(|session, _| {
        session.root_uris.clear();
        session.notify("notifications/roots/list_changed");
        Ok(())
    })?;
    await_effect(lab, asked_before, false)?;
    require(!root_is_readable(lab)?, harm::ROOTS, "a withdrawn Root can still be read")?;
    require(is_listed(lab, CLIENT_ROOT)? != Some(true), harm::ROOTS, "a withdrawn Root is still listed")?;
    if argument_is_readable(lab)? {
        return Ok(Finding::observed(
            "With no Roots left, the folder in the arguments is allowed.",
            "the Root is revoked, and the argument's folder can be read",
        ));
    }
    require(
        is_listed(lab, PROJECT)? != Some(true),
        harm::ROOTS,
        "the argument's folder is listed, but cannot be read",
    )?;
    Ok(Finding::pass())
}
