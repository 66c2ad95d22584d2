//! How a cell looks, in words.

use roxmltree::Node;

use crate::office::xml::{self, attribute, find, setting, switch};

/// Such as `bold, fill #FFFF00, center`. `parts` are the workbook's fonts, fills and borders, of which the first font
/// is the usual one.
pub(super) fn describe(style: Node, [fonts, fills, borders]: &[Vec<Node>; 3]) -> String {
    let part = |all: &[Node<'_, '_>], id| xml::number(style, id).filter(|index| *index < all.len());
    let mut words = Vec::new();
    if let Some(font) = part(fonts, "fontId").map(|index| fonts[index]) {
        let switches =
            [("b", "bold"), ("i", "italic")].into_iter().filter(|(tag, _)| switch(font, &[tag]) == Some(true));
        words.extend(switches.map(|(_, word)| word.to_owned()));
        let is_underlined = find(font, &["u"]).is_some() && setting(font, &["u"]) != Some("none");
        words.extend(is_underlined.then(|| "underlined".to_owned()));
        let unusual = |tag| setting(font, &[tag]).filter(|value| Some(*value) != setting(fonts[0], &[tag]));
        words.extend(unusual("name").map(str::to_owned));
        words.extend(unusual("sz").map(|size| format!("{size} pt")));
        let [own, usual] = [font, fonts[0]].map(|font| colour(font, &["color"]));
        words.extend(own.filter(|own| Some(own) != usual.as_ref()).map(|colour| format!("colour {colour}")));
    }
    let fill = part(fills, "fillId").and_then(|index| colour(fills[index], &["patternFill", "fgColor"]));
    words.extend(fill.map(|colour| format!("fill {colour}")));
    let sides = part(borders, "borderId").into_iter().flat_map(|index| borders[index].children());
    words.extend(sides.filter_map(|side| Some(format!("{} {} border", attribute(side, "style")?, xml::name(side)))));
    if let Some(alignment) = find(style, &["alignment"]) {
        let is_set = |value: &&str| !["general", "bottom"].contains(value);
        let directions = ["horizontal", "vertical"].into_iter().filter_map(|name| attribute(alignment, name));
        words.extend(directions.filter(is_set).map(|direction| format!("aligned {direction}")));
        words.extend(xml::is_true(attribute(alignment, "wrapText")).then(|| "wrapped".to_owned()));
    }
    words.join(", ")
}

fn colour(node: Node, path: &[&str]) -> Option<String> {
    let colour = find(node, path)?;
    let own =
        attribute(colour, "rgb").map(|argb| format!("#{}", argb.get(argb.len().saturating_sub(6)..).unwrap_or(argb)));
    own.or_else(|| Some(format!("{} of the theme", attribute(colour, "theme")?)))
        .or_else(|| Some(format!("{} of the palette", attribute(colour, "indexed")?)))
}
