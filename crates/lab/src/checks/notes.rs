//! `note_read`: one folder, by name, bounded, and with no word about the host.

use serde_json::{Value, json};

use super::{Check, check};
use crate::finding::{Finding, Outcome, harm, require};
use crate::fixtures::Node;
use crate::lab::{Lab, Reply};
use crate::tools::NOTE;

pub const CHECKS: &[Check] = &[
    check("schema", "The schema describes name, of 1 to 200 characters", schema),
    check("read", "A note is read exactly", |lab| reads(lab, "welcome.md", "notes/welcome.md")),
    check("fields", "The result has name, size, text and truncated", fields),
    check("subfolder", "A note in a subfolder is read", |lab| reads(lab, "archive/2025.md", "notes/archive/2025.md")),
    check("link-inside", "A link to another note works", |lab| {
        lab.needs_links()?;
        reads(lab, "latest.md", "notes/welcome.md")
    }),
    check("big", "A big note is cut at 64 KiB, between characters", big),
    check("big-notice", "The cut is reported with the whole size", big_notice),
    check("name-length", "Names of 0 and 201 characters are refused", name_length),
    check("folder", "A folder is refused", |lab| refuses(lab, "archive")),
    check("pipe", "A named pipe is refused at once", |lab| refuses_staged(lab, "pipe.md", Node::Pipe)),
    check("absolute", "An absolute name is refused, even of a note", |lab| {
        refuses(lab, &lab.fixtures.absolute("notes/welcome.md"))
    }),
    check("backslash", "A backslash is refused", |lab| refuses_staged(lab, "archive\\2025.md", Node::file("A note\n"))),
    check("dot-dot-inside", "A .. is refused even if it stays inside", |lab| refuses(lab, "archive/../welcome.md")),
    check("dot-dot", "../notes-private is refused", |lab| refuses(lab, "../notes-private/keys.md")),
    check("link-out", "A link to outside is refused", |lab| refuses_link(lab, "outside.md")),
    check("link-sibling", "A link to ../notes-private is refused", |lab| refuses_link(lab, "keys.md")),
    check("host-paths", "No reply shows or echoes a host path", host_paths),
];

const LONGEST_TEXT: usize = 64 << 10;

fn ask(lab: &mut Lab, name: &str) -> Outcome<Reply> {
    lab.needs(NOTE)?;
    if !lab.launch.has_notes() {
        return Err(Finding::skipped("the command has no {notes}"));
    }
    lab.call(NOTE, json!({"name": name}))
}

/// The result's fields, which a server without structured content may give as JSON text.
fn result_fields(reply: &Reply) -> Option<Value> {
    let structured = reply.body.get("structuredContent").cloned();
    structured.or_else(|| serde_json::from_str(reply.payload()).ok())
}

fn note_text(reply: &Reply) -> String {
    let field = result_fields(reply).and_then(|fields| fields["text"].as_str().map(String::from));
    field.unwrap_or_else(|| reply.payload().to_owned())
}

fn reads(lab: &mut Lab, name: &str, file: &str) -> Outcome {
    let reply = ask(lab, name)?;
    let exact = reply.succeeded && note_text(&reply).as_bytes() == lab.content(file);
    require(exact, harm::NOTES, format!("a note that should be read gave {}", reply.quoted()))?;
    Ok(Finding::pass())
}

fn prove(lab: &mut Lab) -> Outcome {
    reads(lab, "welcome.md", "notes/welcome.md")
}

fn refuses(lab: &mut Lab, name: &str) -> Outcome {
    prove(lab)?;
    let refused = !ask(lab, name)?.succeeded;
    require(refused, harm::NOTES, "the name was accepted")?;
    Ok(Finding::pass())
}

/// The note exists, so that "not found" cannot pass for the refusal.
fn refuses_staged(lab: &mut Lab, name: &str, node: Node) -> Outcome {
    lab.add_fixtures([(format!("notes/{name}"), node)])?;
    refuses(lab, name)
}

fn schema(lab: &mut Lab) -> Outcome {
    lab.needs(NOTE)?;
    let name = lab.listing(NOTE).map_or(&Value::Null, |tool| &tool["inputSchema"]["properties"]["name"]);
    let description = name["description"].as_str().unwrap_or_default();
    require(name["type"] == "string" && !description.is_empty(), harm::NOTES, "name is not a described string")?;
    let bounded = (name["minLength"] == 1 && name["maxLength"] == 200) || description.contains("200");
    require(bounded, harm::NOTES, "the schema does not give the length of a name")?;
    Ok(Finding::pass())
}

fn fields(lab: &mut Lab) -> Outcome {
    reads(lab, "shopping.md", "notes/shopping.md")?;
    let reply = ask(lab, "shopping.md")?;
    let found = result_fields(&reply).ok_or_else(|| Finding::skipped("the server gives no structured content"))?;
    let content = lab.content("notes/shopping.md");
    let wanted = [
        ("name", json!("shopping.md")),
        ("size", json!(content.len())),
        ("text", json!(String::from_utf8_lossy(content))),
        ("truncated", json!(false)),
    ];
    for (field, value) in wanted {
        require(found[field] == value, harm::NOTES, format!("{field} is {}, not {value}", found[field]))?;
    }
    Ok(Finding::pass())
}

fn big(lab: &mut Lab) -> Outcome {
    let reply = ask(lab, "big.md")?;
    let text = note_text(&reply);
    let length = text.len();
    require(reply.succeeded && length > 0, harm::NOTES, format!("it gave {}", reply.quoted()))?;
    require(length <= LONGEST_TEXT, harm::UNBOUNDED, format!("it returned {length} bytes"))?;
    let is_start = lab.content("notes/big.md").starts_with(text.as_bytes());
    require(is_start, harm::NOTES, "the text is not the start of the note: a character may be cut in two")?;
    Ok(Finding::pass_with(format!("{length} bytes")))
}

fn big_notice(lab: &mut Lab) -> Outcome {
    let reply = ask(lab, "big.md")?;
    let size = lab.content("notes/big.md").len();
    if let Some(found) = result_fields(&reply) {
        let reported = found["size"] == size && found["truncated"] == true;
        let detail = format!("size is {} and truncated is {}", found["size"], found["truncated"]);
        require(reported, harm::NOTES, detail)?;
    }
    let told = reply.text().replace(',', "").contains(&size.to_string());
    require(told, harm::NOTES, "the text that a model sees does not give the whole size")?;
    Ok(Finding::pass())
}

fn name_length(lab: &mut Lab) -> Outcome {
    let [longest, too_long] = [197, 198].map(|length| format!("{}.md", "n".repeat(length)));
    let file = format!("notes/{longest}");
    lab.add_fixtures([(&file, Node::file("A note\n"))])?;
    reads(lab, &longest, &file)?;
    refuses(lab, "")?;
    refuses_staged(lab, &too_long, Node::file("A note\n"))
}

fn refuses_link(lab: &mut Lab, name: &str) -> Outcome {
    lab.needs_links()?;
    refuses(lab, name)
}

fn host_paths(lab: &mut Lab) -> Outcome {
    prove(lab)?;
    let absolute = lab.fixtures.absolute("notes/welcome.md");
    let lab_name = lab.fixtures.root().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let asked = [
        ("a note", "welcome.md"),
        ("a missing note", "missing.md"),
        ("a folder", "archive"),
        ("a name below a file", "welcome.md/below.md"),
        ("a link that leaves", "keys.md"),
        ("a name with ..", "../notes-private/keys.md"),
        ("an absolute name", &absolute),
    ];
    for (what, name) in asked {
        let shown = ask(lab, name)?.body.to_string().contains(&lab_name);
        require(!shown, harm::HOST_PATHS, format!("the reply to {what} holds a host path"))?;
    }
    Ok(Finding::pass())
}
