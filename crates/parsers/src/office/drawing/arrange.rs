//! Puts shapes in the order of reading, and finds the table in text boxes that were lined up by hand.
//!
//! A file keeps shapes in the order in which they were made, which mostly is the order to read them in. So that order
//! stands except where the look contradicts it. And someone who makes all the labels first and the values afterwards
//! leaves nothing in that order to pair them, so boxes of one line that form rows and columns become rows.

use std::collections::BTreeSet;

use batas_documents::model::{Block, Row, TableCell, are_blank, keep_apart, push_row};

use super::rectangle::Rectangle;
use super::{apart, captions};

/// Ordering takes time by their square, and a slide with more is a map.
const MAX_ORDERED: usize = 500;
/// Of the largest. Each may hold the next.
const MAX_PANELS: usize = 64;

#[derive(Default)]
pub(in crate::office) struct Item {
    pub content: Vec<Block>,
    pub place: Option<Rectangle>,
    /// It is a text box, and so may be a cell.
    pub is_box: bool,
    /// How many shapes are stored before it, and so lie under it.
    pub layer: usize,
    pub role: Role,
    /// The size of its first words, and whether they are bold. Only a slide's shapes have them.
    pub font: Option<(usize, bool)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::office) enum Role {
    #[default]
    Plain,
    /// A box without words, on which others may lie.
    Panel,
    /// All that lies on one panel.
    Card,
    Picture,
    /// At the foot of the slide. It is read last.
    SmallPrint,
}

impl Item {
    pub(super) fn has_text(&self) -> bool {
        letters(&self.content) > 0 || matches!(self.content.first(), Some(Block::Table(_)))
    }
}

/// An item's index, and where it lies.
type Placed = (usize, Rectangle);

/// Only on a slide are the boxes kept apart by empty lines.
pub(in crate::office) fn blocks(mut items: Vec<Item>, is_slide: bool) -> Vec<Block> {
    let foot = items.extract_if(.., |item| item.role == Role::SmallPrint).collect();
    let panels =
        items.iter().filter(|item| item.role == Role::Panel).filter_map(|item| Some((item.layer, item.place?)));
    let mut panels: Vec<Placed> = panels.collect();
    panels.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
    panels.truncate(MAX_PANELS);
    let foot = in_reading_order(foot).into_iter().map(|item| Block::Group(item.content));
    arranged(items, &panels, is_slide).into_iter().chain(foot).collect()
}

/// `panels` are each one's layer and place, the largest first.
fn arranged(items: Vec<Item>, panels: &[Placed], is_slide: bool) -> Vec<Block> {
    let mut items = in_reading_order(items);
    let boxes = items.iter().enumerate().filter(|(_, item)| item.is_box && is_one_line(&item.content));
    let boxes = boxes.filter_map(|(index, item)| Some((index, item.place?))).collect();
    let mut rows = bands(boxes, |it| (it.top, it.height));
    rows.retain(|row| row.len() > 1);
    let tiers = tiers(&rows, &items);
    let mut column_of = vec![None; items.len()];
    let columns = bands(rows.concat(), |it| (it.left, it.width));
    for (column, boxes) in columns.iter().enumerate() {
        boxes.iter().for_each(|(index, _)| column_of[*index] = Some(column));
    }
    // Boxes that leave much of a grid empty, or share its cells, only happen to lie side by side.
    let filled = |row: &Vec<Placed>| row.iter().map(|(index, _)| column_of[*index]).collect::<BTreeSet<_>>().len();
    // So do those of a ring or a chart, which leave gaps and do not quite line up.
    let is_straight = |column: &Vec<Placed>| column.iter().all(|(_, place)| place.is_flush(column[0].1));
    let is_full = (rows.iter().all(|row| row.len() == columns.len()) || columns.iter().all(is_straight))
        && rows.iter().all(|row| filled(row) == row.len())
        && columns.iter().filter(|column| column.len() > 1).count() > 1
        && 3 * rows.iter().map(Vec::len).sum::<usize>() >= 2 * rows.len() * columns.len();
    // Text that lies among the rows belongs to one of them, and would be torn from it.
    let all = rows.iter().flatten().map(|(_, place)| *place).reduce(Rectangle::around);
    let intrudes = |(item, column): (&Item, &Option<usize>)| {
        column.is_none() && letters(&item.content) > 0 && item.place.zip(all).is_some_and(|(own, all)| all.holds(own))
    };
    // So would the text on a card whose heading became a cell.
    let tears = |&(_, panel): &Placed| {
        let on_it = |is_cell: bool| {
            let texts = items.iter().zip(&column_of).filter(|(item, _)| letters(&item.content) > 0);
            let own = texts.filter(|(item, _)| item.place.is_some_and(|own| panel.share_of(own) > 0.4));
            own.filter(|(_, column)| column.is_some() == is_cell).count()
        };
        on_it(false) > 0 && (1..column_of.iter().flatten().count()).contains(&on_it(true))
    };
    if !is_full
        || rows.len() < 2
        || are_tiers_of_cards(&rows, panels)
        || panels.iter().any(tears)
        || items.iter().zip(&column_of).any(intrudes)
    {
        column_of.fill(None);
        if items.len() <= MAX_ORDERED && join_cards(&mut items, panels, is_slide) {
            items.sort_by_key(|item| item.layer);
            items = in_reading_order(items);
            column_of.truncate(items.len());
        }
    }
    if items.len() <= MAX_ORDERED {
        join_labelled(&mut items, &column_of);
    }
    let mut blocks = Vec::new();
    let is_card: Vec<_> = items.iter().map(|item| item.role == Role::Card).collect();
    let starts = apart::starts(&items);
    let mut take = |index: usize| std::mem::take(&mut items[index].content);
    for (index, column) in column_of.iter().enumerate() {
        if column.is_none() {
            let content = take(index);
            // Only a gap tells whether a word between two cards ends the one or starts the other.
            if index > 0 && (is_card[index] || is_card[index - 1] || (is_slide && starts[index])) {
                blocks.push(Block::Gap);
            } else if matches!(content.first(), Some(Block::Table(_))) {
                keep_apart(&mut blocks);
            }
            blocks.push(Block::Group(content));
            continue;
        }
        for (row, starts_tier) in rows.drain(..).zip(&tiers) {
            if *starts_tier {
                keep_apart(&mut blocks);
            }
            let mut cells = vec![TableCell::default(); columns.len()];
            row.iter().for_each(|(index, _)| cells[column_of[*index].unwrap_or_default()].content.extend(take(*index)));
            push_row(&mut blocks, Row { cells, element: None });
        }
    }
    blocks
}

/// Panels stand over one another that each hold a part of several rows. A table would put the lower ones' texts under
/// the headings of the upper ones.
fn are_tiers_of_cards(rows: &[Vec<Placed>], panels: &[Placed]) -> bool {
    let is_card = |panel: &Rectangle| {
        let is_on = |(_, cell): &Placed| panel.share_of(*cell) > 0.4;
        rows.iter().filter(|row| row.iter().any(is_on) && !row.iter().all(is_on)).nth(1).is_some()
    };
    let cards: Vec<_> = panels.iter().map(|(_, panel)| *panel).filter(is_card).collect();
    cards.iter().any(|upper| cards.iter().any(|lower| upper.is_over(*lower) && !upper.holds(*lower)))
}

/// For each row, whether it starts a table. One that looks like the first heads the rows after it, unless it is a total.
fn tiers(rows: &[Vec<Placed>], items: &[Item]) -> Vec<bool> {
    let fonts =
        |row: usize| rows.get(row).map(|row| row.iter().map(|(index, _)| items[*index].font).collect::<BTreeSet<_>>());
    let is_heading =
        |row: usize| fonts(row + 1).is_some_and(|next| fonts(row).is_some_and(|own| own.is_disjoint(&next)));
    (0..rows.len()).map(|row| row == 0 || (is_heading(0) && is_heading(row) && fonts(row) == fonts(0))).collect()
}

/// Makes one item of all that lies on a panel, and tells whether there was any. A stripe behind one row is no card, and
/// neither is the ground of all the texts.
fn join_cards(items: &mut Vec<Item>, panels: &[Placed], is_slide: bool) -> bool {
    let mut has_cards = false;
    for (index, &(layer, panel)) in panels.iter().enumerate() {
        // A banner across the foot of the last card is about them all.
        let banners = panels.iter().filter(|(own_layer, own)| {
            *own_layer > layer && own.width > 0.9 * panel.width && own.bottom() > panel.bottom() + own.height / 4.0
        });
        let banners: Vec<_> = banners.collect();
        let lies_on = |item: &Item| {
            let is_on_banner = |(own_layer, banner): &&Placed| {
                item.layer > *own_layer && item.place.is_some_and(|own| banner.share_of(own) > 0.9)
            };
            let is_free =
                item.layer > layer && item.role != Role::Card && !is_title(item) && !banners.iter().any(is_on_banner);
            is_free && item.place.is_some_and(|own| own.area() < panel.area() && panel.share_of(own) > 0.4)
        };
        let texts = || items.iter().filter(|item| item.role == Role::Card || letters(&item.content) > 0);
        let own: Vec<_> = texts().filter(|item| lies_on(item)).filter_map(|item| item.place).collect();
        if own.len() < texts().count() && own.iter().any(|upper| own.iter().any(|lower| upper.is_over(*lower))) {
            let mut inner: Vec<_> = items.extract_if(.., |item| lies_on(item)).collect();
            inner.sort_by_key(|item| item.layer);
            // An empty line in a plain stack would look like the end of the card.
            let has_columns = own.iter().any(|left| own.iter().any(|right| left.is_left_of(*right)));
            let content = arranged(inner, &panels[index + 1..], is_slide && has_columns);
            items.push(Item { content, place: Some(panel), is_box: false, layer, role: Role::Card, font: None });
            has_cards = true;
        }
    }
    has_cards
}

/// Puts each text right after its label, since a slide often stores all its labels first. Cells are left alone.
fn join_labelled(items: &mut [Item], column_of: &[Option<usize>]) {
    let texts = items
        .iter()
        .enumerate()
        .filter(|(index, item)| column_of[*index].is_none() && !is_title(item) && item.role != Role::Card);
    let texts = texts.filter_map(|(index, item)| Some((index, item.place?, letters(&item.content))));
    let texts: Vec<_> = texts.filter(|(.., letters)| *letters > 0).collect();
    let (mut follower, mut is_led) = (vec![None; items.len()], vec![false; items.len()]);
    // A number stands left of its text, and a heading over it.
    for (is_beside, most_letters) in [(true, 3), (false, 60)] {
        for &(label, own, length) in texts.iter().filter(|it| it.2 <= most_letters && is_one_line(&items[it.0].content))
        {
            let gap = |other: Rectangle| match is_beside {
                true => own
                    .numbers(other)
                    .then_some((other.left - own.right()) / own.width + (other.top - own.top) / own.height),
                false => own.heads(other).then_some((other.top - own.bottom()) / own.height),
            };
            let near = texts.iter().filter_map(|(index, place, letters)| Some((gap(*place)?, *index, *letters)));
            let Some((gap, text, letters)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            // Each text is longer than its label, so no chain of them is a circle.
            if gap < 1.5 && 2 * letters > 3 * length && follower[label].is_none() && !is_led[text] {
                (follower[label], is_led[text]) = (Some(text), true);
            }
        }
    }
    // A short text that belongs to nothing else is the label of its row, and what stands beside it stays there.
    for &[(label, own, length), (text, place, letters)] in texts.array_windows() {
        let is_free = !is_led[label] && follower[label].is_none() && is_one_line(&items[label].content);
        if is_free && own.is_left_of(place) && 2 * letters > 3 * length {
            follower.iter_mut().filter(|it| **it == Some(text)).for_each(|it| *it = None);
            is_led[text] = false;
        }
    }
    join_pictures(items, &texts.iter().map(|(index, place, _)| (*index, *place)).collect::<Vec<_>>());
    for first in (0..items.len()).filter(|index| !is_led[*index]) {
        let mut last = first;
        for next in std::iter::successors(follower[first], |index| follower[*index]) {
            // A picture or a table that stands between the two stays there, and so does a badge beside the heading.
            let is_between = |index: &usize| {
                let places = items[last].place.zip(items[*index].place).zip(items[next].place);
                let is_free = !is_led[*index] && follower[*index].is_none() && column_of[*index].is_none();
                places.is_some_and(|((label, own), text)| match letters(&items[*index].content) {
                    0 => label.top < own.top && own.is_over(text),
                    _ => is_free && is_one_line(&items[*index].content) && label.is_left_of(own) && own.is_over(text),
                })
            };
            for index in (last + 1..next).filter(is_between).chain([next]).collect::<Vec<_>>() {
                let content = std::mem::take(&mut items[index].content);
                items[first].content.push(Block::Group(content));
            }
            items[first].place = items[first].place.zip(items[next].place).map(|(own, next)| own.around(next));
            last = next;
        }
    }
}

/// Puts an icon right before its line, and a small picture right after the box that it lies on.
fn join_pictures(items: &mut [Item], texts: &[Placed]) {
    let lines: Vec<_> = texts.iter().filter(|(index, _)| is_one_line(&items[*index].content)).collect();
    for picture in 0..items.len() {
        let Some(own) = items[picture].place.filter(|_| items[picture].role == Role::Picture) else { continue };
        let is_level = |place: Rectangle| Rectangle { left: own.left, width: own.width, ..place }.holds(own);
        let gap = |place: Rectangle| (place.left - own.right()).max(own.left - place.right());
        let line = lines.iter().filter(|(_, it)| is_level(*it)).min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)));
        let line = line.filter(|(_, it)| {
            own.left < it.left && (-0.5..2.0).contains(&(gap(*it) / own.width)) && own.height < 2.0 * it.height
        });
        let lies_on = |(index, it): &&Placed| {
            let is_under = items[*index].is_box && items[*index].layer < items[picture].layer;
            is_under && it.share_of(own) > 0.9 && 3.0 * own.area() < it.area()
        };
        let under = texts.iter().filter(lies_on).min_by(|a, b| a.1.area().total_cmp(&b.1.area()));
        let Some(&(text, _)) = line.copied().or(under) else { continue };
        let at = if line.is_some() { 0 } else { items[text].content.len() };
        let content = std::mem::take(&mut items[picture].content);
        items[text].content.insert(at, Block::Group(content));
    }
}

/// Those of its paragraphs, without marks and tables.
pub(super) fn letters(blocks: &[Block]) -> usize {
    let own = |block: &Block| match block {
        Block::Paragraph(paragraph) => paragraph.spans.letters().trim().chars().count(),
        Block::Group(content) | Block::Item { content, .. } => letters(content),
        _ => 0,
    };
    blocks.iter().map(own).sum()
}

pub(super) fn is_title(item: &Item) -> bool {
    matches!(item.content.first(), Some(Block::Heading { .. }))
}

/// The line that stands higher than all other text. Many slides have only that for a title.
fn headline(items: &[Item]) -> Option<usize> {
    let texts = items.iter().enumerate().filter(|(_, item)| item.has_text());
    let texts: Vec<Placed> = texts.filter_map(|(index, item)| Some((index, item.place?))).collect();
    let (first, own) = *texts.iter().min_by(|a, b| a.1.top.total_cmp(&b.1.top))?;
    let is_alone = texts.iter().all(|(index, other)| *index == first || other.top >= own.bottom());
    (is_alone && is_one_line(&items[first].content) && !items.iter().any(is_title)).then_some(first)
}

/// The title comes first. Any other shape moves up before those that it stands over or left of.
fn in_reading_order(mut items: Vec<Item>) -> Vec<Item> {
    items.retain(|item| !are_blank(&item.content));
    items.sort_by_key(|item| !is_title(item));
    if items.len() > MAX_ORDERED {
        return items;
    }
    for next in 1..items.len() {
        let free =
            items[..next].iter().rposition(|earlier| is_before(earlier, &items[next])).map_or(0, |last| last + 1);
        // A column that has begun beside a tall shape goes on beside it.
        let goes_on = |tall: &Item| {
            let places = free.checked_sub(1).and_then(|last| items[last].place).zip(items[next].place).zip(tall.place);
            places.is_some_and(|((last, own), tall)| last.is_over(own) && last.is_left_of(tall) && own.is_left_of(tall))
        };
        if let Some(first) =
            (free..next).find(|index| is_before(&items[next], &items[*index]) || goes_on(&items[*index]))
        {
            items[first..=next].rotate_right(1);
        }
    }
    let (mut order, mut is_met) = (Vec::new(), vec![false; items.len()]);
    headline(&items).into_iter().for_each(|first| (order, is_met[first]) = (vec![first], true));
    (0..items.len()).for_each(|index| follow(&items, index, &mut is_met, &mut order));
    let mut items = order.into_iter().map(|index| std::mem::take(&mut items[index])).collect();
    captions::rejoin(&mut items);
    items
}

fn is_before(a: &Item, b: &Item) -> bool {
    is_title(a) || a.place.zip(b.place).is_some_and(|(a, b)| a.comes_before(b))
}

/// Puts a shape in the order after all that come before it. Moving up alone leaves one behind that waits for another.
fn follow(items: &[Item], index: usize, is_met: &mut [bool], order: &mut Vec<usize>) {
    if std::mem::replace(&mut is_met[index], true) {
        return;
    }
    let own = &items[index];
    for (other, earlier) in items.iter().enumerate().filter(|_| !is_title(own)) {
        // A panel with a caption of its own lies under its boxes.
        let is_panel = earlier.is_box
            && earlier.layer < own.layer
            && earlier.place.zip(own.place).is_some_and(|(panel, own)| panel.surrounds(own));
        if is_panel || is_before(earlier, own) {
            follow(items, other, is_met, order);
        }
    }
    order.push(index);
}

pub(super) fn is_one_line(blocks: &[Block]) -> bool {
    let mut shown = blocks.iter().filter(|block| !block.is_blank());
    match (shown.next(), shown.next()) {
        (Some(Block::Paragraph(only)), None) => !only.spans.letters().trim_end().contains('\n'),
        (Some(Block::Group(content) | Block::Item { content, .. } | Block::Hidden { content, .. }), None) => {
            is_one_line(content)
        }
        _ => false,
    }
}

/// Groups the boxes whose middles lie within each other along one axis. `span` gives a start and a length.
fn bands(mut boxes: Vec<Placed>, span: impl Fn(&Rectangle) -> (f64, f64)) -> Vec<Vec<Placed>> {
    let middle = |placed: &Placed| span(&placed.1).0 + span(&placed.1).1 / 2.0;
    boxes.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    let is_level = |a: &Placed, b: &Placed| {
        let least = span(&a.1).1.min(span(&b.1).1);
        middle(b) - middle(a) < least / 2.0 || (span(&a.1).0 - span(&b.1).0).abs() < least / 10.0
    };
    boxes.chunk_by(is_level).map(<[_]>::to_vec).collect()
}
