//! Equations. Word, PowerPoint, Excel and RTF share Office's markup; OpenDocument and web pages use MathML.

mod mathml;
mod office;

use batas_documents::model::Inline;

use crate::tree::Element;

/// An `oMath` or `oMathPara` element.
pub(crate) fn office(element: &Element) -> Inline {
    Inline::Equation(office::read(element))
}

/// A `math` element.
pub(crate) fn mathml(element: &Element) -> Inline {
    Inline::Equation(mathml::read(element))
}
