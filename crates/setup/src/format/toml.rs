use toml_edit::{Array, DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::{Launch, Merged, Server, remote_entry};
use crate::NAME;

const SECTION: &str = "mcp_servers";

pub(super) fn merge(text: &str, launch: &Launch) -> Result<Merged, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| invalid(text, &error))?;
    if !document.contains_key(SECTION) {
        append_entry(&mut document);
    }
    let servers = table(document.as_table_mut(), SECTION)?;
    let others = servers.iter().filter(|(name, _)| *name != NAME).map(|(name, entry)| server(name, entry)).collect();
    let replaced = servers.get(NAME).map(|entry| server(NAME, entry).words).unwrap_or_default();
    let entry = table(servers, NAME)?;
    if entry.contains_key("url") {
        return Err(remote_entry());
    }

    let is_current = entry.get("command").and_then(Item::as_str) == Some(&launch.command)
        && texts(entry.get("args")).as_ref() == Some(&launch.args);
    let text = if is_current {
        text.to_owned()
    } else {
        set(entry, "command", launch.command.as_str().into());
        set(entry, "args", Array::from_iter(&launch.args).into());
        with_line_ends_of(text, document.to_string())
    };
    Ok(Merged { text, replaced, others, unreadable: None })
}

pub(super) fn without_entry(text: &str) -> Result<Option<String>, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| invalid(text, &error))?;
    let servers = document.get_mut(SECTION).and_then(Item::as_table_like_mut);
    let servers = servers.filter(|servers| servers.get(NAME).is_some_and(|entry| entry.get("url").is_none()));
    let Some(entry) = servers.and_then(|servers| servers.remove(NAME)) else { return Ok(None) };
    // The comments above the entry may be the ones that ended the file before it was added.
    let above = entry.as_table().and_then(|entry| entry.decor().prefix()?.as_str()).unwrap_or_default();
    let comments = if above.contains('#') { format!("{}\n", above.trim_end()) } else { String::new() };
    Ok(Some(with_line_ends_of(text, document.to_string() + &comments)))
}

/// The error's own text quotes the line, which may hold a token or control characters.
fn invalid(text: &str, error: &TomlError) -> String {
    let start = error.span().map_or(0, |span| span.start);
    let line = 1 + text.bytes().take(start).filter(|&b| b == b'\n').count();
    format!("it is not valid TOML: {} on line {line}", error.message())
}

/// Adds an empty entry at the very end, below any comments that end the file.
fn append_entry(document: &mut DocumentMut) {
    let comments = document.trailing().as_str().unwrap_or_default().trim_end();
    let mut entry = Table::new();
    if !comments.is_empty() {
        entry.decor_mut().set_prefix(format!("{comments}\n\n"));
        document.set_trailing("");
    }
    let mut servers = Table::new();
    servers.set_implicit(true);
    servers.insert(NAME, entry.into());
    document.insert(SECTION, servers.into());
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        parent.insert(key, toml_edit::table());
    }
    let table = parent.get_mut(key).and_then(Item::as_table_like_mut);
    table.ok_or_else(|| format!("its {key:?} is not a table"))
}

fn set(entry: &mut dyn TableLike, key: &str, mut value: Value) {
    match entry.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(entry.insert(key, value.into())),
    }
}

fn texts(item: Option<&Item>) -> Option<Vec<String>> {
    let values = item?.as_array()?.iter();
    values.map(|v| v.as_str().map(str::to_owned)).collect()
}

fn server(name: &str, entry: &Item) -> Server {
    let command = entry.get("command").and_then(Item::as_str);
    let args = texts(entry.get("args")).unwrap_or_default();
    Server {
        name: name.to_owned(),
        project: None,
        words: command.map(str::to_owned).into_iter().chain(args).collect(),
        enabled: entry.get("enabled").and_then(Item::as_bool) != Some(false),
    }
}

/// `toml_edit` ends every line with a line feed alone.
fn with_line_ends_of(original: &str, edited: String) -> String {
    let first_line = original.split_inclusive('\n').next().unwrap_or_default();
    if first_line.ends_with("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }
}
