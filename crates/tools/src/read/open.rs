//! From a file to the text that is paged: its own bytes, or what the parser makes of them.

use std::{io, sync::Arc};

use batas_boundary::ReadFile;
use batas_documents::{Error as DocumentError, Extract, Kind, Part, Problem};

use super::{
    arguments::{TextArgs, View},
    binary, cannot_read,
    document::{document, overview},
    lines::{Layout, Source},
    name_of,
};
use crate::{
    Context, Form, Result,
    text::{HEAD_BYTES, TextFormat},
};

const TO_QUERY: &str = "query_table filters, totals and joins all its rows in one call.";

pub(super) struct Opened<'a> {
    pub source: Box<dyn Source + 'a>,
    pub layout: Layout,
    /// What was asked of a document, however many lines. A cursor holds only for the same.
    pub part: Option<Part>,
    /// The source stops short of the text's end, though not of the lines that were asked for.
    pub is_cut: bool,
    pub notices: Vec<String>,
    /// What the text leaves out, which is said once.
    pub remarks: Vec<String>,
    /// What else there is, for a first reply that does not hold it all.
    pub overview: Option<String>,
}

/// Nothing after the line `last_line` will be read.
pub(super) fn open<'a>(
    cx: &Context,
    mut file: &'a ReadFile,
    args: &TextArgs,
    last_line: Option<u64>,
) -> Result<Opened<'a>> {
    let head = file.bytes_at(0, HEAD_BYTES).map_err(|source| file.fault(source))?;
    let kind = Kind::of(&head, name_of(file));
    let mut notices = Vec::new();
    if file.is_decompressed() {
        notices.push("This text was decompressed.".to_owned());
    }
    let part = args.part(kind, &mut notices)?;
    let lines = last_line.and_then(|line| line.try_into().ok());
    let extract = |kind| document(cx.parsing(), file, kind, &Part { lines, ..part.clone() }, &|| false);
    if let Some(kind) = kind {
        let extract = extract(kind).map_err(|error| cannot_read(file, with_advice(&error, kind)))?;
        let change = match kind {
            Kind::Docx if part.shows_changes => "; edit_file matches its text without this view",
            Kind::Docx | Kind::Pptx => "; edit_file can change it",
            Kind::Xlsx => "; edit_sheet can change its cells",
            _ => "",
        };
        notices.push(format!("This text was extracted from the {}{change}.", kind.label()));
        return Ok(of_extract(extract, kind, part, notices));
    }
    let encoding = args.encoding.filter(|label| !label.is_empty());
    let extension = file.shown().extension().unwrap_or_default().to_ascii_lowercase();
    let mut overview = ["csv", "tsv", "jsonl"].iter().any(|table| extension == *table).then(|| TO_QUERY.to_owned());
    let page = || Kind::of_page(name_of(file)).filter(|_| args.view == Some(View::Text));
    if let Some(kind) = Kind::of_text(&head, name_of(file)).or_else(page) {
        // Whoever names an encoding means the file's own bytes.
        let is_wanted = args.view.map_or(cx.form == Form::Agent && encoding.is_none(), |view| view == View::Text);
        match is_wanted.then(|| extract(kind)) {
            Some(Ok(extract)) => {
                notices.push(format!(
                    "This is the {}'s text, not the file as it is; view: \"raw\" gives that.",
                    kind.label()
                ));
                return Ok(of_extract(extract, kind, part, notices));
            }
            // A broken file is the one that most needs to be seen.
            Some(Err(DocumentError::Unreadable { .. })) if args.view.is_none() => {
                notices.push(format!("This is the raw file, since it could not be read as a valid {}.", kind.label()));
            }
            Some(Err(error)) => {
                return Err(cannot_read(file, format!("{error} view: \"raw\" gives the file as it is.")));
            }
            None if args.view.is_none() => {
                overview = Some(format!("view: \"text\" gives the {} without its markup.", kind.label()));
            }
            None => {}
        }
    }
    let format = TextFormat::of(&head, encoding)?;
    if format.is_binary(&head) {
        return Err(cannot_read(file, binary::explain(&head, name_of(file))));
    }
    if head.len() == format.mark {
        notices.push("The file is empty.".to_owned());
    }
    let layout = Layout::of(format, &head, &mut file).map_err(|source| file.fault(source))?;
    let is_whole = head.len() < HEAD_BYTES;
    let source: Box<dyn Source> = if is_whole { Box::new(io::Cursor::new(head)) } else { Box::new(file) };
    Ok(Opened { source, layout, part: None, is_cut: false, notices, remarks: Vec::new(), overview })
}

fn of_extract<'a>(extract: Arc<Extract>, kind: Kind, part: Part, notices: Vec<String>) -> Opened<'a> {
    Opened {
        layout: Layout::UTF_8,
        part: Some(part),
        is_cut: extract.is_cut,
        notices,
        remarks: extract.remarks.clone(),
        overview: overview(kind, &extract.outline)
            .map(|it| if kind.has_sheets() { format!("{it} {TO_QUERY}") } else { it }),
        source: Box::new(io::Cursor::new(TextOf(extract))),
    }
}

struct TextOf(Arc<Extract>);

impl AsRef<[u8]> for TextOf {
    fn as_ref(&self) -> &[u8] {
        self.0.text.as_bytes()
    }
}

/// A document that is too much as a whole can still be read in parts.
fn with_advice(error: &DocumentError, kind: Kind) -> String {
    let DocumentError::Unreadable { problem, .. } = error else { return error.to_string() };
    let advice = match problem {
        Problem::Expands | Problem::TooSlow | Problem::OutOfMemory if kind.has_sheets() => {
            " Or read a part of it, with `head`, or `sheet` and `range`."
        }
        Problem::Expands | Problem::TooSlow | Problem::OutOfMemory if kind.has_pages() => {
            " Or read a part of it, with `pages`."
        }
        _ => "",
    };
    format!("{error}{advice}")
}
