//! One SQL query over tables, in a SQLite database that exists only in this process's memory.
//!
//! The statement is prepared twice. First the tables are empty and have only their headings, which shows what the query
//! reads. Then just those columns are surveyed and loaded. So a wide file costs little more than its used columns, and a
//! column that is ambiguous holds up only the queries that use it.

mod catalogue;
mod database;
mod describe;
mod engine;
mod output;
mod sql;
mod sums;

use batas_documents::query::{Answer, Output, Query, QueryReply, SourceFile, TableFormat};
use batas_documents::{Problem, limits::FILE_BYTES};
use encoding_rs::{Encoding, UTF_8};

use crate::channel::RemoteFile;
use crate::failure::{Failure, Outcome, refuse};
use crate::{Result, damaged};
use catalogue::Catalogue;
use engine::Engine;
use sql::Sql;

/// A source file in memory.
enum Loaded {
    Text(String),
    Workbook(Vec<u8>),
    Database(Vec<u8>),
}

/// `input` is the files, and from `query_at` on the query.
pub(super) fn reply(input: &RemoteFile, query_at: u64) -> Result<Vec<u8>> {
    let query =
        postcard::from_bytes(&input.range(query_at, input.size().saturating_sub(query_at))?).map_err(damaged)?;
    let reply: QueryReply = Failure::sorted(answer(input, &query))?;
    postcard::to_allocvec(&reply).map_err(damaged)
}

fn answer(input: &RemoteFile, query: &Query) -> Outcome<Answer> {
    let (mut engine, mut at, mut files) = (Engine::new()?, 0, Vec::new());
    for source in &query.sources {
        let mut load = |file: &SourceFile| load(input, &mut at, file).map_err(|failure| failure.about(&file.name));
        files.push(source.files.iter().map(&mut load).collect::<Outcome<Vec<_>>>()?);
    }
    let sql = query.sql.as_deref().map(Sql::new);
    let mut catalogue = Catalogue::open(&mut engine, &query.sources, &mut files, sql.as_ref())?;
    let Some(sql) = sql else { return describe::tables(&mut engine, &mut catalogue, query.output) };
    let (headings, mut remarks) = catalogue.load_for(&mut engine, &sql)?;
    let known = catalogue.columns(&engine);
    drop(catalogue);
    drop(files);
    let remark_bytes: usize = remarks.iter().map(|remark| remark.len() + 1).sum();
    let output = match query.output {
        // The remarks go into the same reply.
        Output::Page { skip: 0, bytes } => Output::Page { skip: 0, bytes: bytes - remark_bytes.min(bytes / 2) },
        other => other,
    };
    let answer = engine.run(&sql.with_true_division(), |rows| output::write(rows, &headings, output, &mut remarks));
    Ok(Answer { remarks, ..answer.map_err(|failure| catalogue::with_columns(failure, &known))? })
}

fn load(input: &RemoteFile, at: &mut u64, file: &SourceFile) -> Outcome<Loaded> {
    let mut take = |size: u64| input.range(std::mem::replace(at, *at + size), size);
    let bytes = take(file.size)?;
    Ok(match &file.format {
        TableFormat::Workbook => Loaded::Workbook(bytes),
        TableFormat::Database { log_size } => {
            Loaded::Database(database::with_log(bytes, &take(*log_size)?, FILE_BYTES)?)
        }
        TableFormat::Text { encoding } => {
            Loaded::Text(decoded(bytes, Encoding::for_label(encoding.as_bytes()).ok_or(Problem::Damaged)?)?)
        }
    })
}

/// A byte order mark stays, as U+FEFF.
fn decoded(bytes: Vec<u8>, encoding: &'static Encoding) -> Outcome<String> {
    if encoding != UTF_8 {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        return text.map_or_else(
            || refuse(format!("It is not valid {}. Pass another `encoding`.", encoding.name())),
            |it| Ok(it.into_owned()),
        );
    }
    String::from_utf8(bytes).or_else(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        refuse(format!(
            "It is not UTF-8, as line {line} shows. Pass `encoding`: windows-1252 is usual for Excel in Western Europe and \
             the Americas."
        ))
    })
}
