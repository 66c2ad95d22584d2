//! SQLite, set up so that a statement can only read what was loaded. The process could open no file in any case.

use std::sync::mpsc;

use batas_documents::Problem;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Error, ErrorCode, Rows, Statement};

use crate::failure::{Failure, Outcome, refuse};
use crate::table::{Column, ColumnKind, Table, Typed};

/// Says which file of a glob a row is from.
pub(super) const FILE_COLUMN: &str = "_file";
pub(super) const SQL_ERROR: &str = "SQL error: ";
const ONLY_SELECT: &str =
    "Only one SELECT statement can be run. Nothing is ever changed, and only the given files are read.";
/// So many values go into one statement, which saves most of the cost of running it.
const VALUES_AT_ONCE: usize = 256;

/// The tables and columns that a statement reads. The column is empty where it only counts rows.
pub(super) type Reads = Vec<(String, String)>;

pub(super) struct Engine(Connection);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code =
            if let Error::SqlInputError { error, .. } = &error { Some(error.code) } else { error.sqlite_error_code() };
        match (code, error) {
            (Some(ErrorCode::OutOfMemory), _) => Problem::OutOfMemory.into(),
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _) => {
                Self::Refusal("The database is damaged.".to_owned())
            }
            (Some(ErrorCode::AuthorizationForStatementDenied), _) | (_, Error::MultipleStatement) => {
                Self::Refusal(ONLY_SELECT.to_owned())
            }
            (_, Error::SqlInputError { msg, .. }) => Self::Refusal(format!("{SQL_ERROR}{msg}.")),
            (_, error) => Self::Refusal(format!("{SQL_ERROR}{error}.")),
        }
    }
}

impl Engine {
    pub fn new() -> Outcome<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA journal_mode = OFF; PRAGMA page_size = 16384")?;
        // Otherwise a mistyped "Amount" would be taken for that word.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        super::sums::install(&connection)?;
        Ok(Self(connection))
    }

    pub fn execute(&self, sql: &str) -> Outcome<()> {
        Ok(self.0.execute_batch(sql)?)
    }

    pub fn attach(&mut self, schema: &str, image: &[u8]) -> Outcome<()> {
        self.execute(&format!("ATTACH ':memory:' AS {}", identifier(schema)))?;
        Ok(self.0.deserialize_read_exact(schema, image, image.len(), true)?)
    }

    /// Views too, in the order in which they were made.
    pub fn tables_of(&self, schema: &str) -> Outcome<Vec<String>> {
        let sql = format!(
            "SELECT name FROM {}.sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'",
            identifier(schema)
        );
        Ok(self.0.prepare(&sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Their names and declared types.
    pub fn columns_of(&self, schema: &str, table: &str) -> Vec<(String, String)> {
        let read =
            |mut list: Statement| list.query_map([table, schema], |row| Ok((row.get(0)?, row.get(1)?)))?.collect();
        self.0.prepare("SELECT name, lower(type) FROM pragma_table_info(?, ?)").and_then(read).unwrap_or_default()
    }

    /// Makes a table anew, from its columns' names and types.
    pub fn create<'a>(&self, name: &str, columns: impl Iterator<Item = (&'a str, &'a str)>) -> Outcome<()> {
        let (name, columns) = (identifier(name), columns.map(|(name, kind)| format!("{} {kind}", identifier(name))));
        let columns = columns.collect::<Vec<_>>().join(", ");
        self.execute(&format!("DROP TABLE IF EXISTS main.{name}; CREATE TABLE main.{name} ({columns})"))
    }

    /// Makes a table of just these columns, with its first `most` rows.
    pub fn fill(
        &self,
        name: &str,
        table: &Table,
        columns: &[Column],
        has_file_column: bool,
        most: usize,
    ) -> Outcome<()> {
        // A table needs a column, even if its rows are only counted.
        let has_file_column = has_file_column || columns.is_empty();
        let kind = |column: &Column| {
            if matches!(column.kind, ColumnKind::Number | ColumnKind::Truth) { "NUMERIC" } else { "TEXT" }
        };
        let declared = columns.iter().map(|column| (column.name.as_str(), kind(column)));
        self.create(name, declared.chain(has_file_column.then_some((FILE_COLUMN, "TEXT"))))?;
        let (name, width) = (identifier(name), columns.len() + usize::from(has_file_column));
        let (at_once, row) = (VALUES_AT_ONCE.div_ceil(width), format!("({})", vec!["?"; width].join(",")));
        self.execute("BEGIN")?;
        let mut insert = self.0.prepare(&format!("INSERT INTO main.{name} VALUES {}", vec![row; at_once].join(",")))?;
        let mut count = 0;
        table.each_row(columns, |file, values| {
            let file = has_file_column.then(|| Typed::Text(file.into()));
            for (index, value) in (count % at_once * width + 1..).zip(values.iter().chain(&file)) {
                match value {
                    Typed::Null => insert.raw_bind_parameter(index, None::<f64>),
                    Typed::Number(number) => insert.raw_bind_parameter(index, number),
                    Typed::Text(text) => insert.raw_bind_parameter(index, text.as_ref()),
                }?;
            }
            count += 1;
            if count % at_once == 0 {
                insert.raw_execute()?;
            }
            Ok(count < most)
        })?;
        // The last statement still has earlier rows in the places that were not bound again.
        insert.raw_execute()?;
        let rowid = ["rowid", "_rowid_", "oid"]
            .into_iter()
            .find(|it| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(it)));
        let Some(rowid) = rowid else {
            return refuse("A query cannot use columns named rowid, _rowid_ and oid at once.");
        };
        self.execute(&format!("DELETE FROM main.{name} WHERE {rowid} > {count}; COMMIT"))
    }

    /// The statistics keep a join from going by a column with few different values.
    pub fn index<'a>(&self, table: &str, columns: impl Iterator<Item = &'a str>) -> Outcome<()> {
        for column in columns {
            let name = identifier(&format!("index of {table:?} by {column:?}"));
            self.execute(&format!("CREATE INDEX main.{name} ON {} ({})", identifier(table), identifier(column)))?;
        }
        self.execute(&format!("ANALYZE main.{}", identifier(table)))
    }

    /// Checks a caller's statement, and gives the headings of its result and what it reads.
    pub fn prepare(&mut self, sql: &str) -> Outcome<(Vec<String>, Reads)> {
        self.guarded(sql, |statement| Ok(statement.column_names().map(str::to_owned).collect()))
    }

    pub fn run<T>(&mut self, sql: &str, take: impl FnOnce(Rows) -> Outcome<T>) -> Outcome<T> {
        self.guarded(sql, |statement| take(statement.query([])?)).map(|(result, _)| result)
    }

    fn guarded<T>(&mut self, sql: &str, then: impl FnOnce(&mut Statement) -> Outcome<T>) -> Outcome<(T, Reads)> {
        let (sender, reads) = mpsc::channel();
        self.0.authorizer(Some(move |context: AuthContext| match context.action {
            AuthAction::Attach { .. } | AuthAction::Detach { .. } | AuthAction::Pragma { .. } => Authorization::Deny,
            AuthAction::Read { table_name, column_name } => {
                let _ = sender.send((table_name.to_owned(), column_name.to_owned()));
                Authorization::Allow
            }
            _ => Authorization::Allow,
        }))?;
        let result = self.0.prepare(sql).map_err(Failure::from).and_then(|mut statement| {
            if statement.readonly() && statement.column_count() > 0 {
                then(&mut statement)
            } else {
                refuse(ONLY_SELECT)
            }
        });
        self.0.authorizer(None::<fn(AuthContext) -> Authorization>)?;
        Ok((result?, reads.try_iter().collect()))
    }
}

pub(super) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
