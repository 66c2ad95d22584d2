//! The markup of the formats that a caller can ask for. What Excel could not open is refused.

use batas_documents::CellFormat;

use crate::edit::{Outcome, refuse};
use crate::office::sheets::xlsx::tags::{Tag, named, spliced, tags};

/// The order in which a font has its settings.
const FONT_ORDER: [&str; 15] = [
    "b",
    "i",
    "strike",
    "condense",
    "extend",
    "outline",
    "shadow",
    "u",
    "vertAlign",
    "sz",
    "color",
    "name",
    "family",
    "charset",
    "scheme",
];
const MAX_CODE: usize = 255;

/// Nothing for `none`.
fn colour(given: &str) -> Outcome<Option<String>> {
    match given.trim_start_matches('#') {
        "none" => Ok(None),
        digits if digits.len() == 6 && digits.bytes().all(|it| it.is_ascii_hexdigit()) => {
            Ok(Some(format!("FF{}", digits.to_uppercase())))
        }
        _ => refuse(format!("{given:?} is not a colour. Give one such as #FFCC00, or none.")),
    }
}

/// `p` is the prefix of the part's elements, here and below.
pub(super) fn font(old: &str, format: &CellFormat, p: &str) -> Outcome<String> {
    let inside = tags(old).skip_while(|tag| tag.name() != "font").skip(1).take_while(|tag| tag.name() != "font");
    let closed =
        |tag: Tag| if tag.is_empty() { tag.text.to_owned() } else { format!("{}/>", tag.text.trim_end_matches('>')) };
    let mut settings: Vec<_> = inside.filter(|tag| !tag.is_end()).map(closed).collect();
    let mut set = |name: &str, attributes: Option<String>| {
        settings.retain(|tag| Tag::new(tag).name() != name);
        settings.extend(attributes.map(|attributes| format!("<{p}{name}{attributes}/>")));
    };
    for (name, is_on) in [("b", format.bold), ("i", format.italic)] {
        is_on.into_iter().for_each(|is_on| set(name, is_on.then(String::new)));
    }
    if let Some(given) = &format.color {
        set("color", colour(given)?.map(|rgb| format!(r#" rgb="{rgb}""#)));
    }
    settings.sort_by_key(|tag| FONT_ORDER.iter().position(|name| *name == Tag::new(tag).name()));
    Ok(format!("<{p}font>{}</{p}font>", settings.concat()))
}

pub(super) fn fill(given: &str, p: &str) -> Outcome<String> {
    Ok(match colour(given)? {
        Some(rgb) => format!(
            r#"<{p}fill><{p}patternFill patternType="solid"><{p}fgColor rgb="{rgb}"/><{p}bgColor indexed="64"/></{p}patternFill></{p}fill>"#
        ),
        None => format!(r#"<{p}fill><{p}patternFill patternType="none"/></{p}fill>"#),
    })
}

/// A style with the alignment and wrapping that are asked for.
pub(super) fn aligned(style: &str, format: &CellFormat, p: &str) -> String {
    let old = named(style, "alignment").next();
    let mut tag = old.map_or_else(|| format!("<{p}alignment/>"), |tag| tag.text.to_owned());
    if let Some(align) = format.align {
        tag = Tag::new(&tag).with("horizontal", format!("{align:?}").to_lowercase());
    }
    if let Some(wraps) = format.wrap {
        tag = Tag::new(&tag).with("wrapText", u8::from(wraps));
    }
    match (old, tags(style).next()) {
        (Some(old), _) => spliced(style, vec![(old.span(), tag)]),
        (None, Some(start)) if !start.is_empty() => spliced(style, vec![(start.end()..start.end(), tag)]),
        _ => format!("{}{tag}</{p}xf>", Tag::new(style).opened()),
    }
}

pub(super) fn check_number_format(code: &str) -> Outcome<()> {
    let (mut rest, mut sections) = (code, 1);
    let mut is_sound = code.chars().count() <= MAX_CODE && !code.contains(char::is_control);
    while let Some(first) = rest.chars().next().filter(|_| is_sound) {
        let word = ["General", "AM/PM", "A/P", "E+", "E-"]
            .into_iter()
            .find(|it| rest.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it)));
        let after = &rest[first.len_utf8()..];
        let next = match first {
            _ if let Some(word) = word => Some(&rest[word.len()..]),
            '"' => after.split_once('"').map(|(_, next)| next),
            '[' => after.split_once(']').map(|(_, next)| next),
            '\\' | '_' | '*' => after.chars().next().map(|it| &after[it.len_utf8()..]),
            _ => (!first.is_ascii_alphabetic() || "ymdhs".contains(first.to_ascii_lowercase())).then_some(after),
        };
        sections += usize::from(first == ';');
        (is_sound, rest) = (next.is_some() && sections <= 4, next.unwrap_or_default());
    }
    if is_sound {
        return Ok(());
    }
    refuse(format!(
        "{code:?} is not a number format. Give one such as #,##0.00, 0% or yyyy-mm-dd, with any words in quotes."
    ))
}

/// The start of a sheet, with these widths for some first and last columns.
pub(super) fn with_widths(head: &str, widths: &[(usize, usize, u64)], p: &str) -> String {
    let stored = |tag: Tag| {
        Some((tag.number("min")?, tag.number("max")?, format!("{}/>", tag.text.trim_end_matches(['/', '>']))))
    };
    let mut columns: Vec<_> = named(head, "col").filter_map(stored).collect();
    for (first, last, width) in widths.iter().map(|(first, last, width)| (first + 1, last + 1, width)) {
        let sized = |tag: &str| Tag::new(&Tag::new(tag).with("width", width)).with("customWidth", 1);
        let (plain, mut new, mut next) = (sized(&format!(r#"<{p}col min="" max=""/>"#)), Vec::new(), first);
        columns.sort();
        for (min, max, tag) in columns {
            new.push((next, last.min(min.saturating_sub(1)), plain.clone()));
            new.push((min.max(first), max.min(last), sized(&tag)));
            new.extend([(min, max.min(first - 1), tag.clone()), (min.max(last + 1), max, tag)]);
            next = next.max(max.saturating_add(1));
        }
        new.push((next, last, plain));
        columns = new.into_iter().filter(|(min, max, _)| min <= max).collect();
    }
    columns.sort();
    let all: String =
        columns.iter().map(|(min, max, tag)| Tag::new(&Tag::new(tag).with("min", min)).with("max", max)).collect();
    let head = super::parts::without_elements(head, &|tag| tag.name() == "cols");
    let place = named(&head, "sheetData").next().map_or(head.len(), |tag| tag.start);
    spliced(&head, vec![(place..place, format!("<{p}cols>{all}</{p}cols>"))])
}
