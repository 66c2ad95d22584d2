//! Tables that show only in how their text lines up.
//!
//! A run of rows with several phrases each is a candidate. Its columns are built up from the
//! narrowest phrases, so that a heading over two columns does not melt them into one.

use hayro_interpret::kurbo::Rect;

use super::glyphs::Glyph;
use super::pieces::{Content, NUMBER_GAP, Phrase, Pieces, Row, runs_on, share};
use super::shapes::Bands;
use super::spell::{WORD_GAP, is_currency};
use super::table::{self, Entry, Line, Table};

// Distances between baselines, in font sizes.
const CLOSE_ROWS: f64 = 2.1;
const FARTHEST_ROWS: f64 = 5.0;
/// How many lines of a wrapped cell, or headings within the table, may part two full rows.
const MOST_SINGLES: usize = 8;
/// More is a scatter of labels, and no table.
const MOST_COLUMNS: usize = 100;

pub(super) fn tables(pieces: &Pieces, rows: &[Row], rules: &Bands<Rect>) -> Vec<Table> {
    let mut tables = Vec::new();
    let (mut from, mut taken) = (0, 0);
    while from < rows.len() {
        let count = if is_shared(&rows[from]) { candidate(&rows[from..]) } else { 1 };
        if count > 1 {
            let above = (taken..from)
                .rev()
                .take(2)
                .take_while(|index| is_over_columns(&rows[*index], &rows[index + 1], &rows[from]));
            tables.extend(read(pieces, &rows[from - above.count()..from + count], rules));
            taken = from + count;
        }
        from += count;
    }
    tables
}

/// Whether a row has several things on it, and is not just an item of a list.
fn is_shared(row: &Row) -> bool {
    match row.phrases.as_slice() {
        [bullet, item] => !bullet.content.is_bullet() || item.content.is_value(),
        phrases => phrases.len() > 2 && !is_stretched(row),
    }
}

/// A justified line in a narrow column has wide gaps too, but all of one width.
fn is_stretched(row: &Row) -> bool {
    let mut gaps = row.phrases.windows(2).map(|pair| (pair[1].rect.x0 - pair[0].rect.x1) / row.size);
    let first = gaps.next().unwrap_or_default();
    first < 4.0
        && gaps.all(|gap| (gap - first).abs() < 0.3)
        && share(&row.phrases, |phrase| phrase.content.first.is_lowercase() && phrase.content.letters > 1) >= 0.5
}

/// Whether `row` starts one of the headings in `first`, or is a heading over several of them.
fn is_over_columns(row: &Row, next: &Row, first: &Row) -> bool {
    let ([phrase], [stub, .., end]) = (row.phrases.as_slice(), first.phrases.as_slice()) else { return false };
    let is_within = phrase.rect.x0 > stub.rect.x1 && phrase.rect.x1 < end.rect.x1 + row.size;
    let is_small = phrase.content.words <= 4 && row.size < 1.1 * first.size;
    is_within && is_small && next.baseline - row.baseline < 1.7 * row.size && !end.content.is_mark
}

fn overlap(a: &Phrase, b: &Phrase) -> bool {
    a.rect.x0 < b.rect.x1 && b.rect.x0 < a.rect.x1
}

fn line_up(a: &Phrase, b: &Phrase) -> bool {
    let near = |a: f64, b: f64, size: f64| (a - b).abs() < 0.3 * size;
    near(a.rect.x0, b.rect.x0, a.size)
        || near(a.rect.x1, b.rect.x1, a.size)
        || near(a.rect.center().x, b.rect.center().x, a.size)
}

/// How many of the first rows may be one table.
fn candidate(rows: &[Row]) -> usize {
    let (mut last, mut wide) = (0, 0);
    for (index, row) in rows.iter().enumerate().skip(1) {
        let step = (row.baseline - rows[index - 1].baseline) / row.size;
        if step > FARTHEST_ROWS || index - last > MOST_SINGLES + 1 || wide > 2 {
            break;
        }
        if !is_shared(row) {
            let bridges =
                |phrase: &Phrase| rows[last].phrases.iter().filter(|above| overlap(phrase, above)).count() > 1;
            wide += usize::from(row.phrases.iter().any(bridges));
            continue;
        }
        let above = || rows[..=last].iter().rev().filter(|row| is_shared(row)).take(6).flat_map(|row| &row.phrases);
        let lined_up = share(&row.phrases, |phrase| above().any(|above| line_up(phrase, above)));
        let stacked = share(&row.phrases, |phrase| above().any(|above| overlap(phrase, above)));
        // Headings may be parted from their figures by a unit and the titles of sections.
        let values = || row.phrases.iter().filter(|phrase| phrase.content.is_value());
        let heads = |value: &Phrase| rows[last].phrases.iter().filter(|above| overlap(value, above)).count() == 1;
        let is_only_heading =
            last < 4 && rows[..=last].iter().all(|above| above.phrases.iter().all(|it| it.content.is_heading()));
        let belongs = match () {
            () if is_only_heading && values().count() >= 2 && values().all(heads) => true,
            () if wide > 0 => {
                lined_up > if last == 0 { 0.7 } else { 0.99 }
                    && row.phrases.iter().any(|phrase| phrase.content.is_value())
            }
            () if step < CLOSE_ROWS && (index == last + 1 || (index == last + 2 && last < 3)) => true,
            () => lined_up > 0.5 || (stacked > 0.7 && last < 6 && row.phrases.len() > 2),
        };
        if !belongs {
            break;
        }
        (last, wide) = (index, 0);
    }
    // The last row's cells may wrap too.
    let wraps = |pair: &&[Row]| {
        let [phrase] = pair[1].phrases.as_slice() else { return false };
        let mut above = rows[last].phrases.iter().enumerate().filter(|(_, above)| overlap(phrase, above));
        let is_tight = pair[1].baseline - pair[0].baseline < 1.4 * pair[1].size;
        let is_halfway = pair[1].baseline - pair[0].baseline < 0.8 * pair[1].size;
        let is_in_row = phrase.order.0 < rows[last].phrases[rows[last].phrases.len() - 1].order.0;
        is_tight
            && above.next().is_some_and(|(column, _)| column > 0 || is_in_row || is_halfway)
            && above.next().is_none()
    };
    last + 1 + rows[last..].windows(2).take(MOST_SINGLES).take_while(wraps).count()
}

struct Column<'a> {
    from: f64,
    to: f64,
    /// The phrases that stand in this column alone, each with its row.
    members: Vec<(usize, &'a Phrase)>,
}

impl Column<'_> {
    fn share(&self, test: impl Fn(&Content) -> bool) -> f64 {
        share(&self.members, |(_, phrase)| test(&phrase.content))
    }

    fn has_values(&self) -> bool {
        self.share(Content::is_value) >= 0.5
    }

    /// How many of its phrases line up with one of the next few.
    fn lined_up(&self) -> usize {
        let near = |index: usize| {
            (index.saturating_sub(3)..self.members.len().min(index + 4)).filter(move |other| *other != index)
        };
        let lines_up = |a: &Phrase, b: &Phrase| line_up(a, b) || (a.content.is_value() && b.content.is_value());
        (0..self.members.len())
            .filter(|index| near(*index).any(|other| lines_up(self.members[*index].1, self.members[other].1)))
            .count()
    }
}

/// The columns that the stretch from `from` to `to` reaches into.
fn reached(columns: &[Column], from: f64, to: f64) -> std::ops::Range<usize> {
    let first = columns.partition_point(|column| column.to <= from);
    first..columns.partition_point(|column| column.from < to).max(first)
}

fn columns(rows: &[Row]) -> Option<Vec<Column<'_>>> {
    let shared = rows.iter().enumerate().filter(|(_, row)| is_shared(row));
    let mut phrases: Vec<_> =
        shared.flat_map(|(index, row)| row.phrases.iter().map(move |phrase| (index, phrase))).collect();
    phrases.sort_by(|a, b| a.1.rect.width().total_cmp(&b.1.rect.width()));
    let mut columns: Vec<Column> = Vec::new();
    let mut bridges = Vec::new();
    for (row, phrase) in phrases {
        let (from, to) = (phrase.rect.x0, phrase.rect.x1);
        let reached = reached(&columns, from, to);
        match &mut columns[reached.clone()] {
            [] => columns.insert(reached.start, Column { from, to, members: vec![(row, phrase)] }),
            [column] => {
                (column.from, column.to) = (column.from.min(from), column.to.max(to));
                column.members.push((row, phrase));
            }
            _ => bridges.push((row, phrase)),
        }
        if columns.len() > MOST_COLUMNS {
            return None;
        }
    }
    columns.iter_mut().for_each(|column| column.members.sort_by_key(|(row, _)| *row));
    while let Some(index) = (1..columns.len()).find(|index| are_one(&columns, *index, &bridges, rows)) {
        let right = columns.remove(index);
        columns[index - 1].to = right.to;
        columns[index - 1].members.extend(right.members);
        let is_inside =
            |(_, phrase): &mut (usize, &Phrase)| reached(&columns, phrase.rect.x0, phrase.rect.x1).len() == 1;
        let inside: Vec<_> = bridges.extract_if(.., is_inside).collect();
        let column = &mut columns[index - 1];
        for (row, phrase) in inside {
            (column.from, column.to) = (column.from.min(phrase.rect.x0), column.to.max(phrase.rect.x1));
            column.members.push((row, phrase));
        }
        column.members.sort_by_key(|(row, _)| *row);
    }
    Some(columns)
}

/// Whether the column at `index` and the one before it are parts of one.
fn are_one(columns: &[Column], index: usize, bridges: &[(usize, &Phrase)], rows: &[Row]) -> bool {
    let (left, right) = (&columns[index - 1], &columns[index]);
    let is_in = |column: &Column, row: usize| column.members.binary_search_by_key(&row, |(row, _)| *row).is_ok();
    let together = left.members.iter().filter(|(row, _)| is_in(right, *row)).count();
    let bridged = bridges.iter().filter(|(_, phrase)| phrase.rect.x0 < left.to && phrase.rect.x1 > right.from).count();
    let are_figures = [left, right].iter().all(|column| column.members.len() > 1 && column.has_values());
    // A heading at the left of its column need not be above figures at the right.
    let first_value = || rows.iter().position(|row| row.phrases.iter().skip(1).any(|phrase| phrase.content.is_value()));
    let is_heading_of = |heading: &Column, body: &Column, other: Option<&Column>| {
        let (last, first) = (heading.members[heading.members.len() - 1].0, body.members[0].0);
        let distance = |column: &Column| (column.from - heading.to).max(heading.from - column.to);
        let is_headless = |column: &&Column| column.members[0].0 > last;
        last < first
            && last < first_value().unwrap_or(1).max(1)
            && other.filter(is_headless).is_none_or(|other| distance(body) <= distance(other))
            && distance(body) < 4.0 * heading.members[0].1.size
    };
    let spans_both = |phrase: &Phrase| phrase.rect.x0 < left.to && phrase.rect.x1 > right.from;
    let has_amount_across =
        bridges.iter().any(|(_, it)| is_currency(it.content.first) && it.content.words == 2 && spans_both(it));
    left.share(Content::is_currency) == 1.0
        || (has_amount_across && together == 0)
        || (bridged > together && !are_figures)
        || is_heading_of(left, right, index.checked_sub(2).map(|index| &columns[index]))
        || is_heading_of(right, left, columns.get(index + 1))
}

fn read(pieces: &Pieces, rows: &[Row], rules: &Bands<Rect>) -> Option<Table> {
    let shared = || rows.iter().filter(|row| is_shared(row));
    let phrases = || rows.iter().flat_map(|row| &row.phrases);
    if shared().count() < 2 {
        return None;
    }
    let columns = columns(rows)?;
    let count: usize = shared().map(|row| row.phrases.len()).sum();
    let lined_up: usize = columns.iter().map(Column::lined_up).sum();
    let has_figures =
        shared().filter(|row| row.phrases.iter().filter(|phrase| phrase.content.is_value()).count() > 1).count() > 2;
    let is_regular = 10 * lined_up >= 6 * count || (shared().count() == 2 && is_heading_and_row(rows, &columns));
    if columns.len() < 2 || !(has_figures || is_regular) || !is_worth_a_table(pieces, rows, &columns, rules) {
        return None;
    }
    let mut doubts = 0;
    let lines: Vec<Line> = rows.iter().map(|row| line(pieces, row, &columns, rules, &mut doubts)).collect();
    Some(Table {
        pieces: phrases().flat_map(|phrase| phrase.pieces.iter().copied()).collect(),
        rect: phrases().map(|phrase| phrase.rect).reduce(|a, b| a.union(b))?,
        rows: table::into_rows(&lines).into_iter().map(|row| table::cells(row, columns.len())).collect(),
        is_ruled: false,
        is_doubtful: doubts > 0 || !is_regular,
    })
}

/// A row of words with values under them, as on an invoice with one item.
fn is_heading_and_row(rows: &[Row], columns: &[Column]) -> bool {
    let heading = &rows[0].phrases;
    heading.len() == columns.len()
        && heading.iter().all(|phrase| phrase.content.letters > 2)
        && rows[1].phrases.iter().any(|phrase| phrase.content.is_value())
}

/// Lists, tables of contents, program code and formulas line up as well, but read better as lines.
fn is_worth_a_table(pieces: &Pieces, rows: &[Row], columns: &[Column], rules: &Bands<Rect>) -> bool {
    let shared = || rows.iter().filter(|row| is_shared(row));
    let phrases = || shared().flat_map(|row| &row.phrases);
    let is_out_of_order = share(rows.windows(2), |pair| {
        let first_below = pair[1].phrases.iter().map(|phrase| phrase.order.0).min().unwrap_or(0);
        pair[0].phrases.iter().any(|phrase| phrase.order.1 > first_below)
    }) > 0.7;
    let has_values = columns[1..].iter().any(Column::has_values);
    let is_contents = share(shared(), |row| row.phrases.iter().rev().take(2).any(|phrase| phrase.content.has_leader))
        > 0.3
        && share(shared(), |row| row.phrases.iter().rev().skip(2).any(|phrase| phrase.content.has_leader)) < 0.2;
    let is_formula =
        share(phrases(), |phrase| phrase.content.length <= 2 && phrase.content.digits == 0 && !phrase.content.is_mark)
            > 0.4
            && columns[0].share(|content| content.letters > 3) < 0.5;
    let is_prose = |column: &Column| runs_on(&column.members.iter().map(|(_, phrase)| *phrase).collect::<Vec<_>>());
    let are_words = |column: &Column| !column.has_values() && column.share(Content::is_bullet) < 0.6;
    if is_contents || is_formula {
        return false;
    }
    if is_out_of_order {
        return has_values || !columns.iter().filter(|column| are_words(column)).all(is_prose);
    }
    let has_gaps = shared().any(|row| row.phrases.len() < columns.len());
    let is_ruled_off = |pair: &&[Row]| {
        let between = Rect::new(columns[0].to, pair[0].baseline, columns[1].from, pair[1].baseline);
        rules.touching(between.abs()).any(|rule| rule.x0 < columns[0].to && rule.x1 > columns[1].from)
    };
    if is_typewritten(pieces, rows) {
        let has_figures =
            columns[1..].iter().any(|column| column.share(|content| content.is_value() && content.letters <= 3) > 0.6);
        return has_figures
            && columns.len() > 2
            && shared().count() > 2
            && share(rows, |row| is_code(pieces, row)) < 0.3;
    }
    match columns.len() {
        _ if rows.windows(2).filter(is_ruled_off).count() >= 3 => true,
        2 => has_values && columns[0].has_values() && rows.iter().any(|row| row.phrases.len() == 1),
        _ if columns[0].share(Content::is_bullet) > 0.6 && columns.len() == 3 => has_values && has_gaps,
        _ => has_values || shared().count() > 2 || columns.iter().all(|column| column.lined_up() == 2),
    }
}

fn is_code(pieces: &Pieces, row: &Row) -> bool {
    let ids = row.phrases.iter().flat_map(|phrase| &phrase.pieces);
    let mut glyphs = ids.flat_map(|id| &pieces.glyphs[pieces.all[*id].glyphs.clone()]);
    glyphs.any(|glyph| matches!(glyph.letter, '=' | '<' | '{' | '|' | ';'))
        || row.phrases.iter().any(|phrase| phrase.content.first == '#' || phrase.content.last == ',')
}

fn is_typewritten(pieces: &Pieces, rows: &[Row]) -> bool {
    let ids = rows.iter().flat_map(|row| &row.phrases).flat_map(|phrase| &phrase.pieces);
    let glyphs = ids.flat_map(|id| &pieces.glyphs[pieces.all[*id].glyphs.clone()]);
    let mut widths = glyphs
        .filter(|glyph| glyph.letter.is_ascii_alphabetic())
        .map(|glyph| (glyph.end.x - glyph.start.x) / glyph.size);
    widths.next().is_some_and(|first| share(widths, |width| (width - first).abs() < 0.005) > 0.8)
}

fn line(pieces: &Pieces, row: &Row, columns: &[Column], rules: &Bands<Rect>, doubts: &mut usize) -> Line {
    let mut entries: Vec<Entry> = Vec::new();
    for phrase in &row.phrases {
        let glyphs = pieces.line(&phrase.pieces);
        if let Some(column) = first_under(pieces, phrase, row, columns, rules) {
            entries.push(Entry { spans: true, ..Entry::new(column, &glyphs, phrase.order) });
            continue;
        }
        for part in parts(&glyphs, phrase, columns) {
            let mut inked = part.iter().filter(|glyph| !glyph.letter.is_whitespace());
            let Some(first) = inked.next() else { continue };
            let (from, to) = inked
                .fold((first.start.x, first.end.x), |(from, to), glyph| (from.min(glyph.start.x), to.max(glyph.end.x)));
            let mut reached = reached(columns, from, to);
            let distance = |index: &usize| (columns[*index].from - to).max(from - columns[*index].to);
            let nearest = || (0..columns.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
            // Text that is too long for its cell starts in the room of the one before.
            let is_taken = |column: usize| entries.last().is_some_and(|last| last.column >= column);
            if reached.len() > 1 && is_taken(reached.start) {
                reached.start += 1;
            }
            let entry = Entry::new(if reached.is_empty() { nearest() } else { reached.start }, part, phrase.order);
            let shares_cell =
                |last: &Entry| last.column == entry.column && last.content.is_value() && !last.content.is_mark;
            let is_figure = entry.content.is_value() && !entry.content.is_mark;
            let is_astride = reached.len() > 1
                && entries.first().is_some_and(|first| first.column == 0)
                && entry.content.letters == 0;
            *doubts += usize::from(is_figure && (is_astride || entries.last().is_some_and(shares_cell)));
            *doubts += usize::from(
                reached.len() > 2 && entry.column > 0 && entry.content.digits > entry.content.letters.max(8),
            );
            entries.push(Entry { spans: reached.len() > 1 && entry.column > 0, ..entry });
        }
    }
    entries.sort_by_key(|entry| entry.column);
    Line { baseline: row.baseline, size: row.size, entries }
}

/// A heading shows which columns it is over by a rule under it. Gives the first of them.
fn first_under(pieces: &Pieces, phrase: &Phrase, row: &Row, columns: &[Column], rules: &Bands<Rect>) -> Option<usize> {
    let x = phrase.rect.center().x;
    let rule = rules.touching(Rect::new(x, row.baseline, x, row.baseline + 0.9 * row.size)).next()?;
    let rule = pieces.between_walls(rule, x, phrase.rect.center().y);
    let is_under = |x: f64| rule.x0 < x && x < rule.x1;
    let under = |index: &usize| is_under(columns[*index].from.midpoint(columns[*index].to));
    let first = (0..columns.len())
        .find(under)
        .filter(|first| *first > 0 && first + 1 < columns.len() && under(&(first + 1)))?;
    let is_alone = row.phrases.iter().filter(|other| is_under(other.rect.center().x)).count() == 1;
    (is_alone && (x - rule.center().x).abs() < 1.5 * row.size).then_some(first)
}

/// Cuts a phrase where the cells of two columns have come so close that they look like one.
fn parts<'a>(glyphs: &'a [Glyph], phrase: &Phrase, columns: &[Column]) -> Vec<&'a [Glyph]> {
    if reached(columns, phrase.rect.x0, phrase.rect.x1).len() < 2 {
        return vec![glyphs];
    }
    let inked: Vec<usize> = (0..glyphs.len()).filter(|index| !glyphs[*index].letter.is_whitespace()).collect();
    let gaps = inked.windows(2).map(|pair| (pair[0], pair[1], glyphs[pair[0]].gap(&glyphs[pair[1]])));
    let gaps: Vec<_> = gaps.filter(|(.., gap)| *gap > WORD_GAP).collect();
    let usual = gaps.iter().map(|(.., gap)| *gap).fold(f64::INFINITY, f64::min);
    let (mut parts, mut start) = (Vec::new(), 0);
    for (last, next, gap) in gaps {
        let (end, begin) = (&glyphs[last], &glyphs[next]);
        let after = columns.partition_point(|column| column.to <= begin.start.x + 0.3 * begin.size);
        let (Some(left), Some(right)) = (after.checked_sub(1).map(|index| &columns[index]), columns.get(after)) else {
            continue;
        };
        let is_between = end.end.x < right.from + 0.3 * end.size && glyphs[start].start.x < left.to;
        let is_at_edge = (begin.start.x - right.from).abs() < 0.05 * begin.size;
        let is_centred =
            |column: &Column, from: f64, to: f64| (from + to - column.from - column.to).abs() < 0.6 * end.size;
        let are_centred =
            is_centred(left, glyphs[start].start.x, end.end.x) && is_centred(right, begin.start.x, phrase.rect.x1);
        let ends_at = |glyph: &Glyph, column: &Column| (glyph.end.x - column.to).abs() < 0.3 * end.size;
        let is_word_end = |index: &usize| {
            glyphs.get(index + 1).is_none_or(|after| after.letter == ' ' || glyphs[*index].gap(after) > WORD_GAP)
        };
        let are_flush_right =
            ends_at(end, left) && (next..glyphs.len()).filter(is_word_end).any(|index| ends_at(&glyphs[index], right));
        let ends_column = (phrase.rect.x1 - right.to).abs() < 0.1 * end.size;
        let is_figure = right.has_values()
            && Content::of(&glyphs[next..]).is_value()
            && (ends_column || phrase.content.letters == 0);
        if is_between
            && !is_currency(end.letter)
            && (is_at_edge
                || are_centred
                || (are_flush_right && phrase.content.digits > 0)
                || is_figure
                || gap > (1.5 * usual).min(NUMBER_GAP).max(1.1 * usual)
                || (gap > NUMBER_GAP && gap < 0.59))
        {
            parts.push(&glyphs[start..next]);
            start = next;
        }
    }
    parts.push(&glyphs[start..]);
    parts
}
