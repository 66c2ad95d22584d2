//! MathML on one line, as people type formulas.

use super::tree::Element;

pub(super) fn formula(element: &Element) -> String {
    let parts: Vec<String> = element.elements().map(formula).collect();
    let attribute = |name, default| element.attribute(name).unwrap_or(default);
    match (element.name.as_str(), parts.as_slice()) {
        ("annotation" | "annotation-xml" | "mphantom", _) => String::new(),
        ("mspace", _) => " ".to_owned(),
        (_, []) => element.words().trim().to_owned(),
        ("mfrac", [above, below]) => format!("({}/{})", term(above), term(below)),
        ("msup" | "mover", [base, raised]) => format!("{}^({raised})", term(base)),
        ("msub" | "munder", [base, lowered]) => format!("{}_({lowered})", term(base)),
        ("msubsup" | "munderover", [base, lowered, raised]) => format!("{}_({lowered})^({raised})", term(base)),
        ("msqrt", _) => format!("√({})", parts.concat()),
        ("mroot", [base, degree]) => format!("root({degree}, {base})"),
        ("mfenced", _) => format!("{}{}{}", attribute("open", "("), parts.join(", "), attribute("close", ")")),
        ("mtable", _) => parts.join("; "),
        ("mtr", _) => parts.join(", "),
        ("mmultiscripts" | "menclose" | "mstack" | "mlongdiv", _) => {
            format!("[Formula, layout not shown: {}]", parts.join(" "))
        }
        _ => parts.concat(),
    }
}

/// In brackets, unless it is one number or one letter.
fn term(text: &str) -> String {
    let is_single = text.chars().count() == 1 || text.bytes().all(|byte| byte.is_ascii_digit());
    if is_single { text.to_owned() } else { format!("({text})") }
}
