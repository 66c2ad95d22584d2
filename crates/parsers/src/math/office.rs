//! Office's markup for equations.

use batas_documents::model::Math;

use crate::tree::Element;

fn child<'a>(parent: &'a Element, name: &str) -> Option<&'a Element> {
    parent.elements().find(|child| child.name == name)
}

/// XML has a setting in an attribute, and RTF as text.
fn value(setting: &Element) -> String {
    setting.attribute("val").map_or_else(|| setting.words().trim().to_owned(), str::to_owned)
}

pub(super) fn read(element: &Element) -> Math {
    let part = |name| child(element, name).map(read).unwrap_or_default();
    let pair = |first, second| Box::new([part(first), part(second)]);
    let parts = |of: &Element, name: &str| of.elements().filter(|it| it.name == name).map(read).collect::<Vec<_>>();
    let properties = format!("{}Pr", element.name);
    let option = |name| element.elements().filter(|it| it.name == properties).find_map(|it| child(it, name)).map(value);
    let sign = |name, usual: &str| option(name).unwrap_or_else(|| usual.to_owned());
    let switch = |name| option(name).map(|value| !matches!(&*value, "0" | "false" | "off"));
    let is_on = |name| switch(name) == Some(true);
    let none = Math::default;
    match element.name.as_str() {
        "t" => Math::Text(element.words()),
        "del" | "moveFrom" | "Fallback" => none(),
        other if other.ends_with("Pr") => none(),
        "r" if is_on("strike") => Math::Struck(Box::new(part("t"))),
        "oMathPara" => Math::Lines(parts(element, "oMath")),
        "f" if sign("type", "") == "noBar" => Math::Stack(pair("num", "den")),
        "f" => Math::Fraction(pair("num", "den")),
        "sSup" | "sSub" | "sSubSup" => Math::scripts(part("e"), part("sub"), part("sup")),
        "sPre" => Math::Row(vec![Math::scripts(none(), part("sub"), part("sup")), part("e")]),
        "limLow" => Math::scripts(part("e"), part("lim"), none()),
        "limUpp" => Math::scripts(part("e"), none(), part("lim")),
        "rad" => Math::Root(Box::new([if is_on("degHide") { none() } else { part("deg") }, part("e")])),
        "nary" => {
            let sign = Math::scripts(Math::Text(sign("chr", "∫")), part("sub"), part("sup"));
            Math::Operator(Box::new([sign, part("e")]))
        }
        "d" => Math::Fenced {
            open: sign("begChr", "("),
            separator: sign("sepChr", "|"),
            close: sign("endChr", ")"),
            items: parts(element, "e"),
        },
        "func" => Math::Function(pair("fName", "e")),
        "acc" => Math::Over(Box::new([part("e"), Math::Text(sign("chr", "^"))])),
        "bar" if sign("pos", "") == "top" => Math::Over(Box::new([part("e"), Math::Text("¯".to_owned())])),
        "bar" => Math::Underlined(Box::new(part("e"))),
        "groupChr" => Math::Spanned(sign("chr", "⏟"), Box::new(part("e"))),
        "borderBox" if ["strikeH", "strikeBLTR", "strikeTLBR"].into_iter().any(is_on) => {
            Math::Struck(Box::new(part("e")))
        }
        "phant" if switch("show") == Some(false) => none(),
        "eqArr" => Math::System(parts(element, "e")),
        // PowerPoint wraps a whole equation in an `m` of its own, which has no rows.
        "m" if child(element, "mr").is_some() => {
            Math::Matrix(element.elements().filter(|it| it.name == "mr").map(|row| parts(row, "e")).collect())
        }
        _ => Math::Row(element.elements().map(read).collect()),
    }
}
