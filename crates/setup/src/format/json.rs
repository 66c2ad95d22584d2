use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::{Launch, Merged, Server, remote_entry, without_mark};
use crate::NAME;

pub(crate) struct Json {
    /// The top-level key that holds the servers.
    pub section: &'static str,
    /// Whether an entry names its transport.
    pub typed: bool,
    pub dialect: Dialect,
}

/// What a client's parser takes beyond JSON.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Strict,
    Comments,
    /// Comments and trailing commas.
    Jsonc,
}

impl Dialect {
    pub(super) fn fault_in(self, text: &str) -> Option<String> {
        jsonc_parser::parse_to_value(text, &self.options()).err().map(|error| error.to_string())
    }

    fn options(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self != Self::Strict,
            allow_trailing_commas: self == Self::Jsonc,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }
}

impl Json {
    pub(super) fn merge(&self, text: &str, launch: &Launch) -> Result<Merged, String> {
        let (root, top) = parse(text)?;
        let servers = object_or_create(&top, self.section)?;
        let entry = object_or_create(&servers, NAME)?;
        if is_remote(&entry) {
            return Err(remote_entry());
        }
        let replaced = words(&entry);
        if self.typed {
            set_text(&entry, "type", "stdio");
        }
        set_text(&entry, "command", &launch.command);
        if texts(&entry, "args").as_ref() != Some(&launch.args) {
            set(&entry, "args", launch.args.clone().into());
        }

        let mut others: Vec<_> = servers_in(&servers, None).filter(|server| server.name != NAME).collect();
        others.extend(self.project_servers(&top));
        let text = root.to_string();
        Ok(Merged { unreadable: self.dialect.fault_in(&text), text, replaced, others })
    }

    /// `None` if there is no such entry. A remote server of that name is not one that `setup` wrote.
    pub(super) fn without_entry(&self, text: &str) -> Result<Option<String>, String> {
        let (root, top) = parse(text)?;
        let servers = value(&top, self.section).and_then(|node| node.as_object());
        let is_ours = |entry: &CstObjectProp| {
            entry.decoded_name().as_deref() == Some(NAME) && entry.object_value().is_some_and(|it| !is_remote(&it))
        };
        let removed = servers.iter().flat_map(CstObject::properties).filter(is_ours).map(CstObjectProp::remove).count();
        Ok((removed > 0).then(|| root.to_string()))
    }

    /// Claude Code keeps each project's private servers in the same file.
    fn project_servers(&self, top: &CstObject) -> Vec<Server> {
        let projects = top.object_value("projects");
        projects
            .iter()
            .flat_map(members)
            .filter_map(|(name, project)| Some((name, project.object_value(self.section)?)))
            .flat_map(|(name, servers)| servers_in(&servers, Some(name)))
            .collect()
    }
}

/// The whole text, and the object that it holds.
pub(super) fn parse(text: &str) -> Result<(CstRootNode, CstObject), String> {
    let root = CstRootNode::parse(without_mark(text), &Dialect::Jsonc.options());
    let root = root.map_err(|error| format!("it is not valid JSON: {error}"))?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    Ok((root, top))
}

fn is_remote(entry: &CstObject) -> bool {
    ["url", "httpUrl"].iter().any(|key| entry.get(key).is_some())
}

fn servers_in(servers: &CstObject, project: Option<String>) -> impl Iterator<Item = Server> + use<> {
    members(servers).map(move |(name, entry)| {
        let disabled = value(&entry, "disabled").and_then(|node| node.as_boolean_lit());
        Server {
            name,
            project: project.clone(),
            words: words(&entry),
            enabled: !disabled.is_some_and(|flag| flag.value()),
        }
    })
}

/// An entry's command, then its arguments.
fn words(entry: &CstObject) -> Vec<String> {
    let command = value(entry, "command").and_then(text);
    command.into_iter().chain(texts(entry, "args").unwrap_or_default()).collect()
}

/// The properties whose values are objects.
fn members(object: &CstObject) -> impl Iterator<Item = (String, CstObject)> + use<> {
    let properties = object.properties().into_iter();
    properties.filter_map(|property| Some((property.decoded_name()?, property.object_value()?)))
}

/// Of a repeated key, clients use the last.
pub(super) fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(key))
}

pub(super) fn value(object: &CstObject, key: &str) -> Option<CstNode> {
    property(object, key)?.value()
}

pub(super) fn text(node: CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn texts(object: &CstObject, key: &str) -> Option<Vec<String>> {
    let elements = value(object, key)?.as_array()?.elements();
    elements.into_iter().map(text).collect()
}

pub(super) fn object_or_create(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    if value(parent, key).is_none_or(|node| node.as_null_keyword().is_some()) {
        set(parent, key, CstInputValue::Object(Vec::new()));
    }
    let object = value(parent, key).and_then(|node| node.as_object());
    object.ok_or_else(|| format!("its {key:?} is not an object"))
}

pub(super) fn set_text(object: &CstObject, key: &str, wanted: &str) {
    if value(object, key).and_then(text).as_deref() != Some(wanted) {
        set(object, key, wanted.into());
    }
}

pub(super) fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match property(object, key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}
