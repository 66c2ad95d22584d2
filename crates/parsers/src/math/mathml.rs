//! MathML.

use batas_documents::model::Math;

use crate::tree::Element;

pub(super) fn read(element: &Element) -> Math {
    let mut parts = element.elements().map(read);
    let mut next = || parts.next().unwrap_or_default();
    let none = Math::default;
    match element.name.as_str() {
        "mi" | "mtext" | "ms" if element.words().trim().chars().count() > 1 => Math::Word(element.words()),
        "mspace" => Math::Text(" ".to_owned()),
        "annotation" | "annotation-xml" | "mphantom" => none(),
        name if matches!(name, "mi" | "mn" | "mo" | "mtext" | "ms") || element.elements().next().is_none() => {
            Math::Text(element.words().trim().to_owned())
        }
        "mfrac" if element.attribute("linethickness") == Some("0") => Math::Stack(Box::new([next(), next()])),
        "mfrac" => Math::Fraction(Box::new([next(), next()])),
        "msub" | "munder" => Math::scripts(next(), next(), none()),
        "msup" => Math::scripts(next(), none(), next()),
        "mover" => Math::Over(Box::new([next(), next()])),
        "msubsup" | "munderover" => Math::scripts(next(), next(), next()),
        "mmultiscripts" => {
            let (base, mut before, mut after) = (next(), Vec::new(), Vec::new());
            let mut side = &mut after;
            for (script, part) in element.elements().skip(1).zip(parts) {
                if script.name == "mprescripts" { side = &mut before } else { side.push(part) }
            }
            let scripted = |base, scripts: Vec<Math>| {
                let mut scripts = scripts.into_iter();
                Math::scripts(base, scripts.next().unwrap_or_default(), scripts.next().unwrap_or_default())
            };
            Math::Row(vec![scripted(none(), before), scripted(base, after)])
        }
        "msqrt" => Math::Root(Box::new([none(), Math::Row(parts.collect())])),
        "mroot" => {
            let under = next();
            Math::Root(Box::new([next(), under]))
        }
        "mfenced" => {
            let sign = |name, usual| element.attribute(name).unwrap_or(usual).to_owned();
            let (open, close) = (sign("open", "("), sign("close", ")"));
            Math::Fenced { open, separator: ", ".to_owned(), close, items: parts.collect() }
        }
        "menclose" if element.attribute("notation").is_some_and(|notation| notation.contains("strike")) => {
            Math::Struck(Box::new(Math::Row(parts.collect())))
        }
        "mtable" => Math::Matrix(element.elements().map(|row| row.elements().map(read).collect()).collect()),
        "mstack" | "mlongdiv" => Math::Loose(parts.collect()),
        _ => Math::Row(parts.collect()),
    }
}
