//! What is in a Word paragraph.

use batas_documents::model::{Font, Look};
use roxmltree::Node;

use super::Reader;
use super::fields::{Control, Field};
use crate::Result;
use crate::office::line::Line;
use crate::office::trace::WORD_PARTS;
use crate::office::xml::{attribute, characters, content, descendants, find, name};
use crate::office::{drawing, mark, math};
use crate::text::Text;

/// What follows the paragraph that anchors it.
pub(super) enum Aside<'a, 'i> {
    /// A text box.
    Blocks(Node<'a, 'i>),
    /// A chart or a diagram.
    Lines(String),
}

pub(super) struct Paragraph<'a, 'i> {
    pub line: Line,
    pub asides: Vec<Aside<'a, 'i>>,
}

impl Reader<'_> {
    pub(super) fn runs<'a, 'i>(&mut self, parent: Node<'a, 'i>, look: Look, to: &mut Paragraph<'a, 'i>) -> Result<()> {
        for node in content(parent) {
            match name(node) {
                "r" => self.runs(node, self.styles.run_look(node, look), to)?,
                "fldChar" => self.field_step(node, look, &mut to.line),
                "instrText" => self.fields.last_mut().into_iter().for_each(|it| it.instruction += &characters(node)),
                // The result of a field within another's instruction is not on the page.
                "t" if self.fields.last().is_some_and(Field::is_inner_result) => {}
                "t" => to.line.push_text(node, 0, node.text().unwrap_or_default(), look),
                "tab" | "ptab" => to.line.element(node, |line| line.mark("\t", look)),
                "br" | "cr" => to.line.element(node, |line| line.mark("\n", Look::default())),
                "noBreakHyphen" => to.line.element(node, |line| line.push("-", Look { font: Font::Letters, ..look })),
                "sym" | "symEx" => to.line.element(node, |line| symbol(node, look, line)),
                "footnoteReference" | "endnoteReference" | "commentReference" => {
                    to.line.mark(&self.label(node).unwrap_or_default(), Look { is_hidden: false, ..look });
                }
                "oMath" | "oMathPara" => to.line.mark(&math::office(node), look),
                "drawing" | "pict" | "object" => self.figure(node, look, to)?,
                "txbxContent" => to.asides.push(Aside::Blocks(node)),
                "tbl" => to.asides.push(Aside::Lines(Text::nested(|text| self.blocks(node, text))?)),
                "contentPart" => to.line.mark(&mark("Ink", ""), look),
                "subDoc" => {
                    to.line.mark(&mark("Subdocument, not shown", self.source.address(node).unwrap_or("")), look)
                }
                "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "rt" => {}
                // A link whose text is deleted has no address either.
                "hyperlink" if find(node, &["del"]).is_some() && descendants(node, "t").next().is_none() => {}
                "hyperlink" => {
                    self.runs(node, look, to)?;
                    match (self.source.address(node), attribute(node, "anchor")) {
                        (Some(address), Some(anchor)) => to.line.address(&format!("{address}#{anchor}")),
                        (Some(address), None) => to.line.address(address),
                        (None, _) => {}
                    }
                }
                "fldSimple" => {
                    self.runs(node, look, to)?;
                    Field::simple(node).end(look, &mut to.line);
                }
                "sdt" if let Some(control) = Control::of(node) => {
                    let mut inner = Paragraph { line: self.source.new_line(), asides: Vec::new() };
                    self.runs(node, look, &mut inner)?;
                    to.line.mark(&control.around(&self.source.finish(inner.line, node, WORD_PARTS), node), look);
                    to.asides.append(&mut inner.asides);
                }
                _ => self.runs(node, look, to)?,
            }
        }
        Ok(())
    }

    fn field_step(&mut self, node: Node, look: Look, line: &mut Line) {
        match attribute(node, "fldCharType") {
            Some("begin") => self.fields.push(Field::begin(node, self.fields.last())),
            Some("separate") => self.fields.last_mut().into_iter().for_each(|field| field.has_result = true),
            Some("end") => self.fields.pop().into_iter().for_each(|field| field.end(look, line)),
            _ => {}
        }
    }

    /// A picture, chart, shape or embedded object, in today's markup or in that of Word 2003.
    fn figure<'a, 'i>(&self, node: Node<'a, 'i>, look: Look, to: &mut Paragraph<'a, 'i>) -> Result<()> {
        let properties = descendants(node, "docPr").next();
        let old_description = || node.children().find_map(|shape| attribute(shape, "alt")).map(str::to_owned);
        let described = properties.map(drawing::description).or_else(old_description).unwrap_or_default();
        let (mut marks, asides) = (Vec::new(), to.asides.len());
        if let Some(object) = find(node, &["OLEObject"]).or_else(|| find(node, &["objectEmbed"])) {
            let program = attribute(object, "ProgID").or_else(|| attribute(object, "progId"));
            marks.push(drawing::embedded(program.unwrap_or_default(), &described));
        } else if let Some(control) = find(node, &["control"]) {
            marks.push(mark("Form control, not shown", attribute(control, "name").unwrap_or_default()));
        } else {
            self.figure_parts(node, &described, &mut marks, &mut to.asides)?;
        }
        let is_rule = node.children().any(|shape| attribute(shape, "hr").is_some());
        let is_said = to.asides[asides..].iter().any(|aside| match aside {
            Aside::Blocks(inside) => described.is_empty() && !characters(*inside).trim().is_empty(),
            Aside::Lines(_) => true,
        });
        if marks.is_empty() && !is_said && !is_rule {
            marks.push(mark("Drawing", &described));
        }
        to.line.mark(&marks.join(" "), look);
        let address = properties.and_then(|it| self.source.address(find(it, &["hlinkClick"])?));
        if let Some(address) = address.or_else(|| node.children().find_map(|shape| attribute(shape, "href"))) {
            to.line.address(address);
        }
        Ok(())
    }

    fn figure_parts<'a, 'i>(
        &self,
        parent: Node<'a, 'i>,
        described: &str,
        marks: &mut Vec<String>,
        asides: &mut Vec<Aside<'a, 'i>>,
    ) -> Result<()> {
        for node in content(parent) {
            match name(node) {
                "txbxContent" => asides.push(Aside::Blocks(node)),
                "pic" => {
                    let own = descendants(node, "cNvPr").next().map(drawing::description).unwrap_or_default();
                    let is_first = marks.is_empty() && !described.is_empty();
                    marks.push(mark("Picture", if is_first { described } else { &own }));
                }
                "imagedata" | "blipFill" => marks.push(mark("Picture", described)),
                "textpath" => marks.extend(attribute(node, "string").map(|words| mark("Text art", words))),
                "graphicData" if find(node, &["chart"]).or_else(|| find(node, &["relIds"])).is_some() => {
                    asides.push(Aside::Lines(Text::nested(|text| {
                        drawing::graphic(&self.source, node, described, text)
                    })?));
                }
                "txBody" => {
                    asides.push(Aside::Lines(Text::nested(|text| drawing::body(&self.source, parent, false, text))?))
                }
                "shapetype" => {}
                // Among the text boxes of a group, such as a flow chart, lines and arrows would go unnoticed.
                "wsp" | "line"
                    if name(parent) != "graphicData" && descendants(node, "txbxContent").next().is_none() =>
                {
                    marks.extend(Some(mark("Drawing", described)).filter(|drawing| !marks.contains(drawing)));
                }
                _ => self.figure_parts(node, described, marks, asides)?,
            }
        }
        Ok(())
    }
}

/// A character from Insert Symbol.
fn symbol(node: Node, look: Look, line: &mut Line) {
    let code = attribute(node, "char").and_then(|code| u32::from_str_radix(code, 16).ok());
    let stored = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    line.push(&stored.to_string(), Look { font: attribute(node, "font").map_or(look.font, Font::named), ..look });
}
