//! A new Word document from Markdown. It uses Word's own styles and lists, so that a person can go on working in it.

mod parts;

use std::fmt::Write;

use batas_documents::{Edited, Part};
use pulldown_cmark::{Alignment, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{Outcome, check_storable, escaped, refuse};
use crate::office;
pub(super) use parts::TEXT_WIDTH;
use parts::{INDENT, LEVELS, List};

/// The most that Word allows.
const MAX_COLUMNS: usize = 63;
const RULE: &str =
    r#"<w:p><w:pPr><w:pBdr><w:bottom w:val="single" w:sz="6" w:space="1" w:color="auto"/></w:pBdr></w:pPr></w:p>"#;

pub(super) fn document(markdown: &str) -> Outcome<Edited> {
    let mut body = Body::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
        body.take(event)?;
    }
    body.end_paragraph();
    if !body.markup.ends_with("</w:p>") {
        body.markup += "<w:p/>";
    }
    let bytes = parts::package(&body.markup, &body.lists, &body.addresses).finish()?;
    let read = office::read(&bytes, &Part::default())?.text;
    let mut letters = read.chars();
    if !body.words.chars().filter(|own| own.is_alphanumeric()).all(|own| letters.any(|letter| letter == own)) {
        return refuse("The result did not read back as it should.");
    }
    let remark = "Pictures are not embedded: each is a link to its address, named by its description.";
    Ok(Edited {
        bytes: Some(bytes),
        remarks: body.has_pictures.then(|| remark.to_owned()).into_iter().collect(),
        ..Edited::default()
    })
}

#[derive(Default)]
struct Body {
    markup: String,
    /// All the text, to be looked for in the result.
    words: String,
    lists: Vec<List>,
    addresses: Vec<String>,
    has_pictures: bool,

    is_in_paragraph: bool,
    /// That of the heading, code or cell that is being written.
    style: Option<String>,
    /// The ids of the lists that are open, outermost first.
    open_lists: Vec<usize>,
    /// An item has begun, and no paragraph has been given its marker yet.
    owes_marker: bool,
    /// A line of code has ended, which makes a break only if another follows.
    owes_break: bool,
    columns: Vec<Alignment>,
    column: Option<usize>,
    /// How many of each are open.
    quotes: usize,
    bold: usize,
    italic: usize,
    struck: usize,
    /// For each open link or picture, whether it began a `hyperlink`, which cannot be nested.
    links: Vec<bool>,
}

impl Body {
    fn take(&mut self, event: Event) -> Outcome<()> {
        match event {
            Event::Start(tag) => self.start(tag)?,
            Event::End(tag) => self.end(tag),
            Event::Code(code) => self.run(&code, "InlineCode")?,
            // It is the only way to break a line in a table's cell. All other HTML stays text.
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => self.line_break()?,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.run(&text, "")?,
            Event::SoftBreak => self.run(" ", "")?,
            Event::HardBreak => self.line_break()?,
            Event::TaskListMarker(is_done) => self.run(if is_done { "☒ " } else { "☐ " }, "")?,
            Event::Rule => {
                self.end_paragraph();
                self.markup += RULE;
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
        Ok(())
    }

    fn start(&mut self, tag: Tag) -> Outcome<()> {
        match tag {
            Tag::Emphasis => self.italic += 1,
            Tag::Strong => self.bold += 1,
            Tag::Strikethrough => self.struck += 1,
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => self.start_link(&format!("mailto:{dest_url}"))?,
            Tag::Link { dest_url, .. } => self.start_link(&dest_url)?,
            Tag::Image { dest_url, .. } => {
                self.has_pictures = true;
                self.start_link(&dest_url)?;
                self.run("Picture: ", "")?;
            }
            block => {
                self.end_paragraph();
                self.start_block(block)?;
            }
        }
        Ok(())
    }

    fn start_block(&mut self, tag: Tag) -> Outcome<()> {
        match tag {
            Tag::Heading { level, .. } => self.style = Some(format!("Heading{}", level as usize)),
            Tag::CodeBlock(_) => self.style = Some("Code".to_owned()),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => {
                self.pay_marker();
                self.lists.push(List { first, level: self.open_lists.len().min(LEVELS - 1) });
                self.open_lists.push(self.lists.len());
            }
            Tag::Item => self.owes_marker = true,
            Tag::Table(columns) if columns.len() > MAX_COLUMNS => {
                return refuse(format!("A table has {} columns, and Word allows {MAX_COLUMNS}.", columns.len()));
            }
            Tag::Table(columns) => {
                self.pay_marker();
                // Two tables with nothing between them would be one.
                let gap = if self.markup.ends_with("</w:tbl>") { "<w:p/>" } else { "" };
                let grid = format!(r#"<w:gridCol w:w="{}"/>"#, TEXT_WIDTH / columns.len().max(1)).repeat(columns.len());
                let _ = write!(
                    self.markup,
                    r#"{gap}<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="5000" w:type="pct"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>"#
                );
                self.columns = columns;
            }
            Tag::TableHead => {
                self.markup += "<w:tr><w:trPr><w:tblHeader/></w:trPr>";
                self.bold += 1;
            }
            Tag::TableRow => self.markup += "<w:tr>",
            Tag::TableCell => {
                self.markup += "<w:tc>";
                (self.column, self.style) =
                    (Some(self.column.map_or(0, |last| last + 1)), Some("TableText".to_owned()));
                self.start_paragraph();
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis => self.italic -= 1,
            TagEnd::Strong => self.bold -= 1,
            TagEnd::Strikethrough => self.struck -= 1,
            TagEnd::Link | TagEnd::Image if self.links.pop() == Some(true) => self.markup += "</w:hyperlink>",
            TagEnd::Link | TagEnd::Image => {}
            block => {
                self.end_paragraph();
                self.style = None;
                self.end_block(block);
            }
        }
    }

    fn end_block(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => drop(self.open_lists.pop()),
            TagEnd::Item => self.pay_marker(),
            TagEnd::Table => self.markup += "</w:tbl>",
            TagEnd::TableHead | TagEnd::TableRow => {
                self.markup += "</w:tr>";
                self.column = None;
                self.bold -= usize::from(tag == TagEnd::TableHead);
            }
            TagEnd::TableCell => self.markup += "</w:tc>",
            _ => {}
        }
    }

    /// An item with no text of its own still has its number.
    fn pay_marker(&mut self) {
        if self.owes_marker {
            self.start_paragraph();
            self.end_paragraph();
        }
    }

    fn start_paragraph(&mut self) {
        if std::mem::replace(&mut self.is_in_paragraph, true) {
            return;
        }
        let depth = self.open_lists.len().min(LEVELS);
        let implied = if depth > 0 { Some("ListParagraph") } else { (self.quotes > 0).then_some("Quote") };
        let style = self.style.as_deref().or(implied).map(|style| format!(r#"<w:pStyle w:val="{style}"/>"#));
        let place = match (self.column.and_then(|column| self.columns.get(column)), self.open_lists.last()) {
            (Some(Alignment::Center), _) => r#"<w:jc w:val="center"/>"#.to_owned(),
            (Some(Alignment::Right), _) => r#"<w:jc w:val="right"/>"#.to_owned(),
            (None, Some(list)) if std::mem::take(&mut self.owes_marker) => {
                format!(r#"<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="{list}"/></w:numPr>"#, depth - 1)
            }
            (None, Some(_)) => format!(r#"<w:ind w:left="{}"/>"#, INDENT * depth),
            // A table leaves no room beneath it.
            (None, None) if style.is_none() && self.markup.ends_with("</w:tbl>") => {
                r#"<w:spacing w:before="160"/>"#.to_owned()
            }
            _ => String::new(),
        };
        let _ = write!(self.markup, "<w:p><w:pPr>{}{place}</w:pPr>", style.unwrap_or_default());
    }

    fn end_paragraph(&mut self) {
        self.owes_break = false;
        if std::mem::take(&mut self.is_in_paragraph) {
            self.markup += "</w:p>";
        }
    }

    fn start_link(&mut self, address: &str) -> Outcome<()> {
        check_storable(address)?;
        let is_link = !address.is_empty() && !address.starts_with('#') && !self.links.contains(&true);
        if is_link {
            self.start_paragraph();
            let _ = write!(self.markup, r#"<w:hyperlink r:id="link{}">"#, self.addresses.len());
            self.addresses.push(address.to_owned());
        }
        self.links.push(is_link);
        Ok(())
    }

    fn line_break(&mut self) -> Outcome<()> {
        self.run("\n", "")
    }

    fn run(&mut self, text: &str, style: &str) -> Outcome<()> {
        check_storable(text)?;
        self.start_paragraph();
        self.words += text;
        let mut content = String::new();
        for piece in text.replace('\r', "").split_inclusive(['\n', '\t']) {
            if std::mem::replace(&mut self.owes_break, piece.ends_with('\n')) {
                content += "<w:br/>";
            }
            let words = piece.trim_end_matches(['\n', '\t']);
            if !words.is_empty() {
                let _ = write!(content, r#"<w:t xml:space="preserve">{}</w:t>"#, escaped(words));
            }
            if piece.ends_with('\t') {
                content += "<w:tab/>";
            }
        }
        let style = if self.links.contains(&true) { "Hyperlink" } else { style };
        let mut look = if style.is_empty() { String::new() } else { format!(r#"<w:rStyle w:val="{style}"/>"#) };
        let switches = [(self.bold, "<w:b/>"), (self.italic, "<w:i/>"), (self.struck, "<w:strike/>")];
        look.extend(switches.into_iter().filter(|(open, _)| *open > 0).map(|(_, switch)| switch));
        if !content.is_empty() {
            let _ = write!(self.markup, "<w:r><w:rPr>{look}</w:rPr>{content}</w:r>");
        }
        Ok(())
    }
}
