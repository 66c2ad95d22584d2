//! Paths as models really send them: as a URI, in quotes, or with white space at an end.
//!
//! A `file:` URI has one meaning, so every tool takes it. Any other mistake could be a real name, and is one if that exists.
//! If not, a tool that reads takes the path that was meant, and says so. A tool that changes files refuses and names that
//! path, since a guess could replace or delete the wrong file. A path that ends in `/.` is taken as it is.

use std::{borrow::Cow, collections::HashMap, path::Path};

use batas_boundary::Policy;
use batas_call::{Error, Result, clip};
use batas_tools::Context;
use serde_json::Value;

use super::{Needs, Tool};
use crate::{
    mcp::{
        arguments::visit_paths,
        schema::{Field, Type},
    },
    uri,
};

const QUOTES: [(char, char); 6] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('<', '>')];
const HOME: [&str; 3] = ["$HOME/", "${HOME}/", "%USERPROFILE%/"];
const QUOTED_BYTES: usize = 200;

/// The arguments with each path as it was meant, and what to tell the caller.
pub fn mend<'a>(tool: &Tool, cx: &Context, arguments: &'a Value) -> Result<(Cow<'a, Value>, Option<String>)> {
    let (fields, mut paths) = ((tool.arguments)(), Vec::new());
    if let Some(given) = arguments.as_object().filter(|_| tool.needs != Needs::Notes) {
        visit_paths(&fields, given, &mut |path| paths.push(path.to_owned()));
    }
    let (mut mended, mut notice) = (HashMap::new(), None);
    let directories = cx.policy.shown_directories();
    for path in paths {
        cx.control.check()?;
        check_not_directory_name(cx.policy, &directories, &path)?;
        let mistake = mistake_in(cx.policy, &path);
        if let Some((meant, cause)) = &mistake {
            let meant = cx.policy.echo(meant);
            let meant = clip(&meant, QUOTED_BYTES);
            if !tool.only_reads() {
                return Err(Error::refused(format!(
                    "A path {cause}. Nothing was changed. Did you mean {meant}? If the name really is so, end the path with /."
                )));
            }
            notice.get_or_insert_with(|| format!("A path {cause}, and was taken as {meant}"));
        }
        let meant = mistake.as_ref().map_or(&path, |(meant, _)| meant);
        if let Some(meant) = path_of_uri(cx.policy, meant, tool)?.or(mistake.map(|(meant, _)| meant)) {
            mended.insert(path, meant);
        }
    }
    if mended.is_empty() {
        return Ok((Cow::Borrowed(arguments), None));
    }
    let mut arguments = arguments.clone();
    replace_in_fields(&fields, &mut arguments, &mended);
    Ok((Cow::Owned(arguments), notice))
}

/// Refuses `Downloads/a.txt` where the first allowed directory has no such folder, and another is called that.
fn check_not_directory_name(policy: &Policy, directories: &[String], path: &str) -> Result<()> {
    let (first, rest) = path.split_at(path.find(std::path::is_separator).unwrap_or(path.len()));
    let is_called_so =
        |directory: &&String| Path::new(directory).file_name().is_some_and(|name| name.eq_ignore_ascii_case(first));
    let Some(directory) = directories.iter().find(is_called_so) else { return Ok(()) };
    // A project often gets a folder of its own name.
    let place = |path: &str| policy.locate(path).ok().map(|location| location.path());
    if !is_missing(policy, first) || place(directory) == place(".") {
        return Ok(());
    }
    let (start, rest) = (&directories[0], clip(rest, QUOTED_BYTES));
    Err(Error::refused(format!(
        "A relative path starts in {start}, which has no {first}. Did you mean {directory}{rest}, in that allowed \
         directory? For a new {first} in {start}, start the path with ./"
    )))
}

/// `None` if the text is no URI.
fn path_of_uri(policy: &Policy, text: &str, tool: &Tool) -> Result<Option<String>> {
    let Some((scheme, rest)) = text.split_once(":/") else { return Ok(None) };
    let is_ours = scheme.eq_ignore_ascii_case("file") || (policy.hides_paths() && text.starts_with("batas:///"));
    if is_ours {
        let path = uri::resource_path(text, policy.hides_paths());
        return path.map(Some).map_err(|reason| Error::refused(format!("Invalid URI as a path: {reason}.")));
    }
    let is_scheme = scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_scheme && rest.starts_with('/') && is_missing(policy, &format!("{scheme}:")) {
        let (scheme, name) = (clip(scheme, 20), tool.name);
        return Err(Error::refused(format!(
            "Invalid path: {name} works on local files, not on {scheme}:// addresses."
        )));
    }
    Ok(None)
}

/// The path that was probably meant, and what is wrong with this one. Only a path that looks odd costs a look at the disk.
fn mistake_in(policy: &Policy, path: &str) -> Option<(String, &'static str)> {
    if path.ends_with("/.") {
        return None;
    }
    let trimmed = path.trim();
    let first = path.split('/').next().unwrap_or(path);
    let unquoted = QUOTES.iter().find_map(|(open, close)| trimmed.strip_prefix(*open)?.strip_suffix(*close));
    // The part that holds the mistake is what must not exist: a new file may go into a folder with an odd name.
    let (meant, cause, odd_part) = if let Some(inner) = unquoted {
        (inner.trim().to_owned(), "has quotes round it", path)
    } else if path.trim_end() != path {
        (trimmed.to_owned(), "ends in white space", path)
    } else if trimmed != path {
        (trimmed.to_owned(), "starts with white space", first)
    } else if let Some(rest) = HOME.iter().find_map(|home| path.strip_prefix(home)) {
        (format!("~/{rest}"), "starts with a shell's variable", first)
    } else if cfg!(unix) && path.contains("\\ ") {
        (path.replace("\\ ", " "), "has a shell's \\ before a space", through_last_backslash(path))
    } else if cfg!(unix) && path.split_once('\\').is_some_and(|(folder, _)| is_folder(policy, folder)) {
        (path.replace('\\', "/"), "has \\ in the place of /", through_last_backslash(path))
    } else {
        return None;
    };
    (!meant.is_empty() && is_missing(policy, odd_part)).then_some((meant, cause))
}

fn through_last_backslash(path: &str) -> &str {
    let last = path.rfind('\\').unwrap_or(0);
    path[last..].find('/').map_or(path, |slash| &path[..last + slash])
}

fn is_folder(policy: &Policy, path: &str) -> bool {
    !path.is_empty() && !path.ends_with('/') && policy.open_dir(path).is_ok()
}

/// A path that is denied is left for the tool to refuse.
fn is_missing(policy: &Policy, path: &str) -> bool {
    matches!(policy.describe(path), Err(batas_boundary::Error::NotFound(_)))
}

fn replace(kind: Type, value: &mut Value, mended: &HashMap<String, String>) {
    match (kind, value) {
        (Type::Path, Value::String(path)) => {
            if let Some(meant) = mended.get(path) {
                path.clone_from(meant);
            }
        }
        (Type::List(item), Value::Array(items)) => items.iter_mut().for_each(|value| replace(*item, value, mended)),
        (Type::Object(fields), values) => replace_in_fields(fields, values, mended),
        _ => {}
    }
}

fn replace_in_fields(fields: &[Field], values: &mut Value, mended: &HashMap<String, String>) {
    for field in fields {
        values.get_mut(field.name).into_iter().for_each(|value| replace(field.kind, value, mended));
    }
}
