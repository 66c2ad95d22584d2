//! Which of a tool's arguments a model meant, when it sends one from another tool or misspells it.

use super::schema::Field;

const NEAR_ENOUGH: f64 = 0.85;

/// Names from other programs, as [`folded`] spells them, and ours for the same thing. The first of ours that a tool has is meant.
const FOREIGN_NAMES: &[(&[&str], &[&str])] = &[
    (&["file", "filename", "filepath", "files", "dir", "directory", "folder", "root"], &["path", "paths"]),
    (&["glob", "globs", "-g", "filepattern", "includepatterns", "type", "filetype"], &["include", "pattern"]),
    (&["exclude", "ignore", "ignorepatterns"], &["excludePatterns"]),
    (&["query", "search", "name", "regexp", "-e"], &["pattern"]),
    (&["-a", "-b", "-c", "after", "before", "aftercontext", "beforecontext", "contextlines"], &["context"]),
    (&["-i", "caseinsensitive", "casesensitive"], &["ignoreCase"]),
    (&["-w", "word", "wordregexp"], &["wholeWord"]),
    (&["-f", "fixedstrings", "regex", "isregex", "useregex"], &["literal"]),
    (&["-l", "-o", "outputmode", "fileswithmatches", "onlymatching", "count"], &["output"]),
    (&["-u"], &["multiline"]),
    (&["-n"], &["lineNumbers"]),
    (&["hidden", "noignore"], &["includeIgnored", "gitignore"]),
    (&["offset", "start", "line", "fromline"], &["startLine", "cursor"]),
    (&["limit", "lines", "maxlines", "headlimit", "maxresults"], &["limit", "head"]),
    (&["maxdepth", "levels"], &["depth"]),
    (&["sort", "orderby"], &["sortBy"]),
    (&["oldstring", "oldstr"], &["oldText", "edits"]),
    (&["newstring", "newstr"], &["newText", "edits"]),
    (&["text", "contents", "filetext"], &["content"]),
    (&["from", "src"], &["source"]),
    (&["to", "dest", "target"], &["destination"]),
];

/// `given` must be short: comparing names takes time in the product of their lengths.
pub fn meant_by(given: &str, fields: &[Field]) -> Option<&'static str> {
    let given = folded(given);
    let ours = FOREIGN_NAMES.iter().filter(|(theirs, _)| theirs.contains(&given.as_str())).flat_map(|(_, ours)| *ours);
    let nearest = || {
        let scored = fields.iter().map(|field| (strsim::jaro_winkler(&given, &folded(field.name)), field.name));
        scored.filter(|(score, _)| *score > NEAR_ENOUGH).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
    };
    ours.copied().find(|name| fields.iter().any(|field| field.name == *name)).or_else(nearest)
}

/// In lower case and without separators. A one-letter flag keeps its dash.
fn folded(name: &str) -> String {
    let is_flag = name.len() == 2 && name.starts_with('-');
    name.chars().filter(|c| is_flag || !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect()
}
