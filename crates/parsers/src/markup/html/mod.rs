//! The text of a web page, by itself or in a mail or a book.

mod parse;
mod styles;
mod table;

use std::borrow::Cow;

use batas_documents::Extract;
use batas_documents::model::{Block, Inline, Look, Marker, NoteName, Spans, keep_apart, push_row};
use batas_documents::render::Renderer;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::numerals::Numerals;
use crate::tree::{Element, Node};
use crate::{Result, math};
pub(super) use parse::Syntax;
pub(super) use styles::Styles;

const BLOCKS: [&str; 26] = [
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "li",
    "nav",
    "p",
    "section",
    "summary",
    "td",
    "th",
    "tr",
];

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let (page, mut text) = (decoded(bytes, None), Renderer::default());
    let syntax = if page.trim_start().starts_with("<?xml") { Syntax::Xhtml } else { Syntax::Html };
    text.extend(&blocks(&page, syntax, &mut Styles::default()))?;
    Ok(text.finish())
}

/// By its byte order mark, or else as UTF-8 if it is that, or else as whatever `sent_as` or the page itself says.
pub(super) fn decoded<'a>(bytes: &'a [u8], sent_as: Option<&'static Encoding>) -> Cow<'a, str> {
    let declared = || {
        let head = bytes[..bytes.len().min(4096)].to_ascii_lowercase();
        let after = |word: &[u8]| Some(&head[memchr::memmem::find(&head, word)? + word.len()..]);
        let mut words = after(b"charset=").or_else(|| after(b"encoding="))?.split(|byte| b"\"'; />?".contains(byte));
        Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?)
    };
    let is_utf8 = str::from_utf8(bytes).is_ok() && !bytes.contains(&0x1B);
    if is_utf8 { UTF_8 } else { sent_as.or_else(declared).unwrap_or(WINDOWS_1252) }.decode(bytes).0
}

/// The page's own style sheets are added to `styles`.
pub(super) fn blocks(page: &str, syntax: Syntax, styles: &mut Styles) -> Vec<Block> {
    let root = parse::parse(page, syntax);
    add_sheets(&root, styles);
    Reader::read(styles, |reader| reader.children(&root, Setting::default()))
}

fn add_sheets(element: &Element, styles: &mut Styles) {
    if element.name == "style" {
        styles.add_sheet(&element.words());
    }
    element.elements().for_each(|child| add_sheets(child, styles));
}

/// What an element inherits.
#[derive(Clone, Copy, Default)]
struct Setting {
    look: Look,
    keeps_spaces: bool,
}

struct Reader<'a> {
    styles: &'a Styles,
    blocks: Vec<Block>,
    spans: Spans,
}

impl<'a> Reader<'a> {
    fn read(styles: &'a Styles, read: impl FnOnce(&mut Self)) -> Vec<Block> {
        let mut reader = Self { styles, blocks: Vec::new(), spans: Spans::default() };
        read(&mut reader);
        reader.end_paragraph();
        reader.blocks
    }

    fn children(&mut self, element: &Element, setting: Setting) {
        for child in &element.children {
            match child {
                Node::Text(words) => self.words(words, setting),
                Node::Element(element) => self.element(element, self.setting(element, setting)),
            }
        }
    }

    fn setting(&self, element: &Element, inherited: Setting) -> Setting {
        let keeps_spaces = inherited.keeps_spaces || element.name == "pre";
        Setting { look: self.styles.look(element, inherited.look), keeps_spaces }
    }

    fn words(&mut self, words: &str, Setting { look, keeps_spaces }: Setting) {
        // Soft hyphens, and the invisible characters with which newsletters pad their previews.
        let words = words.replace(['\u{ad}', '\u{34f}', '\u{200b}', '\u{feff}'], "").replace('\u{a0}', " ");
        if keeps_spaces {
            return self.spans.push(if self.spans.is_empty() { words.trim_start_matches('\n') } else { &words }, look);
        }
        for (index, word) in words.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 && !self.spans.ends_in_space() {
                self.spans.push(" ", look);
            }
            self.spans.push(word, look);
        }
    }

    fn element(&mut self, element: &Element, setting: Setting) {
        let look = setting.look;
        match element.name.as_str() {
            "title" | "script" | "style" | "template" | "rp" | "xml" => {}
            "br" if self.spans.is_empty() => {}
            "br" => self.spans.push("\n", look),
            "math" => self.spans.add(math::mathml(element), look),
            "a" => self.link(element, setting),
            "q" => self.between("“", "”", element, setting),
            "rt" => self.between("(", ")", element, setting),
            "ul" | "ol" => self.list(element, setting),
            "table" => self.table(element, setting),
            "blockquote" => {
                self.end_paragraph();
                self.blocks.push(Block::Quote(self.nested(element, setting)));
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.end_paragraph();
                let level = name[1..].parse().unwrap_or(1);
                self.blocks.push(Block::Heading { level, marker: None, content: self.nested(element, setting) });
            }
            name if name == "pre" || BLOCKS.contains(&name) => self.block(element, setting),
            // Mail is full of pictures of one pixel, which space things out or count readers.
            "img" if ["width", "height"].iter().any(|side| element.number(side).is_some_and(|pixels| pixels <= 1)) => {}
            "input" if element.attribute("type") == Some("hidden") => {}
            _ => match stand_in(element) {
                Some(mark) => self.spans.add(mark, look),
                None => self.children(element, setting),
            },
        }
    }

    fn block(&mut self, element: &Element, setting: Setting) {
        self.end_paragraph();
        self.children(element, setting);
        self.end_paragraph()
    }

    fn between(&mut self, open: &str, close: &str, element: &Element, setting: Setting) {
        self.spans.push(open, setting.look.level());
        self.children(element, setting);
        self.spans.push(close, setting.look.level());
    }

    fn link(&mut self, link: &Element, setting: Setting) {
        if ["epub:type", "role"].iter().any(|name| link.attribute(name).is_some_and(|kind| kind.contains("noteref"))) {
            return self
                .spans
                .add(Inline::Reference(NoteName::Footnote(link.words().trim().to_owned()), None), setting.look);
        }
        self.children(link, setting);
        // An address without a scheme leads to another place in the same book.
        if let Some(address) =
            link.attribute("href").filter(|address| address.contains(':') && !address.starts_with("data:"))
        {
            self.spans.link(address);
        }
    }

    fn list(&mut self, list: &Element, setting: Setting) {
        self.end_paragraph();
        let mut number = list.number("start").unwrap_or(1);
        for child in &list.children {
            let item = match child {
                Node::Element(item) => item,
                Node::Text(words) => {
                    self.words(words, setting);
                    continue;
                }
            };
            self.end_paragraph();
            let setting = self.setting(item, setting);
            if item.name != "li" {
                // Mail programs put a nested list beside the item, not in it.
                let content = Self::read(self.styles, |reader| reader.element(item, setting));
                self.blocks.push(Block::Item { depth: 0, marker: None, content });
                continue;
            }
            number = item.number("value").unwrap_or(number);
            self.blocks.push(Block::Item {
                depth: 0,
                marker: Some(marker(list, number)),
                content: self.nested(item, setting),
            });
            number = number.saturating_add(1);
        }
        self.end_paragraph()
    }

    fn table(&mut self, table: &Element, setting: Setting) {
        let Some(rows) = table::data_rows(table) else { return self.block(table, setting) };
        self.end_paragraph();
        if let Some(caption) = table.find("caption") {
            self.block(caption, setting);
        }
        keep_apart(&mut self.blocks);
        let mut columns = table::Columns::default();
        for row in rows {
            let setting = self.setting(row, setting);
            let row = columns.row(row, |cell| self.nested(cell, self.setting(cell, setting)));
            push_row(&mut self.blocks, row);
        }
    }

    /// An element's content, apart from the text around it.
    fn nested(&self, element: &Element, setting: Setting) -> Vec<Block> {
        Self::read(self.styles, |reader| reader.children(element, setting))
    }

    fn end_paragraph(&mut self) {
        let spans = std::mem::take(&mut self.spans);
        if !spans.is_blank() {
            self.blocks.push(Block::of(spans));
        }
    }
}

fn marker(list: &Element, number: usize) -> Marker {
    let numerals = match list.attribute("type") {
        _ if list.name == "ul" => return Marker::Bullet,
        Some("a") => Numerals::LowerLetter,
        Some("A") => Numerals::UpperLetter,
        Some("i") => Numerals::LowerRoman,
        Some("I") => Numerals::UpperRoman,
        _ => Numerals::Decimal,
    };
    Marker::Number(numerals.spell(number) + ".")
}

/// The mark for an element that is not text.
fn stand_in(element: &Element) -> Option<Inline> {
    let about = ["alt", "title", "aria-label"].into_iter().find_map(|name| element.attribute(name));
    Some(match element.name.as_str() {
        "img" => Inline::mark("Picture", about.unwrap_or_default()),
        "svg" => Inline::mark("Picture", about.unwrap_or(&element.words())),
        "audio" => Inline::mark("Audio", about.unwrap_or_default()),
        "video" => Inline::mark("Video", about.unwrap_or_default()),
        "iframe" | "embed" | "object" | "canvas" => Inline::mark("Embedded content", about.unwrap_or(&element.words())),
        "input" if matches!(element.attribute("type"), Some("checkbox" | "radio")) => {
            Inline::Tick(element.attribute("checked").is_some())
        }
        "input" => Inline::mark(element.attribute("value").unwrap_or_default(), ""),
        _ => return None,
    })
}
