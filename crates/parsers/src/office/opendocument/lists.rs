//! The numbers of OpenDocument's lists and headings, which the file gives only as rules for counting.

use std::collections::HashMap;

use batas_documents::model::{Font, Marker};
use roxmltree::{Node, NodeId};

use super::place;
use super::styles::Styles;
use crate::numerals::Numerals;
use crate::office::xml::{attribute, content, find, is_true, name, number};

const DEPTHS: usize = 10;

type Counters = [Option<usize>; DEPTHS];

#[derive(Clone, Default)]
struct Level {
    bullet: Option<Marker>,
    numerals: Numerals,
    prefix: String,
    suffix: String,
    start: usize,
    /// How many levels its number shows: two in "4.2".
    shown: usize,
    /// Where its bullet and its text start on a slide.
    indents: Option<(f64, f64)>,
}

pub(super) struct ListStyle([Option<Level>; DEPTHS]);

impl ListStyle {
    pub(super) fn new(style: Node) -> Self {
        let mut levels: [Option<Level>; DEPTHS] = Default::default();
        for node in content(style) {
            let Some(level) = number(node, "level").and_then(|level| levels.get_mut(level.checked_sub(1)?)) else {
                continue;
            };
            let given = |wanted| attribute(node, wanted).unwrap_or_default();
            let font = find(node, &["text-properties"])
                .and_then(|it| attribute(it, "font-name").or(attribute(it, "font-family")));
            let is_bullet = matches!(name(node), "list-level-style-bullet" | "list-level-style-image");
            let bullet = match given("bullet-char") {
                " " => Marker::Number(String::new()),
                stored => Marker::bullet(stored, Font::named(font.unwrap_or_default())),
            };
            let indents = find(node, &["list-level-properties"]).map(|own| {
                let [before, label] = ["space-before", "min-label-width"]
                    .map(|wanted| attribute(own, wanted).and_then(place::length).unwrap_or(0.0));
                (before, before + label)
            });
            *level = Some(Level {
                bullet: is_bullet.then_some(bullet),
                indents,
                // The language of a number in words is not the list's, but each paragraph's.
                numerals: Numerals::starting(given("num-format")).in_language(""),
                prefix: given("num-prefix").to_owned(),
                suffix: given("num-suffix").to_owned(),
                start: number(node, "start-value").unwrap_or(1),
                shown: number(node, "display-levels").unwrap_or(1).max(1),
            });
        }
        Self(levels)
    }

    pub(super) fn indents(&self, depth: usize) -> Option<(f64, f64)> {
        self.0.get(depth)?.as_ref()?.indents
    }

    /// Counts one more item and returns its marker, which may be empty.
    fn next(&self, counters: &mut Counters, depth: usize, restart: Option<usize>) -> Option<Marker> {
        let level = self.0.get(depth)?.as_ref()?;
        counters[depth] = Some(restart.unwrap_or(counters[depth].map_or(level.start, |count| count.saturating_add(1))));
        counters[depth + 1..].fill(None);
        if level.bullet.is_some() {
            return level.bullet.clone();
        }
        let mut numbers = Vec::new();
        for (above, counter) in
            self.0.iter().zip(counters).take(depth + 1).skip((depth + 1).saturating_sub(level.shown))
        {
            numbers.extend(above.as_ref().map(|above| above.numerals.spell(*counter.get_or_insert(above.start))));
        }
        numbers.retain(|number| !number.is_empty());
        Some(Marker::Number(format!("{}{}{}", level.prefix, numbers.join("."), level.suffix).trim().to_owned()))
    }
}

/// Impress has no lists, only paragraphs that each have a depth and a style. It counts on through a text box while
/// the numbers look alike, however the file groups them.
#[derive(Default)]
struct TextBox {
    node: Option<NodeId>,
    counters: Counters,
    /// That with which the count at each depth began.
    levels: [Option<Level>; DEPTHS],
}

impl TextBox {
    fn counters(&mut self, paragraph: Node, style: Option<&ListStyle>, depth: usize) -> &mut Counters {
        let node = paragraph.ancestors().skip(1).find(|it| !name(*it).starts_with("list")).map(|it| it.id());
        if node != self.node {
            *self = Self { node, ..Self::default() };
        }
        if let Some(own) = style.and_then(|style| style.0.get(depth)?.as_ref()) {
            let look = |it: &Level| (it.bullet.is_some(), it.numerals, it.prefix.clone(), it.suffix.clone());
            let goes_on = self.levels[depth].as_ref().is_some_and(|it| look(it) == look(own) && own.start <= it.start);
            if !goes_on || self.counters[depth].is_none() {
                (self.counters[depth], self.levels[depth]) = (None, Some(own.clone()));
            }
        }
        &mut self.counters
    }
}

/// A `list` element that is being read.
pub(super) struct Open {
    style: Option<String>,
    /// Its place in [`Lists::counters`], which lists share when one continues another.
    counters: usize,
}

#[derive(Default)]
pub(super) struct Lists {
    open: Vec<Open>,
    counters: Vec<Counters>,
    by_id: HashMap<String, usize>,
    last_of_style: HashMap<Option<String>, usize>,
    headings: Counters,
    text_box: TextBox,
}

impl Lists {
    pub(super) fn enter(&mut self, list: Node) {
        let style = attribute(list, "style-name").map(str::to_owned);
        if let Some(outer) = self.open.last() {
            return self.open.push(Open { style: style.or(outer.style.clone()), counters: outer.counters });
        }
        let continued = match attribute(list, "continue-list") {
            Some(id) => self.by_id.get(id),
            None => self.last_of_style.get(&style).filter(|_| is_true(attribute(list, "continue-numbering"))),
        };
        let counters = continued.copied().unwrap_or_else(|| {
            self.counters.push(Counters::default());
            self.counters.len() - 1
        });
        self.by_id.extend(attribute(list, "id").map(|id| (id.to_owned(), counters)));
        self.last_of_style.insert(style.clone(), counters);
        self.open.push(Open { style, counters });
    }

    pub(super) fn leave(&mut self) {
        self.open.pop();
    }

    pub(super) fn suspend(&mut self) -> Vec<Open> {
        std::mem::take(&mut self.open)
    }

    pub(super) fn resume(&mut self, open: Vec<Open>) {
        self.open = open;
    }

    /// Counts a paragraph or a heading, and returns its depth and marker if it shows one.
    pub(super) fn marker(
        &mut self,
        paragraph: Node,
        styles: &Styles,
        is_on_slide: bool,
    ) -> Option<(usize, Option<Marker>)> {
        let (depth, marker) = match (paragraph.parent().filter(|parent| name(*parent) == "list-item"), self.open.last())
        {
            (Some(item), Some(list)) => {
                let depth = self.open.len() - 1;
                if paragraph.prev_siblings().skip(1).any(|before| matches!(name(before), "p" | "h" | "list")) {
                    // An item's later paragraphs have no number of their own.
                    return (name(paragraph) == "p").then_some((depth, None));
                }
                let style = attribute(item, "style-override").or(list.style.as_deref()).or(styles.list_of(paragraph));
                let style = style.and_then(|style| styles.lists.get(style));
                let style = style.or(styles.outline.as_ref().filter(|_| name(paragraph) == "h"));
                let counters = match is_on_slide {
                    true => self.text_box.counters(paragraph, style, depth),
                    false => &mut self.counters[list.counters],
                };
                let marker = style.and_then(|style| style.next(counters, depth, number(item, "start-value")));
                (depth, marker.unwrap_or(Marker::Bullet))
            }
            _ if name(paragraph) != "h" || is_true(attribute(paragraph, "is-list-header")) => return None,
            _ if styles.list_of(paragraph) == Some("") => return None,
            _ => {
                let depth = number(paragraph, "outline-level").unwrap_or(1).checked_sub(1)?;
                let restart =
                    number(paragraph, "start-value").filter(|_| is_true(attribute(paragraph, "restart-numbering")));
                (depth, styles.outline.as_ref()?.next(&mut self.headings, depth, restart)?)
            }
        };
        (marker != Marker::Number(String::new())).then_some((depth, Some(marker)))
    }
}
