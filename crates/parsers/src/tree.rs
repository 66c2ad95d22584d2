//! Markup as a tree that owns its text: a web page, or an equation from any format.

pub(crate) enum Node {
    Text(String),
    Element(Element),
}

#[derive(Default)]
pub(crate) struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Node>,
}

/// With local names only.
impl From<roxmltree::Node<'_, '_>> for Element {
    fn from(node: roxmltree::Node) -> Self {
        let child = |child: roxmltree::Node| match child.is_text() {
            true => Some(Node::Text(child.text()?.to_owned())),
            false => child.is_element().then(|| Node::Element(child.into())),
        };
        Self {
            name: node.tag_name().name().to_owned(),
            attributes: node.attributes().map(|it| (it.name().to_owned(), it.value().to_owned())).collect(),
            children: node.children().filter_map(child).collect(),
        }
    }
}

impl Element {
    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == name).map(|(_, value)| value.trim())
    }

    pub(crate) fn number(&self, name: &str) -> Option<usize> {
        self.attribute(name)?.parse().ok()
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|child| match child {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    /// The first element of this name below, at any depth.
    pub(crate) fn find(&self, name: &str) -> Option<&Self> {
        self.elements().find_map(|child| if child.name == name { Some(child) } else { child.find(name) })
    }

    /// All the text below, without its markup.
    pub(crate) fn words(&self) -> String {
        let words = self.children.iter().map(|child| match child {
            Node::Text(text) => text.clone(),
            Node::Element(element) => element.words(),
        });
        words.collect()
    }
}
