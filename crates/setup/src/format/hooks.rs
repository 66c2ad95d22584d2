//! batas's hooks in a client's JSON, among any others.
//!
//! A hook that is there is changed where it stands, since Codex ties its trust in a hook to that position.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject};

use super::json::{Dialect, object_or_create, parse, property, set, set_text, text, value};
use super::keeping_mark;

const SECTION: &str = "hooks";

pub(crate) struct HookFile {
    pub layout: Layout,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// Each event has groups, and each group a matcher and hooks.
    Groups,
    /// Each event has hooks, and the file a version.
    Flat,
}

pub(crate) struct Hook {
    pub event: &'static str,
    pub matcher: Option<String>,
    pub timeout: u32,
}

pub(crate) struct MergedHooks {
    pub text: String,
    /// The command that batas's hooks had before.
    pub replaced: Option<String>,
    /// Whether there is nothing else in the file.
    pub is_bare: bool,
    /// What keeps the client from running any hook in this file.
    pub obstacle: Option<String>,
}

/// One of batas's hooks, and the group that it is in.
struct Found {
    hook: CstObject,
    group: Option<CstObject>,
}

impl HookFile {
    /// Afterwards batas has the `wanted` hooks, each running `command`, and no others. An error is the reason why not.
    pub fn merge(
        &self,
        text: &str,
        wanted: &[Hook],
        command: &str,
        is_ours: &dyn Fn(&str) -> bool,
    ) -> Result<MergedHooks, String> {
        let (root, top) = parse(text)?;
        let (mut replaced, mut has_removed) = (None, false);
        let section = value(&top, SECTION).and_then(|node| node.as_object());
        for event in section.iter().flat_map(CstObject::properties) {
            let is_wanted = wanted.iter().any(|hook| event.decoded_name().as_deref() == Some(hook.event));
            let found = self.find(event.value(), is_ours);
            replaced = replaced.or_else(|| found.first().and_then(|found| command_of(&found.hook)));
            let surplus = found.into_iter().skip(usize::from(is_wanted)).map(Found::remove).count();
            if surplus > 0 && elements(event.value()).is_empty() {
                event.remove();
                has_removed = true;
            }
        }
        if !wanted.is_empty() && self.layout == Layout::Flat && top.get("version").is_none() {
            top.append("version", 1.into());
        }
        for hook in wanted {
            self.set_hook(&object_or_create(&top, SECTION)?, hook, command, is_ours)?;
        }
        let is_empty = section.is_some_and(|section| section.properties().is_empty());
        let is_bare = is_empty && top.properties().len() == 1 + usize::from(top.get("version").is_some());
        if is_empty && has_removed && self.layout == Layout::Groups {
            property(&top, SECTION).into_iter().for_each(|section| section.remove());
        }
        let merged = root.to_string();
        let obstacle = self.dialect.fault_in(&merged).or_else(|| switch_that_is_off(&top));
        let is_changed = !wanted.is_empty() || has_removed || replaced.is_some();
        let text =
            if is_changed { keeping_mark(text, merged, self.dialect == Dialect::Jsonc) } else { text.to_owned() };
        Ok(MergedHooks { text, replaced, is_bare, obstacle })
    }

    fn find(&self, event: Option<CstNode>, is_ours: &dyn Fn(&str) -> bool) -> Vec<Found> {
        let hooks_in = |entry: CstObject| match self.layout {
            Layout::Flat => vec![Found { hook: entry, group: None }],
            Layout::Groups => {
                let hooks = elements(value(&entry, SECTION)).into_iter().filter_map(|hook| hook.as_object());
                hooks.map(|hook| Found { hook, group: Some(entry.clone()) }).collect()
            }
        };
        let all = elements(event).into_iter().filter_map(|entry| entry.as_object()).flat_map(hooks_in);
        all.filter(|found| command_of(&found.hook).is_some_and(|command| is_ours(&command))).collect()
    }

    fn set_hook(
        &self,
        section: &CstObject,
        wanted: &Hook,
        command: &str,
        is_ours: &dyn Fn(&str) -> bool,
    ) -> Result<(), String> {
        if let Some(found) = self.find(value(section, wanted.event), is_ours).pop() {
            set_text(&found.hook, "command", command);
            // The matcher of a group is other hooks' too, if the person has put any there.
            if let Some(matcher) = wanted.matcher.as_ref().filter(|_| found.is_alone()) {
                set_text(found.group.as_ref().unwrap_or(&found.hook), "matcher", matcher);
            }
            return Ok(());
        }
        if value(section, wanted.event).is_none_or(|node| node.as_null_keyword().is_some()) {
            set(section, wanted.event, CstInputValue::Array(Vec::new()));
        }
        let list = value(section, wanted.event).and_then(|node| node.as_array());
        let list = list.ok_or_else(|| format!("its {:?} is not a list", wanted.event))?;
        let field = |key: &str, value: CstInputValue| (key.to_owned(), value);
        let timeout = CstInputValue::Number(wanted.timeout.to_string());
        let hook = vec![field("type", "command".into()), field("command", command.into()), field("timeout", timeout)];
        let mut fields = Vec::from_iter(wanted.matcher.as_deref().map(|matcher| field("matcher", matcher.into())));
        match self.layout {
            Layout::Flat => fields.extend(hook),
            Layout::Groups => fields.push(field(SECTION, CstInputValue::Array(vec![CstInputValue::Object(hook)]))),
        }
        list.append(CstInputValue::Object(fields));
        Ok(())
    }
}

impl Found {
    fn is_alone(&self) -> bool {
        self.group.as_ref().is_none_or(|group| elements(value(group, SECTION)).len() == 1)
    }

    fn remove(self) {
        if self.is_alone() { self.group.unwrap_or(self.hook).remove() } else { self.hook.remove() }
    }
}

fn elements(list: Option<CstNode>) -> Vec<CstNode> {
    list.and_then(|node| node.as_array()).map(|list| list.elements()).unwrap_or_default()
}

fn command_of(hook: &CstObject) -> Option<String> {
    value(hook, "command").and_then(text)
}

fn switch_that_is_off(top: &CstObject) -> Option<String> {
    let flag = |object: &CstObject, key| Some(value(object, key)?.as_boolean_lit()?.value());
    let is_enabled = value(top, "hooksConfig").and_then(|node| flag(&node.as_object()?, "enabled"));
    match (flag(top, "disableAllHooks"), is_enabled) {
        (Some(true), _) => Some("disableAllHooks is true".to_owned()),
        (_, Some(false)) => Some("hooksConfig.enabled is false".to_owned()),
        _ => None,
    }
}
