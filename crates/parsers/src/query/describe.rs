//! The reply to a call with no statement: how each table was read, its columns, and its first rows.

use batas_documents::query::{Answer, Output};

use super::catalogue::{Catalogue, Entry};
use super::engine::{Engine, FILE_COLUMN, identifier};
use super::output;
use crate::failure::{Failure, Outcome};
use crate::table::{Column, ColumnKind};

const FIRST_ROWS: usize = 3;
const FIRST_ROWS_BYTES: usize = 1500;

pub(super) fn tables(engine: &mut Engine, catalogue: &mut Catalogue, output: Output) -> Outcome<Answer> {
    let title = |name: &str, qualified: &str| {
        let aliases = catalogue.aliases.iter().filter(|(_, table)| table == qualified);
        aliases.fold(identifier(name), |title, (alias, _)| format!("{title} or {}", identifier(alias)))
    };
    let (mut parts, is_only) = (Vec::new(), catalogue.entries.len() + catalogue.databases.len() == 1);
    for entry in &mut catalogue.entries {
        let qualified = format!("main.{}", identifier(&entry.name));
        let start = format!("Table {}: {}", title(&entry.name, &qualified), entry.origin);
        parts.push(match of_entry(engine, entry, &qualified) {
            Err(Failure::Refusal(sentence)) if !is_only => format!("{start}. {sentence}\n"),
            described => start + &described?,
        });
    }
    for (schema, file) in &catalogue.databases {
        for table in engine.tables_of(schema)? {
            let qualified = format!("{}.{}", identifier(schema), identifier(&table));
            let start = format!("Table {}: in {file}", title(&table, &qualified));
            let count = engine.run(&format!("SELECT count(*) FROM {qualified}"), |mut rows| {
                Ok(rows.next()?.map_or(Ok(0), |row| row.get::<_, i64>(0))?)
            });
            let columns = engine.columns_of(schema, &table);
            parts.push(match count.and_then(|count| body(engine, &qualified, count as usize, &columns, &[])) {
                Err(Failure::Refusal(sentence)) => format!("{start}. {sentence}\n"),
                described => start + &described?,
            });
        }
    }
    let Output::Page { skip, bytes } = output else { return Ok(Answer::default()) };
    let (mut text, mut next) = (String::new(), None);
    for (index, part) in (0..).zip(&parts).skip(skip as usize) {
        if !text.is_empty() && text.len() + 1 + part.len() > bytes {
            next = Some(index);
            break;
        }
        text.extend([if text.is_empty() { "" } else { "\n" }, part]);
    }
    let remarks = (text.len() > bytes)
        .then(|| "This description is cut short. `range` describes some of the columns.".to_owned());
    text.truncate(text.floor_char_boundary(bytes));
    Ok(Answer { bytes: text.into_bytes(), count: parts.len() as u64, next, remarks: remarks.into_iter().collect() })
}

fn of_entry(engine: &mut Engine, entry: &mut Entry, qualified: &str) -> Outcome<String> {
    let (table, mut remarks) = (entry.table.as_mut().map_err(|failure| failure.clone())?, Vec::new());
    let columns = table.survey(&(0..table.headings.len()).collect::<Vec<_>>(), &mut remarks)?;
    engine.fill(&entry.name, table, &columns, entry.has_file_column, FIRST_ROWS)?;
    remarks.splice(..0, columns.iter().filter_map(|column| column.ambiguity.clone()));
    let kind = |column: &Column| match column.kind {
        _ if column.ambiguity.is_some() => "ambiguous",
        ColumnKind::Number | ColumnKind::Truth => "number",
        ColumnKind::Date => "date",
        ColumnKind::Text => "text",
    };
    let typed = columns
        .iter()
        .map(|column| (column.name.as_str(), kind(column)))
        .chain(entry.has_file_column.then_some((FILE_COLUMN, "text")));
    let typed: Vec<_> = typed.map(|(name, kind)| (name.to_owned(), kind.to_owned())).collect();
    body(engine, qualified, table.row_count(), &typed, &remarks)
}

/// What follows a table's name and origin.
fn body(
    engine: &mut Engine,
    table: &str,
    rows: usize,
    columns: &[(String, String)],
    remarks: &[String],
) -> Outcome<String> {
    let headings: Vec<_> = columns.iter().map(|(name, _)| name.clone()).collect();
    let page = Output::Page { skip: 0, bytes: FIRST_ROWS_BYTES + output::line_of(&headings).len() };
    let sql = format!("SELECT * FROM {table} LIMIT {FIRST_ROWS}");
    let first = engine.run(&sql, |rows| output::write(rows, &headings, page, &mut Vec::new()))?;
    let columns: Vec<_> = columns.iter().map(|(name, kind)| format!("{} {kind}", identifier(name))).collect();
    let remarks: String = remarks.iter().map(|remark| format!("{remark}\n")).collect();
    let rows = if rows == 1 { "1 row".to_owned() } else { format!("{rows} rows") };
    Ok(format!(", {rows}\n{remarks}Columns: {}\n{}", columns.join(", "), String::from_utf8_lossy(&first.bytes)))
}
