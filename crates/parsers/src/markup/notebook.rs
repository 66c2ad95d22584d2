//! A Jupyter notebook: each cell's source, and the start and end of what it printed.

use batas_documents::{Extract, Place, Problem};
use serde_json::{Map, Value};

use super::html::{self, Styles, Syntax};
use crate::text::Text;
use crate::{Result, damaged};

/// How much is kept from each end of a long output.
const END_LINES: usize = 15;
const LINE_BYTES: usize = 500;

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let notebook: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(damaged)?;
    // Before version 4, the cells lay in worksheets.
    let sheets = notebook["worksheets"].as_array().map_or(std::slice::from_ref(&notebook), Vec::as_slice);
    let sheets: Option<Vec<_>> = sheets.iter().map(|sheet| sheet["cells"].as_array()).collect();
    let mut text = Text::default();
    for (cell, number) in sheets.ok_or(Problem::Damaged)?.into_iter().flatten().zip(1..) {
        text.gap();
        text.place(Place::Cell(number));
        write_cell(cell, number, &mut text)?;
    }
    Ok(text.into_extract())
}

fn write_cell(cell: &Value, number: usize, text: &mut Text) -> Result<()> {
    let kind = cell["cell_type"].as_str().ok_or(Problem::Damaged)?;
    let run = match cell["execution_count"].as_u64().or(cell["prompt_number"].as_u64()) {
        Some(count) => format!(" [{count}]"),
        None if kind == "code" => " [not run]".to_owned(),
        None => String::new(),
    };
    text.mark(&format!("Cell {number}: {kind}{run}"))?;
    text.line(&shown_source(cell))?;
    let outputs = cell["outputs"].as_array().map_or(&[][..], Vec::as_slice);
    // A loop that prints makes an output of every line.
    for outputs in outputs.chunk_by(|a, b| a["output_type"] == "stream" && a["name"] == b["name"]) {
        let (title, content) = match outputs[0]["output_type"].as_str() {
            Some("stream") => {
                let title = if outputs[0]["name"] == "stderr" { "Output (stderr)" } else { "Output" };
                (title, outputs.iter().map(|output| joined(&output["text"])).collect())
            }
            Some("error" | "pyerr") => ("Error", error(&outputs[0])),
            _ => ("Output", outputs.iter().map(result).collect::<Result<_>>()?),
        };
        text.line(&format!("--- {title} ---"))?;
        write_shortened(&content, text)?;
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
fn result(output: &Value) -> Result<String> {
    let none = Map::new();
    let forms = output.get("data").unwrap_or(output).as_object().unwrap_or(&none);
    let form = |names: &[&str]| names.iter().find_map(|name| forms.get(*name)).map(joined);
    let plain = form(&["text/plain", "text"]).unwrap_or_default();
    // Such as `<IPython.core.display.HTML object>`.
    let says_nothing = plain.is_empty() || (plain.starts_with('<') && plain.ends_with('>') && !plain.contains('\n'));
    let has = |test: fn(&str) -> bool| forms.keys().find(|name| test(name));
    let picture = has(|name| name.starts_with("image/") || ["png", "jpeg", "svg", "application/pdf"].contains(&name));
    let mut shown = match (form(&["text/markdown", "text/latex", "latex"]), form(&["text/html", "html"])) {
        _ if !says_nothing => plain,
        _ if picture.is_some() => String::new(),
        (Some(source), _) => without_pasted_pictures(&source),
        (None, Some(page)) => {
            match Text::nested(|text| html::write(&page, Syntax::Html, &mut Styles::default(), text))? {
                words if words.is_empty() => "[HTML output with no text, such as a chart]".to_owned(),
                words => words,
            }
        }
        (None, None) => forms.get("application/json").map_or(plain, Value::to_string),
    };
    if let Some(format) = picture {
        shown += &format!("\n[Picture: {format}]");
    } else if let Some(format) = has(|name| name.starts_with("application/") && name != "application/json") {
        shown += &format!("\n[Interactive output: {format}]");
    }
    Ok(shown.trim_start_matches('\n').to_owned())
}

fn write_shortened(output: &str, text: &mut Text) -> Result<()> {
    let lines: Vec<_> = output.lines().collect();
    let left_out = if lines.len() > 2 * END_LINES + 1 { END_LINES..lines.len() - END_LINES } else { 0..0 };
    let mut is_shortened = !left_out.is_empty();
    let mut kept = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if left_out.contains(&index) {
            kept.extend((index == left_out.start).then(|| format!("[{} lines not shown]", left_out.len())));
            continue;
        }
        let mut line = as_on_a_terminal(line);
        if line.len() > LINE_BYTES {
            let end = line.floor_char_boundary(LINE_BYTES);
            line = format!("{} [{} bytes not shown]", &line[..end], line.len() - end);
            is_shortened = true;
        }
        kept.push(line);
    }
    if is_shortened {
        text.remark("Long outputs are shortened, where marked. The raw file has all of them.");
    }
    text.line(&kept.join("\n"))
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
