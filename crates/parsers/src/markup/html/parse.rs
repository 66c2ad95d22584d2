//! A web page as a tree. The tokenizer follows the standard; of the standard's repairs, only those
//! are made that decide where a paragraph, an item or a cell ends.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use crate::tree::{Element, Node};

/// Deeper elements lose their tags and keep their text, so that walking the tree cannot overflow the stack.
const MAX_DEPTH: usize = 200;
const EMPTY: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::markup) enum Syntax {
    Html,
    /// Where `<title/>` and `<script/>` are empty, and do not swallow the rest of the page.
    Xhtml,
}

pub(super) fn parse(page: &str, syntax: Syntax) -> Element {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(syntax == Syntax::Html);
    let mut tree = Tree { root: Element::default(), open: Vec::new() };
    for Ok(token) in Tokenizer::new_with_emitter(page, emitter) {
        match token {
            Token::StartTag(tag) => {
                let attributes = tag.attributes.iter().map(|(name, value)| (text(name), text(value))).collect();
                tree.start(Element { name: local(&tag.name), attributes, children: Vec::new() }, tag.self_closing);
            }
            Token::EndTag(tag) => tree.end(&local(&tag.name)),
            Token::String(words) => tree.add(Node::Text(text(&words))),
            // To a tokenizer for HTML, a section of character data is a comment.
            Token::Comment(comment) if syntax == Syntax::Xhtml => {
                if let Some(data) = comment.strip_prefix(b"[CDATA[") {
                    tree.add(Node::Text(text(data.strip_suffix(b"]]").unwrap_or(data))));
                }
            }
            _ => {}
        }
    }
    tree.close_from(0);
    tree.root
}

/// Books give MathML and SVG a prefix. Word's `o:p` must not become a paragraph.
fn local(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    match name.split_once(':') {
        Some(("m" | "mml" | "svg", local)) => local.to_owned(),
        _ => name.into_owned(),
    }
}

struct Tree {
    root: Element,
    open: Vec<Element>,
}

impl Tree {
    fn start(&mut self, element: Element, is_closed: bool) {
        match element.name.as_str() {
            "body" => self.close(&["head"], &[]),
            "li" => self.close(&["li"], &["ul", "ol", "table"]),
            "dt" | "dd" => self.close(&["dt", "dd"], &["dl", "table"]),
            "td" | "th" => self.close(&["td", "th"], &["table"]),
            "tr" => {
                self.close(&["td", "th"], &["table"]);
                self.close(&["tr"], &["table"]);
            }
            "thead" | "tbody" | "tfoot" => {
                self.close(&["tr"], &["table"]);
                self.close(&["thead", "tbody", "tfoot"], &["table"]);
            }
            "p" => self.close(&["p"], &["table", "li", "blockquote", "div"]),
            "a" => self.close(&["a"], &["table"]),
            _ => {}
        }
        if is_closed || EMPTY.contains(&element.name.as_str()) || self.open.len() == MAX_DEPTH {
            self.add(Node::Element(element));
        } else {
            self.open.push(element);
        }
    }

    /// A stray end tag in a cell does not end the table around it.
    fn end(&mut self, name: &str) {
        self.close(&[name], &["table"]);
    }

    /// Ends the innermost open element with one of `names`, unless one of `walls` lies inside it.
    fn close(&mut self, names: &[&str], walls: &[&str]) {
        let is_in = |list: &[&str], element: &Element| list.contains(&element.name.as_str());
        let found = self.open.iter().rposition(|element| is_in(names, element) || is_in(walls, element));
        if let Some(index) = found.filter(|index| is_in(names, &self.open[*index])) {
            self.close_from(index);
        }
    }

    fn close_from(&mut self, index: usize) {
        while self.open.len() > index
            && let Some(element) = self.open.pop()
        {
            self.add(Node::Element(element));
        }
    }

    fn add(&mut self, node: Node) {
        self.open.last_mut().unwrap_or(&mut self.root).children.push(node);
    }
}
