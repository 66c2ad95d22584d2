//! What a request tells of its client: the conversation that it belongs to, and how much of a reply its model is shown.
//!
//! Some clients cut a long reply, or put a preview in its place. A page that was cut would still count as read, and its
//! cursor would skip what the model never saw. So unless the user sets a limit, replies are made to fit.

use batas_call::Reply;
use rmcp::model::RequestMetaObject;

use crate::settings::Settings;

const DEFAULT_TEXT_BYTES: usize = 32 * 1024;
/// For the JSON around a reply's texts, the change's id, and the few words that a client puts before them.
const FRAME_BYTES: usize = 192;
/// JSON spells a control character in six bytes.
const WORST_ESCAPING: usize = 6;

struct KnownClient {
    /// How its name starts.
    names: &'static [&'static str],
    /// Where in `_meta` it names the conversation.
    conversation_key: Option<&'static str>,
    /// The most JSON that reaches its model whole.
    shown_bytes: usize,
    /// Whether the model gets the text blocks, with nothing between them, and then `structuredContent`, which repeats them.
    joins_all: bool,
}

const KNOWN_CLIENTS: &[KnownClient] = &[
    KnownClient {
        names: &["Visual Studio Code", "Code - OSS"],
        conversation_key: Some("vscode.conversationId"),
        shown_bytes: 8 * 1024,
        joins_all: false,
    },
    KnownClient {
        names: &["copilot-cli", "github-copilot-developer"],
        conversation_key: None,
        shown_bytes: 20 * 1024,
        joins_all: true,
    },
    // 10,000 tokens, which it counts as four bytes each.
    KnownClient {
        names: &["codex-mcp-client"],
        conversation_key: Some("threadId"),
        shown_bytes: 40_000,
        joins_all: false,
    },
    KnownClient { names: &["claude-code"], conversation_key: None, shown_bytes: 50_000, joins_all: false },
];

pub fn conversation(meta: &RequestMetaObject) -> Option<&str> {
    KNOWN_CLIENTS.iter().find_map(|client| client.conversation_in(meta))
}

impl KnownClient {
    fn conversation_in<'a>(&self, meta: &'a RequestMetaObject) -> Option<&'a str> {
        meta.get(self.conversation_key?)?.as_str()
    }

    fn named(name: &str) -> Option<&'static Self> {
        KNOWN_CLIENTS.iter().find(|client| client.names.iter().any(|start| name.starts_with(start)))
    }

    fn room(&self, settings: &Settings) -> usize {
        self.shown_bytes / if self.joins_all && !settings.plain { 2 } else { 1 } - FRAME_BYTES
    }
}

/// The room in replies to a client of this name, if only its handshake tells who it is.
pub fn room_of_silent_client(name: &str, settings: &Settings) -> Option<usize> {
    KnownClient::named(name).filter(|client| client.conversation_key.is_none()).map(|client| client.room(settings))
}

/// How long a reply may be.
#[derive(Clone, Copy)]
pub struct ReplyLimit {
    /// For the payload and the notice together.
    pub text_bytes: usize,
    /// For all of it as JSON.
    json_bytes: Option<usize>,
    /// Whether the notice would pass for the end of the payload's last line.
    pub needs_gap: bool,
}

impl ReplyLimit {
    /// `if_nameless` is the room for a request that does not say which client sent it.
    pub fn new(settings: &Settings, name: Option<&str>, meta: &RequestMetaObject, if_nameless: Option<usize>) -> Self {
        let by_meta = || KNOWN_CLIENTS.iter().find(|client| client.conversation_in(meta).is_some());
        let known = name.and_then(KnownClient::named).or_else(by_meta);
        let needs_gap = known.is_some_and(|client| client.joins_all);
        if let Some(text_bytes) = settings.max_reply_bytes {
            return Self { text_bytes, json_bytes: None, needs_gap };
        }
        let json_bytes = known.map(|client| client.room(settings)).or(if_nameless.filter(|_| name.is_none()));
        // Ordinary text grows by less than a sixteenth as JSON, so few calls have to be run again.
        let text_bytes = json_bytes.map_or(DEFAULT_TEXT_BYTES, |room| DEFAULT_TEXT_BYTES.min(room - room / 16));
        Self { text_bytes, json_bytes, needs_gap }
    }

    /// A lower limit to make the reply under, if the client would cut this one and a lower limit can help.
    pub fn lowered_for(self, reply: &Reply) -> Option<Self> {
        let room = self.json_bytes?;
        let texts = || reply.notices.iter().chain([&reply.text]);
        let fields = serde_json::to_vec(&reply.fields).map_or(0, |json| json.len());
        let json = texts().map(|text| json_len(text)).sum::<usize>() + fields;
        let text: usize = texts().map(String::len).sum();
        let in_proportion = text.min(self.text_bytes) * room / json.max(1);
        let text_bytes = (in_proportion - in_proportion / 16).max(room / WORST_ESCAPING / 2);
        (json > room && text_bytes < self.text_bytes).then_some(Self { text_bytes, ..self })
    }
}

fn json_len(text: &str) -> usize {
    serde_json::to_vec(text).map_or(0, |json| json.len())
}
