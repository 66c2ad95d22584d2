//! Equations on one line, as a person would type them: `(1/2)x^2`, `√(b^2−4ac)`, `∑_(i=1)^n i`.
//!
//! Office has its own markup for them, and OpenDocument uses MathML. Both become [`Term`]s, which
//! know enough of their own shape to get brackets wherever the line would be read another way.

use roxmltree::Node;

use super::xml::{attribute, characters, children, content, find, name, setting, switch};

#[derive(Clone, Copy, Default, PartialEq)]
enum Shape {
    #[default]
    Closed,
    Fraction,
    /// It ends in a raised or lowered part, which a letter or digit after it would seem to join.
    Scripted,
    /// A name of several letters, which stays apart from letters on both sides.
    Word,
}

#[derive(Default)]
struct Term {
    text: String,
    shape: Shape,
}

impl Term {
    fn closed(text: impl Into<String>) -> Self {
        Self { text: text.into(), shape: Shape::Closed }
    }

    fn row(terms: impl Iterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.filter(|term| !term.text.is_empty()).collect();
        if terms.len() == 1 {
            return terms.remove(0);
        }
        let mut row = Self::default();
        for term in terms {
            let follows_letter = term.shape == Shape::Word && row.text.ends_with(char::is_alphabetic);
            if (follows_letter || row.shape == Shape::Scripted) && term.text.starts_with(char::is_alphanumeric) {
                row.text.push(' ');
            }
            row.text += &if term.shape == Shape::Fraction { term.unit() } else { term.text };
            row.shape =
                if matches!(term.shape, Shape::Scripted | Shape::Word) { Shape::Scripted } else { Shape::Closed };
        }
        row
    }

    /// In brackets, unless it is one number, one sign, or in brackets already.
    fn unit(&self) -> String {
        let text = self.text.trim();
        let is_number = text.chars().all(|c| c.is_ascii_digit() || c == '.');
        if is_number || text.chars().count() == 1 || is_bracketed(text) { text.to_owned() } else { format!("({text})") }
    }

    fn fraction(above: Self, below: Self) -> Self {
        Self { text: format!("{}/{}", above.unit(), below.unit()), shape: Shape::Fraction }
    }

    fn scripts(base: Self, lower: Self, upper: Self) -> Self {
        let is_name = matches!(base.text.trim(), "lim" | "log" | "ln" | "sin" | "cos" | "tan" | "max" | "min");
        let mut text = if is_name { base.text } else { base.unit() };
        for (sign, script) in [('_', lower), ('^', upper)] {
            if !script.text.trim().is_empty() {
                text += &format!("{sign}{}", script.unit());
            }
        }
        Self { text, shape: Shape::Scripted }
    }

    fn root(degree: Self, of: Self) -> Self {
        match degree.text.trim() {
            "" => Self::closed(format!("√({})", of.text)),
            degree => Self::closed(format!("root({degree}, {})", of.text)),
        }
    }

    fn call(function: &str, argument: Self) -> Self {
        Self::closed(format!("{function}({})", argument.text))
    }

    fn accent(sign: &str, base: Self) -> Option<Self> {
        let function = match sign.trim() {
            "\u{302}" | "^" | "ˆ" => "hat",
            "\u{303}" | "~" | "˜" => "tilde",
            "\u{304}" | "\u{305}" | "¯" | "‾" | "ˉ" => "bar",
            "\u{307}" | "˙" => "dot",
            "\u{308}" | "¨" => "ddot",
            "\u{20D7}" | "→" => "vec",
            _ => return None,
        };
        Some(Self::call(function, base))
    }
}

fn is_bracketed(text: &str) -> bool {
    let mut depth = 0;
    let closes_first = text.char_indices().find(|(_, c)| {
        depth += i32::from(*c == '(') - i32::from(*c == ')');
        depth == 0
    });
    text.starts_with('(') && closes_first.is_some_and(|(at, _)| at + 1 == text.len())
}

fn joined(terms: impl Iterator<Item = Term>, separator: &str) -> String {
    terms.map(|term| term.text).collect::<Vec<_>>().join(separator)
}

/// An `oMath` or `oMathPara` element of Word, PowerPoint or Excel.
pub(super) fn office(node: Node) -> String {
    office_term(node).text
}

fn office_term(node: Node) -> Term {
    let part = |wanted: &str| find(node, &[wanted]).map(office_term).unwrap_or_default();
    let parts = |wanted: &'static str| children(node, wanted).map(office_term);
    let properties = format!("{}Pr", name(node));
    let option = |wanted: &str| setting(node, &[&properties, wanted]);
    let is_on = |wanted: &str| switch(node, &[&properties, wanted]) == Some(true);
    match name(node) {
        "t" => Term::closed(characters(node)),
        "del" | "moveFrom" => Term::default(),
        other if other.ends_with("Pr") => Term::default(),
        "r" if switch(node, &["rPr", "strike"]) == Some(true) => Term::closed(format!("~~{}~~", part("t").text)),
        "oMathPara" => Term::closed(joined(parts("oMath"), "\n")),
        "f" if option("type") == Some("noBar") => {
            Term::closed(format!("{} atop {}", part("num").unit(), part("den").unit()))
        }
        "f" => Term::fraction(part("num"), part("den")),
        "sSup" | "sSub" | "sSubSup" => Term::scripts(part("e"), part("sub"), part("sup")),
        "sPre" => Term::row([Term::scripts(Term::default(), part("sub"), part("sup")), part("e")].into_iter()),
        "limLow" => Term::scripts(part("e"), part("lim"), Term::default()),
        "limUpp" => Term::scripts(part("e"), Term::default(), part("lim")),
        "rad" => Term::root(if is_on("degHide") { Term::default() } else { part("deg") }, part("e")),
        "nary" => {
            let sign = Term::scripts(Term::closed(option("chr").unwrap_or("∫")), part("sub"), part("sup"));
            Term::closed(format!("{} {}", sign.text, part("e").unit()))
        }
        "d" => {
            let inside = joined(parts("e"), option("sepChr").unwrap_or("|"));
            Term::closed([option("begChr").unwrap_or("("), &inside, option("endChr").unwrap_or(")")].concat())
        }
        "func" => match part("e") {
            argument if is_bracketed(&argument.text) => Term::closed(part("fName").text + &argument.text),
            argument => Term::call(&part("fName").text, argument),
        },
        "acc" => {
            let sign = option("chr").unwrap_or("^");
            let base = part("e");
            let other = Term::closed(base.unit() + sign);
            Term::accent(sign, base).unwrap_or(other)
        }
        "bar" => Term::call(if option("pos") == Some("top") { "bar" } else { "underbar" }, part("e")),
        "groupChr" => Term::closed(option("chr").unwrap_or("⏟").to_owned() + &part("e").unit()),
        "borderBox" if ["strikeH", "strikeBLTR", "strikeTLBR"].into_iter().any(is_on) => {
            Term::closed(format!("~~{}~~", part("e").text))
        }
        "phant" if switch(node, &["phantPr", "show"]) == Some(false) => Term::default(),
        "eqArr" => Term::closed(joined(parts("e"), "; ").replace('&', "")),
        // PowerPoint wraps a whole equation in an `m` of its own, which has no rows.
        "m" if find(node, &["mr"]).is_some() => Term::closed(format!("[{}]", joined(parts("mr"), "; "))),
        "mr" => Term::closed(joined(parts("e"), ", ")),
        _ => Term::row(content(node).map(office_term)),
    }
}

/// A `math` element of OpenDocument.
pub(super) fn mathml(node: Node) -> String {
    mathml_term(node).text
}

fn mathml_term(node: Node) -> Term {
    let mut terms = content(node).map(mathml_term);
    let mut next = || terms.next().unwrap_or_default();
    match name(node) {
        "mi" | "mtext" | "ms" if characters(node).trim().chars().count() > 1 => {
            Term { text: characters(node), shape: Shape::Word }
        }
        "mi" | "mn" | "mo" | "mtext" | "ms" => Term::closed(characters(node).trim()),
        "mspace" => Term::closed(" "),
        "annotation" | "annotation-xml" | "mphantom" => Term::default(),
        "mfrac" if attribute(node, "linethickness") == Some("0") => {
            Term::closed(format!("{} atop {}", next().unit(), next().unit()))
        }
        "mfrac" => Term::fraction(next(), next()),
        "msub" | "munder" => Term::scripts(next(), next(), Term::default()),
        "msup" => Term::scripts(next(), Term::default(), next()),
        "mover" => {
            let (base, above) = (next(), next());
            Term::accent(&above.text, Term::closed(&base.text))
                .unwrap_or_else(|| Term::scripts(base, Term::default(), above))
        }
        "msubsup" | "munderover" => Term::scripts(next(), next(), next()),
        "mmultiscripts" => {
            let (base, mut before, mut after) = (next(), Vec::new(), Vec::new());
            let mut side = &mut after;
            for (script, term) in content(node).skip(1).zip(terms) {
                if name(script) == "mprescripts" { side = &mut before } else { side.push(term) }
            }
            let scripted = |base, scripts: Vec<Term>| {
                let mut scripts = scripts.into_iter();
                Term::scripts(base, scripts.next().unwrap_or_default(), scripts.next().unwrap_or_default())
            };
            Term::row([scripted(Term::default(), before), scripted(base, after)].into_iter())
        }
        "msqrt" => Term::root(Term::default(), Term::row(terms)),
        "mroot" => {
            let of = next();
            Term::root(next(), of)
        }
        "mfenced" => {
            let (open, close) = (attribute(node, "open").unwrap_or("("), attribute(node, "close").unwrap_or(")"));
            Term::closed([open, &joined(terms, ", "), close].concat())
        }
        "menclose" if attribute(node, "notation").is_some_and(|notation| notation.contains("strike")) => {
            Term::closed(format!("~~{}~~", Term::row(terms).text))
        }
        "mtable" => Term::closed(format!("[{}]", joined(terms, "; "))),
        "mtr" => Term::closed(joined(terms, ", ")),
        _ => Term::row(terms),
    }
}
