//! `find_files`: files or folders by name, size and age, and duplicates.
//!
//! Files by name come straight from the walk. Every other order needs the whole walk before its
//! first line, so its rows are gathered as records that sort as bytes. Only as many as fit in a
//! fixed amount of memory are kept, from the cursor's place on; a page past those walks again.

mod chosen;
mod duplicates;
mod query;
mod row;
mod tops;

use std::{ops::ControlFlow, sync::Arc};

use batas_boundary::{Dir, printable_path};
pub use chosen::{ChosenFile, choose_files};
use jiff::Timestamp;
use query::Query;
use row::Row;
use serde::{Deserialize, Serialize};

use super::{
    cache::Order,
    content::open_content,
    counted,
    key::Key,
    listing::Listing,
    missed::other_directories,
    page::{Page, Sought, fingerprint_of_call},
    skipped::Skipped,
    walk::End,
};
use crate::{Context, Error, Reply, Result, details::details, schema::Declared};

/// For the sorted rows. It holds some hundreds of pages.
const MAX_ROW_BYTES: usize = 16 << 20;

#[derive(Debug, Default, Serialize, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct FindFilesArgs<'a> {
    // A cursor is tied to where the path leads, not to its spelling.
    #[argument(kind = PATH)]
    #[serde(skip_serializing)]
    pub path: &'a str,
    #[argument(kind = PATHS)]
    #[serde(skip_serializing)]
    pub paths: Vec<&'a str>,
    /// Glob such as *.{jpg,png} or src/**, in any case; ./* for the top level only
    pub pattern: &'a str,
    pub r#type: EntryType,
    /// Bytes
    pub min_size: Option<u64>,
    pub max_size: Option<u64>,
    /// 2h, 7d or a date
    pub modified_after: &'a str,
    pub modified_before: &'a str,
    /// Largest or newest first
    pub sort_by: SortBy,
    #[argument(kind = FROM_ONE)]
    pub limit: Option<u64>,
    /// Groups of equal content
    pub duplicates: bool,
    /// Pages, pixels, date taken
    pub details: bool,
    /// false: also .git and ignored files
    pub gitignore: Option<bool>,
    pub exclude_patterns: Vec<&'a str>,
    #[serde(skip_serializing)]
    pub cursor: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(rename_all = "lowercase")]
pub enum EntryType {
    #[default]
    File,
    Directory,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Declared)]
#[serde(rename_all = "lowercase")]
pub enum SortBy {
    #[default]
    Name,
    Size,
    Modified,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Totals {
    count: u64,
    bytes: u64,
    /// In duplicates other than the first of their group.
    repeated_bytes: u64,
}

impl Totals {
    fn add(&mut self, row: &Row) {
        (self.count, self.bytes) = (self.count.saturating_add(1), self.bytes.saturating_add(row.bytes));
        self.repeated_bytes = self.repeated_bytes.saturating_add(if row.starts_group { 0 } else { row.bytes });
    }
}

/// What a cursor carries.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    /// When the first page was asked for, so that `3d` means the same on each.
    began: i64,
    /// What `limit` counts: lines, or groups of duplicates.
    groups: u64,
    listed: Totals,
    /// Unknown if the first page could not get to the end in time.
    all: Option<Totals>,
}

pub fn find_files(cx: &Context, args: &FindFilesArgs) -> Result<Reply> {
    if args.duplicates && args.r#type == EntryType::Directory {
        return Err(Error::refused("`duplicates` compares files. To compare two folders, use diff_files."));
    }
    let tops = &tops::open(cx, args)?;
    let call = ("find_files", tops.iter().map(|top| printable_path(top.shown())).collect::<Vec<_>>(), args);
    let order = Order::Ranking(fingerprint_of_call(&call));
    let query = |began| Query::new(cx, tops, args, began);
    let seek = |sought: &Sought, tally: &Tally| seek(&query(tally.began)?, order, sought);
    let page = Page::<Tally>::open_carrying(cx, &call, args.cursor, seek)?;
    let mut tally = page.start.carried;
    if page.is_first {
        tally.began = Timestamp::now().as_second();
    }
    let query = query(tally.began)?;
    let mut report = Report { cx, tops, args, page, tally, skipped: Skipped::default(), is_at_limit: false };
    if query.is_in_walk_order() {
        report.stream(&query)?
    } else {
        report.rank(&query, order)?
    }
    Ok(report.finish(&query))
}

fn seek(query: &Query, order: Order, sought: &Sought) -> Result<Option<Key>> {
    if query.is_in_walk_order() {
        return query.walk.seek(sought);
    }
    let mut next = Some(sought.start.0.clone());
    while let Some(from) = next {
        let rows = sorted_rows(query, order, &from, &mut Skipped::default(), &mut None)?;
        let mut records = (rows.seek(&from)..rows.len()).map(|index| rows.get(index).0);
        if let Some(record) = records.find(|record| sought.is(record) || sought.is_behind(record)) {
            return Ok(sought.is(record).then(|| Key(record.to_vec())));
        }
        next = rows.rest.clone();
    }
    Ok(None)
}

/// The records from `from` on. It sets `all` if it has seen everything that matches.
fn sorted_rows(
    query: &Query,
    order: Order,
    from: &[u8],
    skipped: &mut Skipped,
    all: &mut Option<Totals>,
) -> Result<Arc<Listing>> {
    query.walk.cx.cache.listing(query.walk.top, order, from, || {
        let mut rows = Listing::starting_at(from);
        if query.args.duplicates {
            *all = duplicates::gather(query, from, &mut rows, skipped)?.or(*all);
        } else {
            // Dropping a quarter of this many still leaves all that `limit` lets through.
            let most = query.args.limit.map_or(u64::MAX, |limit| limit.saturating_mul(2).saturating_add(1024));
            *all = Some(query.each_row(skipped, |row| {
                rows.push(MAX_ROW_BYTES, |record| row.write(query.args.sort_by, 0, record));
                if rows.len() as u64 > most {
                    rows.drop_last_quarter();
                }
            })?);
        }
        rows.sort();
        Ok(rows)
    })
}

struct Report<'a> {
    cx: &'a Context<'a>,
    tops: &'a [Dir],
    args: &'a FindFilesArgs<'a>,
    page: Page<'a, Tally>,
    tally: Tally,
    skipped: Skipped,
    is_at_limit: bool,
}

impl Report<'_> {
    /// The first page goes on to the end of the walk, for the totals.
    fn stream(&mut self, query: &Query) -> Result<()> {
        let (start, mut skipped) = (self.page.start.key.clone(), Skipped::default());
        let (mut all, mut is_full) = (Totals::default(), false);
        let end = query.each_file(query.walk, &start, &mut skipped, |row| {
            all.add(&row);
            is_full = is_full || self.add(&row.key, &row).is_break();
            if is_full && !self.page.is_first { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        self.skipped.absorb(skipped);
        match end {
            End::Complete if self.page.is_first => self.tally.all = Some(all),
            End::OutOfTime(key) if !is_full => self.page.stop_at(key, self.tally),
            _ => {}
        }
        Ok(())
    }

    fn rank(&mut self, query: &Query, order: Order) -> Result<()> {
        let from = self.page.start.key.0.clone();
        let rows = sorted_rows(query, order, &from, &mut self.skipped, &mut self.tally.all)?;
        let mut records = (rows.seek(&from)..rows.len()).map(|index| rows.get(index).0);
        if records.try_for_each(|record| self.add(&Key(record.to_vec()), &Row::read(record))).is_continue()
            && let Some(rest) = &rows.rest
        {
            self.page.stop_at(Key(rest.clone()), self.tally);
        }
        if !self.page.has_next() {
            self.cx.cache.release_ranking(order);
        }
        Ok(())
    }

    fn add(&mut self, place: &Key, row: &Row) -> ControlFlow<()> {
        if row.starts_group && self.args.limit.is_some_and(|limit| self.tally.groups >= limit) {
            self.is_at_limit = true;
            return ControlFlow::Break(());
        }
        let has_details = self.args.details && self.args.r#type == EntryType::File;
        if has_details
            && (self.cx.control.check().is_err() || self.cx.control.is_past_deadline())
            && !self.page.is_empty()
        {
            self.page.stop_at(place.clone(), self.tally);
            return ControlFlow::Break(());
        }
        let gap = if self.args.duplicates && row.starts_group && self.tally.groups > 0 { "\n" } else { "" };
        let (top, key) = tops::split(self.tops, &row.key);
        let details = if has_details { self.details(top, &key) } else { String::new() };
        self.page.push(place, &format!("{gap}{}{details}", row.line(&key.path_under(top.shown()))), self.tally)?;
        self.tally.groups = self.tally.groups.saturating_add(row.starts_group.into());
        self.tally.listed.add(row);
        ControlFlow::Continue(())
    }

    fn details(&mut self, top: &Dir, key: &Key) -> String {
        match open_content(top, &key.path()) {
            Ok(Some(file)) => {
                let details: Vec<_> =
                    details(self.cx.parsing(), &file).iter().map(|(name, value)| format!("{name}: {value}")).collect();
                if details.is_empty() { String::new() } else { format!("\t{}", details.join("; ")) }
            }
            Ok(None) => String::new(),
            Err(reason) => {
                self.skipped.add(reason, key.clone());
                String::new()
            }
        }
    }

    fn finish(mut self, query: &Query) -> Reply {
        let (found_nothing, is_first) = (self.page.found_nothing(), self.page.is_first);
        let is_whole = !self.page.has_next() && !self.is_at_limit;
        let all = self.tally.all.or(is_whole.then_some(self.tally.listed));
        let is_news = is_first || self.page.start.carried.all.is_none();
        self.page.amend_next(|tally| tally.all = all);
        let nothing = if self.args.duplicates { "No duplicates found" } else { "No matches found" };
        let mut reply = if found_nothing { self.page.finish_with(nothing.to_owned()) } else { self.page.finish() };
        if let Some(Totals { count, bytes, repeated_bytes }) = all {
            reply = reply.field("count", count).field("bytes", bytes);
            if count > 1 && is_news {
                let what = if self.args.r#type == EntryType::File { "files" } else { "folders" };
                let repeated = if self.args.duplicates {
                    format!(", of which the extra copies are {repeated_bytes}")
                } else {
                    String::new()
                };
                reply = reply.notice(format!("In all: {count} {what}, {}{repeated}.", counted(bytes, "byte", "bytes")));
            }
        } else if self.is_at_limit {
            reply = reply.notice("The time ran out before all matches were counted.");
        }
        reply.notices.extend(query.ignored_match.doubt(&self.skipped));
        reply.notices.extend(other_directories(self.cx, self.args.path).filter(|_| self.args.paths.is_empty()));
        if found_nothing {
            reply.notices.extend(query.advice());
        }
        self.skipped.tell(reply, found_nothing)
    }
}
