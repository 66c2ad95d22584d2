//! The tables that a query can name, and loading what it reads of them.

use batas_documents::query::{Hints, Source};

use super::Loaded;
use super::engine::{Engine, FILE_COLUMN, identifier};
use super::sql::Sql;
use crate::failure::{Failure, Outcome, refuse};
use crate::table::{self, Cells, Column, Table};

const COLUMNS_NAMED: usize = 80;

/// What a sheet that goes by its own name is read with, where the caller's hints are about another.
static NO_HINTS: Hints =
    Hints { sheet: None, range: None, heading_row: None, separator: None, decimal: None, date_order: None };

pub(super) struct Entry<'a> {
    pub name: String,
    /// Such as `bank.csv`, or `sheet "May" of costs.xlsx`.
    pub origin: String,
    /// The error is that of a sheet that nobody asked for by name.
    pub table: Outcome<Table<'a>>,
    pub has_file_column: bool,
}

#[derive(Default)]
pub(super) struct Catalogue<'a> {
    pub entries: Vec<Entry<'a>>,
    /// Each schema's name, and its file's.
    pub databases: Vec<(String, String)>,
    /// A second name, and the table that it stands for.
    pub aliases: Vec<(String, String)>,
    /// The sheets that were not read, since the query does not name them.
    unread: Vec<String>,
}

impl<'a> Catalogue<'a> {
    pub fn open(
        engine: &mut Engine,
        sources: &'a [Source],
        files: &'a mut [Vec<Loaded>],
        sql: Option<&Sql>,
    ) -> Outcome<Self> {
        let mut catalogue = Self::default();
        for (source, files) in sources.iter().zip(files.iter_mut()) {
            if let [Loaded::Database(image)] = &mut files[..] {
                let file = &source.files[0].name;
                catalogue.add_database(engine, source, std::mem::take(image)).map_err(|failure| failure.about(file))?;
            }
        }
        for (source, files) in sources.iter().zip(&*files) {
            match &files[..] {
                [Loaded::Database(_)] => {}
                [Loaded::Workbook(bytes)] if !source.is_glob => {
                    let added = catalogue.add_workbook(source, bytes, sources, sql);
                    added.map_err(|failure| failure.about(&source.files[0].name))?;
                }
                files => catalogue.add_files(source, files)?,
            }
        }
        for Entry { name, table, has_file_column, .. } in &catalogue.entries {
            let Ok(table) = table else { continue };
            let headings = table.headings.iter().map(String::as_str).chain(has_file_column.then_some(FILE_COLUMN));
            engine.create(name, headings.map(|heading| (heading, "")))?;
        }
        for (alias, table) in &catalogue.aliases {
            engine.execute(&format!("CREATE TEMP VIEW {} AS SELECT * FROM {table}", identifier(alias)))?;
        }
        Ok(catalogue)
    }

    fn add_database(&mut self, engine: &mut Engine, source: &Source, image: Vec<u8>) -> Outcome<()> {
        engine.attach(&source.name, &image)?;
        let tables = engine.tables_of(&source.name)?;
        let named = |name: &str| tables.iter().find(|table| table.eq_ignore_ascii_case(name));
        let meant = match &source.hints.sheet {
            Some(name) => Some(named(name).ok_or_else(|| Failure::Refusal(format!("It has no table {name:?}.")))?),
            None => tables.first().filter(|_| named(&source.name).is_none()),
        };
        let alias =
            |table: &String| (source.name.clone(), format!("{}.{}", identifier(&source.name), identifier(table)));
        self.aliases.extend(meant.map(alias));
        self.databases.push((source.name.clone(), source.files[0].name.clone()));
        Ok(())
    }

    fn add_workbook(&mut self, source: &'a Source, bytes: &[u8], sources: &[Source], sql: Option<&Sql>) -> Outcome<()> {
        let (file, hints, sheets) = (&source.files[0].name, &source.hints, table::sheets(bytes)?);
        let is_wanted = |name: &str| sql.is_none_or(|sql| sql.mentions(name));
        let entry = |name: &str, sheet: &str, cells: Cells<'a>, hints| {
            let table = Table::open(vec![(format!("The sheet {sheet:?}"), cells)], hints);
            Entry { name: name.to_owned(), origin: format!("sheet {sheet:?} of {file}"), table, has_file_column: false }
        };
        let mut first = None;
        if is_wanted(&source.name) || hints.sheet.is_some() {
            let (sheet, cells) = table::read_sheet(bytes, hints)?;
            self.entries.push(entry(&source.name, &sheet, cells, hints));
            first = Some(sheet);
        }
        for sheet in sheets {
            let name = sheet.name.trim();
            let aliases = self.aliases.iter().map(|(alias, _)| alias);
            let mut taken =
                sources.iter().map(|it| &it.name).chain(self.entries.iter().map(|it| &it.name)).chain(aliases);
            if taken.any(|taken| taken.eq_ignore_ascii_case(name)) || name.to_lowercase().starts_with("sqlite_") {
                continue;
            }
            if first.as_ref() == Some(&sheet.name) {
                self.aliases.push((name.to_owned(), format!("main.{}", identifier(&source.name))));
            } else if is_wanted(name) {
                let hints = if hints.sheet.is_none() && (first.is_none() || hints.heading_row.is_none()) {
                    hints
                } else {
                    &NO_HINTS
                };
                let own_range = first.is_none() && hints.range.is_some();
                let chosen = Hints {
                    sheet: Some(sheet.name.clone()),
                    range: hints.range.clone().filter(|_| own_range),
                    ..Hints::default()
                };
                self.entries.push(entry(name, &sheet.name, table::read_sheet(bytes, &chosen)?.1, hints));
            } else {
                self.unread.push(name.to_owned());
            }
        }
        Ok(())
    }

    fn add_files(&mut self, source: &'a Source, files: &'a [Loaded]) -> Outcome<()> {
        let mut pieces = Vec::new();
        for (file, loaded) in source.files.iter().zip(files) {
            let cells = match loaded {
                Loaded::Text(text) => Cells::of_text(text.trim_start_matches('\u{feff}'), &source.hints),
                Loaded::Workbook(bytes) => table::read_sheet(bytes, &source.hints).map(|(_, cells)| cells),
                Loaded::Database(_) => {
                    refuse("It is a database, which a glob cannot join with others. Name each in `tables`.")
                }
            };
            pieces.push((file.name.clone(), cells.map_err(|failure| failure.about(&file.name))?));
        }
        let origin = if let [only] = &source.files[..] { only.name.clone() } else { format!("{} files", files.len()) };
        let table = Table::open(pieces, &source.hints)?;
        let has_file_column =
            source.is_glob && !table.headings.iter().any(|name| name.eq_ignore_ascii_case(FILE_COLUMN));
        self.entries.push(Entry { name: source.name.clone(), origin, table: Ok(table), has_file_column });
        Ok(())
    }

    /// Gives the result's headings, and the remarks on what was loaded.
    pub fn load_for(&mut self, engine: &mut Engine, sql: &Sql) -> Outcome<(Vec<String>, Vec<String>)> {
        let (headings, reads) = match engine.prepare(sql.text) {
            Ok(prepared) => prepared,
            Err(failure) => {
                let unopened = self
                    .entries
                    .iter()
                    .find_map(|entry| entry.table.as_ref().err().filter(|_| sql.mentions(&entry.name)));
                return Err(unopened.cloned().unwrap_or_else(|| with_columns(failure, &self.columns(engine))));
            }
        };
        // SQLite does not report the columns that such a join compares.
        let joins_by_name = sql.mentions("natural") || sql.mentions("using");
        let is_joined_on = |heading: &str| sql.mentions("natural") || (joins_by_name && sql.mentions(heading));
        let (mut remarks, mut loaded, is_only) =
            (Vec::new(), Vec::new(), self.entries.len() + self.databases.len() == 1);
        for entry in &mut self.entries {
            let Ok(table) = &mut entry.table else { continue };
            let is_read = |heading: &str| reads.iter().any(|(table, column)| *table == entry.name && column == heading);
            if !(reads.iter().any(|(table, _)| table.eq_ignore_ascii_case(&entry.name))
                || (joins_by_name && sql.mentions(&entry.name)))
            {
                continue;
            }
            let is_wanted = |index: &usize| is_read(&table.headings[*index]) || is_joined_on(&table.headings[*index]);
            let (wanted, mut own): (Vec<_>, _) = ((0..table.headings.len()).filter(is_wanted).collect(), Vec::new());
            let columns = table.survey(&wanted, &mut own)?;
            if let Some(ambiguity) = columns.iter().find_map(|column| column.ambiguity.as_ref()) {
                return refuse(format!("{}: {ambiguity}", entry.origin));
            }
            engine.fill(&entry.name, table, &columns, entry.has_file_column, usize::MAX)?;
            // SQLite makes an index by itself for every other kind of join, and here would compare each row with each.
            if sql.mentions("full") || sql.mentions("right") {
                let keys = columns.iter().filter(|column| sql.mentions(&column.name) || is_joined_on(&column.name));
                engine.index(&entry.name, keys.map(|column| column.name.as_str()))?;
            }
            remarks.extend(
                own.into_iter().map(|remark| if is_only { remark } else { format!("{}: {remark}", entry.name) }),
            );
            loaded.extend(columns);
        }
        check_arithmetic(sql, &loaded)?;
        Ok((headings, remarks))
    }

    /// A sentence on each table's columns.
    pub fn columns(&self, engine: &Engine) -> String {
        let sentence = |name: &str, columns: &[String]| {
            let named: Vec<_> = columns.iter().take(COLUMNS_NAMED).map(|column| identifier(column)).collect();
            format!(
                " {} has {}{}.",
                identifier(name),
                named.join(", "),
                if columns.len() > COLUMNS_NAMED { " and more" } else { "" }
            )
        };
        let mut text = String::new();
        for Entry { name, table, has_file_column, .. } in &self.entries {
            let file = has_file_column.then(|| FILE_COLUMN.to_owned());
            text.extend(
                table
                    .as_ref()
                    .map(|table| sentence(name, &table.headings.iter().cloned().chain(file).collect::<Vec<_>>())),
            );
        }
        for (schema, _) in &self.databases {
            for table in engine.tables_of(schema).unwrap_or_default() {
                text += &sentence(
                    &table,
                    &engine.columns_of(schema, &table).into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
                );
            }
        }
        let others: Vec<_> =
            self.aliases.iter().map(|(alias, _)| alias).chain(&self.unread).map(|name| identifier(name)).collect();
        text.extend((!others.is_empty()).then(|| format!(" Other tables: {}.", others.join(", "))));
        text
    }
}

pub(super) fn with_columns(failure: Failure, columns: &str) -> Failure {
    match failure {
        Failure::Refusal(sentence) if sentence.starts_with(super::engine::SQL_ERROR) => {
            Failure::Refusal(sentence + columns)
        }
        other => other,
    }
}

/// SQLite takes `12 kg` for 12 and a date for its year, and says nothing.
fn check_arithmetic(sql: &Sql, columns: &[Column]) -> Outcome<()> {
    for name in sql.operands() {
        let mut named = columns.iter().filter(|column| column.name.eq_ignore_ascii_case(name));
        if let Some(example) = named.clone().find_map(|column| column.not_a_number.as_ref())
            && named.all(|column| column.not_a_number.is_some())
        {
            return refuse(format!(
                "The column {name:?} holds no numbers but text, such as {example}, which arithmetic would take for 0 or for \
                 its first digits. Take the number out with replace or substr first, and use julianday for dates."
            ));
        }
    }
    Ok(())
}
