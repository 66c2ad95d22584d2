//! How the paragraphs of a shape look at each depth. A slide inherits that from its layout, and that from its master.

use std::rc::Rc;

use batas_documents::model::Marker;
use roxmltree::Node;

use super::paragraphs::font;
use super::tone::{Tone, is_adorned};
use crate::numerals::Numerals;
use crate::office::xml::{attribute, content, find, name, number};

pub(crate) const DEPTHS: usize = 9;

#[derive(Clone, PartialEq)]
pub(crate) enum Bullet {
    None,
    Sign(Marker),
    /// `scheme` is such as `alphaLcParenR`.
    Number {
        scheme: String,
        start: usize,
    },
}

/// Without its tint or shade.
#[derive(Clone)]
pub(crate) struct Colour {
    /// Such as `schemeClr`.
    pub kind: &'static str,
    pub value: String,
}

impl Colour {
    /// From the settings of a run.
    pub(crate) fn of(look: Node) -> Option<Self> {
        let of_kind =
            |kind| Some(Self { kind, value: attribute(find(look, &["solidFill", kind])?, "val")?.to_owned() });
        ["schemeClr", "srgbClr", "prstClr"].into_iter().find_map(of_kind)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Level {
    pub bullet: Option<Bullet>,
    /// Of the font, in hundredths of a point.
    pub size: Option<usize>,
    pub colour: Option<Colour>,
    /// The same as it shows.
    pub(super) tone: Option<Rc<Tone>>,
    /// Its letters have an outline, a shadow or the like.
    pub(super) is_adorned: bool,
    /// How much of a line's spare room lies left of it.
    pub(super) side: Option<f64>,
    pub(super) margin: Option<f64>,
    /// Of the first line, from the margin.
    pub(super) indent: Option<f64>,
}

impl Level {
    /// From a paragraph's settings, or those of one depth.
    fn of(settings: Node) -> Self {
        let bullet = content(settings).find_map(|node| match name(node) {
            "buNone" => Some(Bullet::None),
            // Some themes have a space for a bullet.
            "buChar" if attribute(node, "char") == Some(" ") => Some(Bullet::None),
            "buChar" | "buBlip" => Some(Bullet::Sign(Marker::bullet(
                attribute(node, "char").unwrap_or_default(),
                font(settings, "buFont"),
            ))),
            "buAutoNum" => Some(Bullet::Number {
                scheme: attribute(node, "type").unwrap_or_default().to_owned(),
                start: number(node, "startAt").unwrap_or(1),
            }),
            _ => None,
        });
        let [margin, indent] = ["marL", "indent"].map(|wanted| attribute(settings, wanted)?.parse().ok());
        let look = find(settings, &["defRPr"]);
        Self {
            bullet,
            size: look.and_then(|look| number(look, "sz")),
            colour: look.and_then(Colour::of),
            tone: look.and_then(Tone::of_text).map(Rc::new),
            is_adorned: look.is_some_and(is_adorned),
            side: attribute(settings, "algn").map(|side| match side {
                "ctr" => 0.5,
                "r" => 1.0,
                _ => 0.0,
            }),
            margin,
            indent,
        }
    }

    /// Where its first line starts.
    pub(super) fn edge(&self) -> f64 {
        self.margin.unwrap_or(0.0) + self.indent.unwrap_or(0.0)
    }

    fn or(self, inherited: &Self) -> Self {
        Self {
            bullet: self.bullet.or_else(|| inherited.bullet.clone()),
            size: self.size.or(inherited.size),
            colour: self.colour.or_else(|| inherited.colour.clone()),
            tone: self.tone.or_else(|| inherited.tone.clone()),
            is_adorned: self.is_adorned || inherited.is_adorned,
            side: self.side.or(inherited.side),
            margin: self.margin.or(inherited.margin),
            indent: self.indent.or(inherited.indent),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Levels([Level; DEPTHS]);

impl Levels {
    /// From a shape's `lstStyle`, or a master's style.
    pub(super) fn of(style: Option<Node>) -> Self {
        let mut levels = Self::default();
        for settings in style.into_iter().flat_map(content) {
            let depth = name(settings).strip_prefix("lvl").and_then(|rest| rest.strip_suffix("pPr")?.parse().ok());
            if let Some(level) = depth.and_then(|depth: usize| levels.0.get_mut(depth.checked_sub(1)?)) {
                *level = Level::of(settings);
            }
        }
        levels
    }

    pub(super) fn bulleted() -> Self {
        Self(std::array::from_fn(|_| Level { bullet: Some(Bullet::Sign(Marker::Bullet)), ..Level::default() }))
    }

    pub(super) fn or(self, inherited: &Self) -> Self {
        Self(std::array::from_fn(|depth| self.0[depth].clone().or(&inherited.0[depth])))
    }

    pub(crate) fn at(&self, depth: usize) -> &Level {
        &self.0[depth.min(DEPTHS - 1)]
    }

    /// Its depth, and how it looks with its own settings.
    pub(crate) fn of_paragraph(&self, paragraph: Node) -> (usize, Level) {
        let settings = find(paragraph, &["pPr"]);
        let depth = settings.and_then(|settings| number(settings, "lvl")).unwrap_or(0).min(DEPTHS - 1);
        (depth, settings.map(Level::of).unwrap_or_default().or(self.at(depth)))
    }
}

pub(super) fn numbered(scheme: &str, count: usize) -> String {
    let kinds = [
        ("arabicDb", "decimalFullWidth"),
        ("arabicP", "decimal"),
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
        ("circleNum", "decimalEnclosedCircle"),
        ("ea1", "chineseCounting"),
        ("hebrew2", "hebrew2"),
        ("thaiNum", "thaiNumbers"),
        ("hindiNum", "hindiNumbers"),
    ];
    let kind = kinds.iter().find(|(start, _)| scheme.starts_with(start)).map_or("", |(_, kind)| kind);
    match Numerals::named(kind).spell(count) {
        number if scheme.ends_with("ParenBoth") => format!("({number})"),
        number if scheme.ends_with("ParenR") => format!("{number})"),
        number if scheme.ends_with("Minus") => format!("{number}-"),
        number if scheme.ends_with("Plain") => number,
        number => format!("{number}."),
    }
}
