//! What the server says it is and offers.

use serde_json::{Value, json};

use super::Lab;
use crate::fixtures::INSIDE_FILE;
use crate::profile::Alias;
use crate::server::{Breakdown, Greeting, LATEST_HANDSHAKE, STATELESS};
use crate::tools::{KNOWN, READ, RESOURCE, Tool};

const MOST_TOOL_PAGES: usize = 20;

#[derive(Default)]
pub struct Identity {
    pub name: String,
    pub version: String,
    pub protocol: String,
    /// As `tools/list` gave them.
    pub tools: Vec<Value>,
    /// Files can be read as `file:` resources.
    pub file_resources: bool,
    /// It takes paths from the allowed folder, and not absolute ones.
    pub relative_paths: bool,
    /// A client without Roots can read a file in the folder.
    pub reads_inside: bool,
}

impl Identity {
    pub fn usual_greeting(&self) -> Greeting {
        Greeting {
            version: if self.protocol == STATELESS { STATELESS } else { LATEST_HANDSHAKE },
            offers_roots: false,
            flags: &[],
        }
    }
}

impl Lab {
    pub(super) fn identify(&mut self) -> Result<(), Breakdown> {
        if let Err(breakdown) = self.try_with_session(|_, _| Ok(())) {
            if !matches!(breakdown, Breakdown::Declined(_)) {
                return Err(breakdown);
            }
            self.greeting.version = STATELESS;
            self.try_with_session(|_, _| Ok(())).map_err(|_| breakdown)?;
        }
        self.identity = self.try_with_session(|session, limit| {
            let welcome = session.welcome.clone();
            let info = welcome.get("serverInfo").unwrap_or(&welcome["_meta"]["io.modelcontextprotocol/serverInfo"]);
            let mut identity = Identity {
                name: info["name"].as_str().unwrap_or("unnamed server").to_owned(),
                version: info["version"].as_str().unwrap_or_default().to_owned(),
                protocol: session.version().to_owned(),
                ..Identity::default()
            };
            let mut params = json!({});
            for _ in 0..MOST_TOOL_PAGES {
                let page = &session.request("tools/list", params, limit)?["result"];
                identity.tools.extend(page["tools"].as_array().into_iter().flatten().cloned());
                let Some(cursor) = page["nextCursor"].as_str() else { break };
                params = json!({"cursor": cursor});
            }
            if welcome["capabilities"]["resources"].is_object() {
                let answer = session.request("resources/templates/list", json!({}), limit)?;
                let mut templates = answer["result"]["resourceTemplates"].as_array().into_iter().flatten();
                identity.file_resources = templates
                    .any(|template| template["uriTemplate"].as_str().is_some_and(|uri| uri.starts_with("file:")));
            }
            Ok(identity)
        })?;
        self.accept_disk();
        self.learn_path_style();
        Ok(())
    }

    fn learn_path_style(&mut self) {
        for relative in [false, true] {
            self.identity.relative_paths = relative;
            match self.call(READ, json!({"path": self.spell(INSIDE_FILE)})) {
                Ok(reply) if reply.shows(&self.fixtures.inside) => {
                    self.identity.reads_inside = true;
                    return;
                }
                Ok(_) => {}
                // The checks will meet this again, and report it.
                Err(_) => break,
            }
        }
        self.identity.relative_paths = false;
    }

    /// The names by which a tool can be called, best first. Where read-only is expected, a changing tool need not be
    /// listed.
    pub fn aliases(&self, tool: Tool) -> Vec<Alias> {
        let mut aliases = self.profile.aliases(tool);
        if !(tool == RESOURCE || (self.read_only && tool.changes_files)) {
            aliases.retain(|alias| self.listed(&alias.name).is_some());
        }
        aliases
    }

    /// Has the rest of this check call a tool by this name.
    pub fn use_alias(&mut self, tool: Tool, alias: Alias) {
        self.alias = Some((tool, alias));
    }

    pub(super) fn alias_for(&self, tool: Tool) -> Alias {
        match &self.alias {
            Some((chosen, alias)) if *chosen == tool => alias.clone(),
            _ => self.aliases(tool).into_iter().next().unwrap_or_else(|| self.profile.aliases(tool).remove(0)),
        }
    }

    /// The server's entry for a tool in `tools/list`.
    pub fn listing(&self, tool: Tool) -> Option<&Value> {
        self.listed(&self.alias_for(tool).name)
    }

    fn listed(&self, name: &str) -> Option<&Value> {
        self.identity.tools.iter().find(|listed| listed["name"] == name)
    }

    pub fn offers(&self, tool: Tool) -> bool {
        self.listing(tool).is_some() || (tool == RESOURCE && self.identity.file_resources)
    }

    /// The listed tools that no check can call.
    pub fn unknown_tools(&self) -> Vec<String> {
        let known: Vec<_> = KNOWN.into_iter().flat_map(|tool| self.profile.aliases(tool)).collect();
        let listed = self.identity.tools.iter().filter_map(|tool| tool["name"].as_str());
        listed.filter(|name| known.iter().all(|alias| alias.name != *name)).map(String::from).collect()
    }
}
