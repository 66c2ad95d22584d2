//! A Jupyter notebook: each cell's source, and the start and end of what it printed.

use batas_documents::model::{Block, Division, Inline, Look, Spans};
use batas_documents::render::{Renderer, text_of};
use batas_documents::{Extract, Problem};
use serde_json::{Map, Value};

use super::html::{self, Styles, Syntax};
use crate::{Result, damaged};

/// How much is kept from each end of a long output.
const END_LINES: usize = 15;
const LINE_BYTES: usize = 500;

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let notebook: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(damaged)?;
    // Before version 4, the cells lay in worksheets.
    let sheets = notebook["worksheets"].as_array().map_or(std::slice::from_ref(&notebook), Vec::as_slice);
    let sheets: Option<Vec<_>> = sheets.iter().map(|sheet| sheet["cells"].as_array()).collect();
    let mut text = Renderer::default();
    for (cell, number) in sheets.ok_or(Problem::Damaged)?.into_iter().flatten().zip(1..) {
        write_cell(cell, number, &mut text)?;
    }
    Ok(text.finish())
}

fn write_cell(cell: &Value, number: usize, text: &mut Renderer) -> Result<()> {
    let kind = cell["cell_type"].as_str().ok_or(Problem::Damaged)?;
    let run = cell["execution_count"].as_u64().or(cell["prompt_number"].as_u64());
    text.push(&Block::Division(Division::Cell { number, kind: kind.to_owned(), run }))?;
    text.push(&Block::of(&*shown_source(cell)))?;
    let outputs = cell["outputs"].as_array().map_or(&[][..], Vec::as_slice);
    // A loop that prints makes an output of every line.
    for outputs in outputs.chunk_by(|a, b| a["output_type"] == "stream" && a["name"] == b["name"]) {
        let (title, (content, mark)) = match outputs[0]["output_type"].as_str() {
            Some("stream") => {
                let title = if outputs[0]["name"] == "stderr" { "Output (stderr)" } else { "Output" };
                (title, (outputs.iter().map(|output| joined(&output["text"])).collect(), None))
            }
            Some("error" | "pyerr") => ("Error", (error(&outputs[0]), None)),
            _ => ("Output", result(&outputs[0])?),
        };
        text.push(&Block::Division(Division::Output { cell: number, title }))?;
        write_shortened(&content, text)?;
        text.extend(mark.as_slice())?;
    }
    Ok(())
}

pub(crate) fn shown_source(cell: &Value) -> String {
    let source = joined(cell.get("source").unwrap_or(&cell["input"]));
    if cell["cell_type"] == "markdown" { without_pasted_pictures(&source) } else { source }
}

/// Text is stored as one string, or as a list of lines.
pub(crate) fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn without_pasted_pictures(source: &str) -> String {
    let mut pieces = source.split(";base64,");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '='));
        kept.extend([";base64,", if rest.len() < piece.len() { "[not shown]" } else { "" }, rest]);
    }
    kept
}

fn error(output: &Value) -> String {
    let trace: Vec<_> = output["traceback"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if trace.is_empty() {
        format!("{}: {}", joined(&output["ename"]), joined(&output["evalue"]))
    } else {
        trace.join("\n")
    }
}

/// A result comes in several forms at once. The plain one is shown, and a richer one leaves a mark.
fn result(output: &Value) -> Result<(String, Option<Block>)> {
    let none = Map::new();
    let forms = output.get("data").unwrap_or(output).as_object().unwrap_or(&none);
    let form = |names: &[&str]| names.iter().find_map(|name| forms.get(*name)).map(joined);
    let plain = form(&["text/plain", "text"]).unwrap_or_default();
    // Such as `<IPython.core.display.HTML object>`.
    let says_nothing = plain.is_empty() || (plain.starts_with('<') && plain.ends_with('>') && !plain.contains('\n'));
    let has = |test: fn(&str) -> bool| forms.keys().find(|name| test(name));
    let picture = has(|name| name.starts_with("image/") || ["png", "jpeg", "svg", "application/pdf"].contains(&name));
    let mut mark = None;
    let shown = match (form(&["text/markdown", "text/latex", "latex"]), form(&["text/html", "html"])) {
        _ if !says_nothing => plain,
        _ if picture.is_some() => String::new(),
        (Some(source), _) => without_pasted_pictures(&source),
        (None, Some(page)) => {
            let words = text_of(&html::blocks(&page, Syntax::Html, &mut Styles::default()))?;
            mark = words.is_empty().then(|| Block::mark("HTML output with no text, such as a chart", ""));
            words
        }
        (None, None) => forms.get("application/json").map_or(plain, Value::to_string),
    };
    if let Some(format) = picture {
        mark = Some(Block::mark("Picture", format));
    } else if let Some(format) = has(|name| name.starts_with("application/") && name != "application/json") {
        mark = Some(Block::mark("Interactive output", format));
    }
    Ok((shown.trim_start_matches('\n').to_owned(), mark))
}

fn write_shortened(output: &str, text: &mut Renderer) -> Result<()> {
    let lines: Vec<_> = output.lines().collect();
    let left_out = if lines.len() > 2 * END_LINES + 1 { END_LINES..lines.len() - END_LINES } else { 0..0 };
    let mut is_shortened = !left_out.is_empty();
    let (mut kept, plain) = (Spans::default(), Look::default());
    for (index, line) in
        lines.iter().enumerate().filter(|(index, _)| !left_out.contains(index) || *index == left_out.start)
    {
        let line = as_on_a_terminal(line);
        let end = line.floor_char_boundary(LINE_BYTES);
        if left_out.contains(&index) {
            kept.add(Inline::mark(format!("{} lines not shown", left_out.len()), ""), plain);
        } else if end < line.len() {
            kept.push(&format!("{} ", &line[..end]), plain);
            kept.add(Inline::mark(format!("{} bytes not shown", line.len() - end), ""), plain);
            is_shortened = true;
        } else {
            kept.push(&line, plain);
        }
        kept.push("\n", plain);
    }
    if is_shortened {
        text.remark("Long outputs are shortened, where marked. The raw file has all of them.");
    }
    text.push(&Block::of(kept))
}

/// Without colours, and with only the last state of a progress bar.
fn as_on_a_terminal(line: &str) -> String {
    let last = line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default();
    let mut pieces = last.split("\u{1b}[");
    let first = pieces.next().into_iter();
    first
        .chain(pieces.map(|piece| piece.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)))
        .collect()
}
