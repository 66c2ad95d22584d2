//! The text of a web page, as in a mail or a book.

mod math;
mod styles;
mod table;
mod tree;

use super::spans::{Look, Spans};
use crate::Result;
use crate::text::Text;
pub(super) use styles::Styles;
pub(super) use tree::Syntax;
use tree::{Element, Node};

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

/// The page's own style sheets are added to `styles`.
pub(super) fn write(page: &str, syntax: Syntax, styles: &mut Styles, text: &mut Text) -> Result<()> {
    let root = tree::parse(page, syntax);
    add_sheets(&root, styles);
    let mut writer = Writer { styles, text, spans: Spans::default() };
    writer.children(&root, Setting::default())?;
    writer.end_paragraph()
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

struct Writer<'a> {
    styles: &'a Styles,
    text: &'a mut Text,
    spans: Spans,
}

impl Writer<'_> {
    fn children(&mut self, element: &Element, setting: Setting) -> Result<()> {
        for child in &element.children {
            match child {
                Node::Text(words) => self.words(words, setting),
                Node::Element(element) => self.element(element, self.setting(element, setting))?,
            }
        }
        Ok(())
    }

    fn setting(&self, element: &Element, inherited: Setting) -> Setting {
        let keeps_spaces = inherited.keeps_spaces || element.name == "pre";
        Setting { look: self.styles.look(element, inherited.look), keeps_spaces }
    }

    fn words(&mut self, words: &str, Setting { look, keeps_spaces }: Setting) {
        // Soft hyphens, and the invisible characters with which newsletters pad their previews.
        let words = words.replace(['\u{ad}', '\u{34f}', '\u{200b}', '\u{feff}'], "").replace('\u{a0}', " ");
        if keeps_spaces {
            return self.spans.push(&words, look);
        }
        for (index, word) in words.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 && !self.spans.ends_in_space() {
                self.spans.push(" ", look);
            }
            self.spans.push(word, look);
        }
    }

    fn element(&mut self, element: &Element, setting: Setting) -> Result<()> {
        let look = setting.look;
        match element.name.as_str() {
            "title" | "script" | "style" | "template" | "rp" | "xml" => {}
            "br" => self.spans.push("\n", look),
            "math" => self.spans.mark(&math::formula(element), look),
            "a" => self.link(element, setting)?,
            "q" => self.between("“", "”", element, setting)?,
            "rt" => self.between("(", ")", element, setting)?,
            "ul" | "ol" => self.list(element, setting)?,
            "table" => self.table(element, setting)?,
            "blockquote" => {
                self.end_paragraph()?;
                let quoted = self.nested(element, setting)?;
                quoted.lines().try_for_each(|line| self.text.line(&format!("> {line}")))?;
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.end_paragraph()?;
                let title = self.nested(element, setting)?;
                self.text.heading(name[1..].parse().unwrap_or(1), &title)?;
            }
            name if name == "pre" || BLOCKS.contains(&name) => self.block(element, setting)?,
            _ => match stand_in(element) {
                Some(mark) => self.spans.mark(&mark, look),
                None => self.children(element, setting)?,
            },
        }
        Ok(())
    }

    fn block(&mut self, element: &Element, setting: Setting) -> Result<()> {
        self.end_paragraph()?;
        self.children(element, setting)?;
        self.end_paragraph()
    }

    fn between(&mut self, open: &str, close: &str, element: &Element, setting: Setting) -> Result<()> {
        self.spans.mark(open, setting.look);
        self.children(element, setting)?;
        self.spans.mark(close, setting.look);
        Ok(())
    }

    fn link(&mut self, link: &Element, setting: Setting) -> Result<()> {
        if ["epub:type", "role"].iter().any(|name| link.attribute(name).is_some_and(|kind| kind.contains("noteref"))) {
            self.spans.mark(&format!("[^{}]", link.words().trim()), setting.look);
            return Ok(());
        }
        self.children(link, setting)?;
        // An address without a scheme leads to another place in the same book.
        if let Some(address) =
            link.attribute("href").filter(|address| address.contains(':') && !address.starts_with("data:"))
        {
            self.spans.address(address, setting.look);
        }
        Ok(())
    }

    fn list(&mut self, list: &Element, setting: Setting) -> Result<()> {
        self.end_paragraph()?;
        let mut number = list.number("start").unwrap_or(1);
        for child in &list.children {
            let item = match child {
                Node::Element(item) => item,
                Node::Text(words) => {
                    self.words(words, setting);
                    continue;
                }
            };
            self.end_paragraph()?;
            let setting = self.setting(item, setting);
            if item.name != "li" {
                // Mail programs put a nested list beside the item, not in it.
                let lines = self.written(|writer| writer.element(item, setting))?;
                lines.lines().try_for_each(|line| self.text.line(&format!("  {line}")))?;
                continue;
            }
            number = item.number("value").unwrap_or(number);
            let content = self.nested(item, setting)?.replace('\n', "\n  ");
            self.text.item(0, &marker(list, number), &content)?;
            number = number.saturating_add(1);
        }
        self.end_paragraph()
    }

    fn table(&mut self, table: &Element, setting: Setting) -> Result<()> {
        let Some(rows) = table::data_rows(table) else { return self.block(table, setting) };
        self.end_paragraph()?;
        if let Some(caption) = table.find("caption") {
            self.block(caption, setting)?;
        }
        let mut columns = table::Columns::default();
        for row in rows {
            let setting = self.setting(row, setting);
            let cells = columns.row(row, |cell| self.nested(cell, self.setting(cell, setting)))?;
            self.text.row(&cells)?;
        }
        Ok(())
    }

    /// An element's content, apart from the text around it.
    fn nested(&self, element: &Element, setting: Setting) -> Result<String> {
        self.written(|writer| writer.children(element, setting))
    }

    fn written(&self, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<String> {
        Text::nested(|text| {
            let mut writer = Writer { styles: self.styles, text, spans: Spans::default() };
            write(&mut writer)?;
            writer.end_paragraph()
        })
    }

    fn end_paragraph(&mut self) -> Result<()> {
        self.text.line(self.spans.take().trim_start_matches('\n'))
    }
}

fn marker(list: &Element, number: usize) -> String {
    match list.attribute("type") {
        _ if list.name == "ul" => "-".to_owned(),
        Some(first @ ("a" | "A")) if (1..=26).contains(&number) => {
            format!("{}.", char::from(first.as_bytes()[0] + number as u8 - 1))
        }
        _ => format!("{number}."),
    }
}

/// The mark for an element that is not text.
fn stand_in(element: &Element) -> Option<String> {
    let named = |what: &str, about: Option<&str>| match about.map(str::trim).filter(|about| !about.is_empty()) {
        Some(about) => format!("[{what}: {}]", about.split_whitespace().collect::<Vec<_>>().join(" ")),
        None => format!("[{what}]"),
    };
    let about = ["alt", "title", "aria-label"].into_iter().find_map(|name| element.attribute(name));
    Some(match element.name.as_str() {
        // Mail is full of pictures of one pixel, which space things out or count readers.
        "img" if ["width", "height"].iter().any(|side| element.number(side).is_some_and(|pixels| pixels <= 1)) => {
            String::new()
        }
        "img" => named("Picture", about),
        "svg" => named("Picture", about.or(Some(&element.words()))),
        "audio" => named("Audio", about),
        "video" => named("Video", about),
        "iframe" | "embed" | "object" | "canvas" => named("Embedded content", about.or(Some(&element.words()))),
        "input" => match element.attribute("type") {
            Some("checkbox" | "radio") if element.attribute("checked").is_some() => "[x]".to_owned(),
            Some("checkbox" | "radio") => "[ ]".to_owned(),
            Some("hidden") => String::new(),
            _ => format!("[{}]", element.attribute("value").unwrap_or_default()),
        },
        _ => return None,
    })
}
