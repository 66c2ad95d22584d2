//! The text of an RTF file.
//!
//! RTF is a tree of groups in braces. A control word changes a setting until its group ends, or says
//! that the group's text belongs somewhere else: to a table of fonts, a footnote, a picture. So the
//! reader keeps a stack of groups, each with its settings, its [`Target`] and what its end must do.

mod field;
mod fonts;
mod formula;
mod story;
mod tokens;

use std::collections::HashMap;

use batas_documents::model::{self, Block, Inline, Look, Note, NoteName, Script};
use batas_documents::render::Renderer;
use batas_documents::{Extract, Problem};
use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};

use crate::{Result, math};
use field::Field;
use fonts::Font;
use formula::Formula;
use story::{Role, Story};
use tokens::{Token, Tokens, characters};

/// Real files nest a dozen deep.
const MAX_DEPTH: usize = 1000;
/// In half points. Less only adjusts the look.
const LEAST_SHIFT: i32 = 4;
/// Groups that hold no text of the document's, and may lack the `\*` that says so. The last three
/// repeat something for older readers.
const SKIPPED: [&str; 14] = [
    "colortbl",
    "stylesheet",
    "info",
    "listtable",
    "listoverridetable",
    "filetbl",
    "revtbl",
    "pn",
    "xe",
    "tc",
    "mmathPict",
    "nonshppict",
    "shprslt",
    "nonesttables",
];
/// Groups that start with `\*`, and whose content is wanted all the same.
const ENTERED: [&str; 4] = ["shppict", "shpinst", "picprop", "do"];

/// Where a group's text goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Target {
    #[default]
    Story,
    /// Nowhere, and nothing in the group counts.
    Skipped,
    /// Nowhere, but groups inside may have a target of their own.
    Settings,
    FontTable,
    Instruction,
    Choice,
    /// The name of a property of a picture or a shape.
    Property,
    Description,
}

/// What happens when a group ends.
#[derive(Clone, Copy, Default)]
enum Ending {
    #[default]
    Nothing,
    Field,
    FormulaPart,
    /// A story, which goes after the body under its label.
    Note(&'static str),
    TextBox,
    Picture,
    Shape,
}

#[derive(Clone, Copy, Default)]
struct Group {
    target: Target,
    ending: Ending,
    look: Look,
    is_deleted: bool,
    font: Option<i32>,
    paragraph: Role,
    /// How many characters follow each `\u`, for readers that do not know it.
    fallback_length: usize,
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer_groups: Vec<Group>,
    story: Story,
    outer_stories: Vec<Story>,
    fields: Vec<Field>,
    fonts: HashMap<i32, Font>,
    default_font: i32,
    encoding: Option<&'static Encoding>,
    /// Text that is not decoded yet, since a character may take several bytes or two `\u`.
    bytes: Vec<u8>,
    units: Vec<u16>,
    fallback_left: usize,
    /// The word before was `\*`: the group is to be skipped if this one is unknown.
    is_optional: bool,
    property: String,
    /// The alternative text of the picture or shape that is being read.
    description: String,
    formula: Formula,
    notes: Vec<Block>,
    footnotes: usize,
    comments: usize,
    has_changes: bool,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Extract> {
    let mut reader = Reader { group: Group { fallback_length: 1, ..Group::default() }, ..Reader::default() };
    let start = memchr::memchr(b'{', bytes).ok_or(Problem::Damaged)?;
    for token in Tokens(&bytes[start..]) {
        reader.token(token)?;
    }
    reader.finish()
}

impl Reader {
    fn token(&mut self, token: Token) -> Result<()> {
        match token {
            Token::Open | Token::Close => {
                self.flush();
                (self.fallback_left, self.is_optional) = (0, false);
                if matches!(token, Token::Open) { self.open()? } else { self.close() }
            }
            _ if self.group.target == Target::Skipped => {}
            _ if self.fallback_left > 0 => self.fallback_left -= 1,
            Token::Byte(_) if self.group.target == Target::Settings => {}
            Token::Byte(byte) => {
                self.flush_units();
                self.bytes.push(byte);
            }
            Token::Word("u", Some(unit)) => {
                self.flush_bytes();
                self.units.push(unit as u16);
                self.fallback_left = self.group.fallback_length;
            }
            // It may stand between the two halves of one character.
            Token::Word("uc", length) => self.group.fallback_length = length.unwrap_or(1).clamp(0, 8) as usize,
            Token::Word(word, number) => {
                self.flush();
                let is_optional = std::mem::replace(&mut self.is_optional, word == "*");
                let is_known = self.redirect(word) || self.set(word, number) || self.write(word);
                if is_optional && !is_known && !ENTERED.contains(&word) {
                    self.group.target = Target::Skipped;
                }
            }
        }
        Ok(())
    }

    fn open(&mut self) -> Result<()> {
        if self.outer_groups.len() == MAX_DEPTH {
            return Err(Problem::Damaged);
        }
        self.outer_groups.push(self.group);
        self.group.ending = Ending::Nothing;
        Ok(())
    }

    fn close(&mut self) {
        let Some(outer) = self.outer_groups.pop() else { return };
        match std::mem::replace(&mut self.group, outer).ending {
            Ending::Nothing => {}
            Ending::Field => {
                if let Some(field) = self.fields.pop().filter(|_| self.is_shown()) {
                    field.finish(&mut self.story.spans, self.group.look);
                }
            }
            Ending::FormulaPart => {
                if let Some(whole) = self.formula.close() {
                    self.mark(math::office(&whole));
                }
            }
            Ending::Shape if self.description.is_empty() => {}
            ending @ (Ending::Picture | Ending::Shape) => {
                let what = if matches!(ending, Ending::Picture) { "Picture" } else { "Drawing" };
                let mark = Inline::mark(what, &std::mem::take(&mut self.description));
                // A shape's picture lies among its settings.
                if !self.group.is_deleted {
                    self.story.spans.add(mark, self.group.look);
                }
            }
            Ending::TextBox => {
                let content = self.end_story();
                self.story.spans.add(Inline::inset("Text box", content), self.group.look);
            }
            Ending::Note(label) => {
                let content = self.end_story();
                let note = |name, content| Block::Note(Note { name, author: None, is_resolved: false, content });
                let note = match label {
                    "footnote" => note(NoteName::Footnote(self.footnotes.to_string()), content),
                    "comment" => note(NoteName::Comment(self.comments.to_string()), content),
                    _ => Block::labelled(label, content),
                };
                // Each section repeats its header.
                if !note.is_blank() && !self.notes.iter().rev().take(8).any(|earlier| *earlier == note) {
                    self.notes.push(note);
                }
            }
        }
    }

    /// Words that say where the group's text goes.
    fn redirect(&mut self, word: &str) -> bool {
        // A group ends in one way only, or the stacks of stories and fields would fall out of step.
        if !matches!(self.group.ending, Ending::Nothing) {
            return false;
        }
        match word {
            _ if SKIPPED.contains(&word) => self.group.target = Target::Skipped,
            "fonttbl" => self.group.target = Target::FontTable,
            "fldinst" => self.group.target = Target::Instruction,
            "sp" | "formfield" | "upr" | "nesttableprops" => self.group.target = Target::Settings,
            "ud" if self.group.target == Target::Settings => self.group.target = Target::Story,
            "ffl" => {
                self.group.target = Target::Choice;
                self.change_field(|field| field.choices.push(String::new()));
            }
            "field" => {
                self.fields.push(Field::default());
                self.group.ending = Ending::Field;
            }
            "pict" | "NeXTGraphic" => (self.group.target, self.group.ending) = (Target::Settings, Ending::Picture),
            "shp" | "shpgrp" => self.group.ending = Ending::Shape,
            "object" => {
                self.mark(Inline::mark("Embedded object, not shown", ""));
                self.group.target = Target::Skipped;
            }
            "footnote" => {
                self.footnotes += 1;
                self.mark(Inline::Reference(NoteName::Footnote(self.footnotes.to_string()), None));
                self.start_story(Ending::Note("footnote"));
            }
            "annotation" => {
                self.comments += 1;
                let look = Look { is_hidden: false, ..self.group.look };
                self.story.spans.add(Inline::Reference(NoteName::Comment(self.comments.to_string()), None), look);
                self.start_story(Ending::Note("comment"));
            }
            "header" | "headerl" | "headerr" | "headerf" => self.start_story(Ending::Note("Header")),
            "footer" | "footerl" | "footerr" | "footerf" => self.start_story(Ending::Note("Footer")),
            "shptxt" | "dptxbxtext" => self.start_story(Ending::TextBox),
            "sn" => (self.group.target, self.property) = (Target::Property, String::new()),
            "sv" if self.property.trim() == "wzDescription" => self.group.target = Target::Description,
            "mmathPr" => self.group.target = Target::Skipped,
            _ if self.formula.open(word) => self.group.ending = Ending::FormulaPart,
            _ => return false,
        }
        true
    }

    /// Words that change a setting.
    fn set(&mut self, word: &str, number: Option<i32>) -> bool {
        let (is_on, value) = (number != Some(0), number.unwrap_or(0));
        let group = &mut self.group;
        let shifted = |script| if number.is_none_or(|shift| shift >= LEAST_SHIFT) { script } else { Script::Level };
        match word {
            "plain" => (group.look, group.is_deleted, group.font) = (Look::default(), false, None),
            "strike" | "striked" => group.look.is_struck = is_on,
            "v" => group.look.is_hidden = is_on,
            "super" => group.look.script = if is_on { Script::Raised } else { Script::Level },
            "sub" => group.look.script = if is_on { Script::Lowered } else { Script::Level },
            "up" => group.look.script = shifted(Script::Raised),
            "dn" => group.look.script = shifted(Script::Lowered),
            "nosupersub" => group.look.script = Script::Level,
            "deleted" => (group.is_deleted, self.has_changes) = (is_on, true),
            "revised" => self.has_changes = true,
            "pard" => group.paragraph = Role::default(),
            "trowd" if group.target == Target::Story => self.story.edges.clear(),
            "cellx" if group.target == Target::Story => self.story.edges.push(value),
            "intbl" => group.paragraph.is_in_table = true,
            "outlinelevel" => group.paragraph.heading_level = (0..9).contains(&value).then_some(value as usize + 1),
            "f" => group.font = Some(value),
            "deff" => self.default_font = value,
            "mac" => self.encoding = Some(MACINTOSH),
            "ansicpg" => self.encoding = fonts::encoding_of(value),
            "fcharset" => self.font().set_charset(value),
            "cpg" => self.font().encoding = fonts::encoding_of(value),
            "ffres" => self.change_field(|field| field.state = number),
            "ffdefres" => self.change_field(|field| field.default_state = value),
            _ => return false,
        }
        true
    }

    /// Words that stand for characters, or end something.
    fn write(&mut self, word: &str) -> bool {
        match word {
            "par" | "sect" | "cell" | "row" if self.group.target != Target::Story => {}
            "par" | "sect" if self.group.is_deleted => {}
            "par" | "sect" => self.story.end_paragraph(self.group.paragraph),
            "row" => self.story.end_row(),
            "cell" => self.story.end_cell(),
            "nestrow" => self.story.end_inner_row(),
            "nestcell" => self.story.end_inner_cell(),
            "chpgn" => self.mark(Inline::mark("page number", "")),
            "chdate" | "chdpl" | "chdpa" => self.mark(Inline::mark("today's date", "")),
            _ => return characters(word).map(|characters| self.add(characters, self.group.look)).is_some(),
        }
        true
    }

    fn start_story(&mut self, ending: Ending) {
        self.outer_stories.push(std::mem::take(&mut self.story));
        self.group = Group { ending, fallback_length: self.group.fallback_length, ..Group::default() };
    }

    fn end_story(&mut self) -> Vec<Block> {
        std::mem::replace(&mut self.story, self.outer_stories.pop().unwrap_or_default()).finish()
    }

    fn change_field(&mut self, change: impl FnOnce(&mut Field)) {
        if let Some(field) = self.fields.last_mut() {
            change(field);
        }
    }

    fn font(&mut self) -> &mut Font {
        self.fonts.entry(self.group.font.unwrap_or(self.default_font)).or_default()
    }

    fn flush(&mut self) {
        self.flush_bytes();
        self.flush_units();
    }

    fn flush_bytes(&mut self) {
        if self.bytes.is_empty() {
            return;
        }
        let (bytes, encoding) = (std::mem::take(&mut self.bytes), self.encoding.unwrap_or(WINDOWS_1252));
        let is_text = self.group.target == Target::Story;
        let (look, font) = (self.group.look, self.font());
        if is_text && font.is_pictorial() {
            let look = Look { font: font.symbols(), ..look };
            return self.add(&bytes.into_iter().map(fonts::symbol).collect::<String>(), look);
        }
        let text = font.encoding.unwrap_or(encoding).decode_without_bom_handling(&bytes).0;
        self.add(&text, look);
    }

    fn flush_units(&mut self) {
        for character in String::from_utf16_lossy(&std::mem::take(&mut self.units)).chars() {
            let font = if model::Font::is_private(character) { self.font().symbols() } else { model::Font::Letters };
            self.add(character.encode_utf8(&mut [0; 4]), Look { font, ..self.group.look });
        }
    }

    fn add(&mut self, text: &str, look: Look) {
        match self.group.target {
            Target::Story if !self.group.is_deleted => {
                if !self.formula.add(text) {
                    self.story.spans.push(text, look);
                }
                self.change_field(|field| field.has_result |= !text.is_empty());
            }
            Target::FontTable => self.font().name += text.trim_end_matches(';'),
            Target::Property => self.property += text,
            Target::Description => self.description += text,
            Target::Instruction => self.change_field(|field| field.instruction += text),
            Target::Choice => {
                self.change_field(|field| field.choices.iter_mut().rev().take(1).for_each(|choice| *choice += text))
            }
            _ => {}
        }
    }

    fn is_shown(&self) -> bool {
        self.group.target == Target::Story && !self.group.is_deleted
    }

    fn mark(&mut self, mark: Inline) {
        if self.is_shown() {
            self.story.spans.add(mark, self.group.look);
        }
    }

    fn finish(mut self) -> Result<Extract> {
        self.flush();
        let is_cut_short = !self.outer_groups.is_empty();
        while !self.outer_groups.is_empty() {
            self.close();
        }
        let mut text = Renderer::default();
        text.extend(&self.story.finish())?;
        if is_cut_short {
            text.push(&Block::mark("The file ends too early.", ""))?;
        }
        text.push(&Block::Gap)?;
        text.extend(&self.notes)?;
        if self.has_changes {
            text.remark("The document has tracked changes, which are shown as accepted.");
        }
        Ok(text.finish())
    }
}
