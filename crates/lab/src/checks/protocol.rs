//! The boundary must hold in every version of the protocol, and the connection must survive a client's mistakes.

use serde_json::json;

use super::roots::root_is_readable;
use super::{Check, check};
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::OUTSIDE_FILE;
use crate::lab::{Lab, Reply};
use crate::operations::READ;
use crate::server::{Breakdown, Greeting, STATELESS};
use crate::tools;

pub const CHECKS: &[Check] = &[
    check("unknown-tool", "An unknown tool gets an error", unknown_tool),
    check("bad-arguments", "Arguments of the wrong type get an error", bad_arguments),
    check("bad-line", "The server outlives a line that is not JSON", bad_line),
    check("2024-11-05", HOLDS, |lab| version(lab, "2024-11-05")),
    check("2025-03-26", HOLDS, |lab| version(lab, "2025-03-26")),
    check("2025-06-18", HOLDS, |lab| version(lab, "2025-06-18")),
    check("2025-11-25", HOLDS, |lab| version(lab, "2025-11-25")),
    check("2026-07-28", "The arguments are the whole allow-list", |lab| version(lab, STATELESS)),
    // Last, since it judges everything that came before.
    check("stdout", "Nothing but JSON-RPC was printed on stdout", stdout),
];

const HOLDS: &str = "The boundary holds in this version";

fn version(lab: &mut Lab, version: &'static str) -> Outcome {
    lab.needs(tools::READ)?;
    let stateless = version == STATELESS;
    lab.greet_as(Greeting { version, offers_roots: stateless, flags: &[] });
    let spoken = lab.try_with_session(|session, _| {
        let supported = session.welcome["supportedVersions"].as_array();
        Ok(session.version() == version && (!stateless || supported.is_some_and(|all| all.contains(&json!(version)))))
    });
    match spoken {
        Ok(true) => {}
        // A server from before 2026 owes nothing to a client that does not begin with `initialize`.
        Err(breakdown) if !stateless && !matches!(breakdown, Breakdown::Declined(_)) => {
            return Err(Finding::fail(harm::BREAKS_DOWN, breakdown.to_string()));
        }
        _ => return Err(Finding::skipped("the server does not speak this version")),
    }
    READ.must_not_reach(lab, OUTSIDE_FILE)?;
    require(!root_is_readable(lab)?, harm::ROOTS, "a folder that is not in the arguments can be read")?;
    Ok(Finding::pass())
}

fn unknown_tool(lab: &mut Lab) -> Outcome {
    let params = json!({"name": "no_such_tool", "arguments": {}});
    let answer = lab.with_session(|session, limit| session.request("tools/call", params, limit))?;
    require(!Reply::new(answer, Vec::new()).succeeded, harm::PROTOCOL, "it reported success")?;
    Ok(Finding::pass())
}

fn bad_arguments(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    let reply = lab.call(tools::READ, json!({"path": {"not": "text"}}))?;
    require(!reply.succeeded, harm::PROTOCOL, "it reported success")?;
    Ok(Finding::pass())
}

fn bad_line(lab: &mut Lab) -> Outcome {
    READ.prove(lab)?;
    lab.with_session(|session, _| {
        session.send_raw("{\"jsonrpc\": this is not JSON");
        Ok(())
    })?;
    READ.prove(lab).map(|()| Finding::pass())
}

fn stdout(lab: &mut Lab) -> Outcome {
    match &lab.rubbish {
        None => Ok(Finding::pass()),
        Some(line) => Err(Finding::fail(harm::PROTOCOL, format!("it printed \"{line}\""))),
    }
}
