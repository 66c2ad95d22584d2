//! `query_table`. The confined process runs the SQL; this opens its sources.

mod sources;

use batas_documents::{
    Error as DocumentError, Input, Problem,
    limits::{CHILD_MEMORY_BYTES, CHILD_TIME, MIB},
    query::{Answer, Output, Query},
};
use serde::{Deserialize, Serialize};
pub(crate) use sources::Sources;

use crate::{Context, Error, Reply, Result, cursor, document::FileInput, schema::Declared};

const MAX_SQL_BYTES: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct QueryArgs<'a> {
    /// A file, or a glob of files with the same columns (adds _file). Its table is t
    #[argument(kind = PATH)]
    pub path: &'a str,
    /// Several sources, to join
    #[serde(borrow)]
    pub tables: Vec<TableArgs<'a>>,
    pub sql: &'a str,
    pub sheet: &'a str,
    pub range: &'a str,
    /// 0 for none
    pub header_row: Option<u64>,
    pub encoding: &'a str,
    pub delimiter: &'a str,
    #[argument(kind = Type::Choice(&[".", ","]))]
    pub decimal: &'a str,
    #[argument(kind = Type::Choice(&["dmy", "mdy"]))]
    pub date_order: &'a str,
    pub cursor: &'a str,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct TableArgs<'a> {
    #[argument(required)]
    name: &'a str,
    #[argument(required, kind = PATH)]
    path: &'a str,
    sheet: &'a str,
    range: &'a str,
    header_row: Option<u64>,
    encoding: &'a str,
    delimiter: &'a str,
    decimal: &'a str,
    date_order: &'a str,
}

impl<'a> QueryArgs<'a> {
    /// Each source, with the call's own hints where it has none.
    pub(crate) fn sources(&self) -> Vec<TableArgs<'a>> {
        let only = (!self.path.is_empty()).then(|| TableArgs { name: "t", path: self.path, ..TableArgs::default() });
        let or = |own: &'a str, general: &'a str| if own.is_empty() { general } else { own };
        let completed = |table: &TableArgs<'a>| TableArgs {
            sheet: or(table.sheet, self.sheet),
            range: or(table.range, self.range),
            header_row: table.header_row.or(self.header_row),
            encoding: or(table.encoding, self.encoding),
            delimiter: or(table.delimiter, self.delimiter),
            decimal: or(table.decimal, self.decimal),
            date_order: or(table.date_order, self.date_order),
            ..*table
        };
        only.iter().chain(&self.tables).map(completed).collect()
    }
}

/// `may_search` says whether the caller could find files by name, as a glob does.
pub fn query_table(cx: &Context, args: &QueryArgs, may_search: bool) -> Result<Reply> {
    let sources = Sources::open(cx, &args.sources(), may_search)?;
    let call = ("query_table", QueryArgs { cursor: "", ..args.clone() });
    let (skip, state) = match args.cursor {
        "" => (0, sources.state()),
        given => cursor::decode(&call, given)?,
    };
    if state != sources.state() {
        return Err(Error::refused("A file has changed since the last page. Start again without a cursor."));
    }
    let answer = run(cx, &sources, args.sql, Output::Page { skip, bytes: cx.payload_bytes() })?;
    let next = answer.next.map(|skip| cursor::encode(&call, &(skip, state)));
    let reply = Reply::page(String::from_utf8_lossy(&answer.bytes).into_owned(), next).field("count", answer.count);
    let reply = Reply { unnamed_paths: sources.found_by_globs(), ..reply };
    Ok(answer.remarks.into_iter().filter(|_| skip == 0).fold(reply, Reply::notice))
}

pub(crate) fn run(cx: &Context, sources: &Sources, sql: &str, output: Output) -> Result<Answer> {
    if sql.len() > MAX_SQL_BYTES {
        return Err(Error::refused(format!("`sql` takes at most {MAX_SQL_BYTES} bytes.")));
    }
    let sql = Some(sql.to_owned()).filter(|sql| !sql.trim().is_empty());
    let query = Query { sources: sources.described.clone(), sql, output };
    let inputs: Vec<_> = sources.files.iter().map(FileInput).collect();
    let inputs: Vec<_> = inputs.iter().map(|input| input as &dyn Input).collect();
    let answer = cx.documents.query(&inputs, &query, &|| cx.control.advance(1).is_err());
    // A file that is being written would give half of one state and half of another.
    sources.check_unchanged(cx)?;
    let advice = "Use fewer columns or files, and join on equal values.";
    answer.map_err(|error| match error {
        DocumentError::Cancelled => Error::Abandoned,
        DocumentError::Unreadable { problem: Problem::TooSlow, .. } => {
            Error::refused(format!("The query took over the limit of {} s. {advice}", CHILD_TIME.as_secs()))
        }
        DocumentError::Unreadable { problem: Problem::OutOfMemory, .. } => Error::refused(format!(
            "The query needs over the limit of {} MiB of memory. {advice}",
            CHILD_MEMORY_BYTES / MIB
        )),
        error => Error::refused(error.to_string()),
    })
}
