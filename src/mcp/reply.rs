//! From an operation's reply to MCP content.

use base64::{Engine, prelude::BASE64_STANDARD};
use batas_call::{Attachment, Given, Reply, clip};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Map, Value, json};

use super::{
    client::ReplyLimit,
    tools::{Payload, Tool},
};
use crate::{settings::Settings, uri};

/// However low the reply limit is set, a notice keeps room for a cursor, and an error for its cause.
const LEAST_NOTICE_BYTES: usize = 160;
const LEAST_ERROR_BYTES: usize = 512;
const CUT: &str = " […]";

/// Operations keep to the limit themselves. This holds it when they repeat a caller's long text, and for a change, which
/// cannot be run again under a lower limit.
pub fn cut_to_limit(tool: &Tool, mut reply: Reply, mut limit: ReplyLimit) -> Reply {
    // Many clients show a model only the text, and it needs the id to take the change back.
    if let Some(id) = reply.change {
        reply.notices.insert(0, format!("Change {id}."));
    }
    if tool.payload == Payload::Note {
        return reply;
    }
    let mut is_cut = false;
    loop {
        if reply.text.len() > limit.text_bytes {
            reply.text.truncate(clip(&reply.text, limit.text_bytes).len());
            reply.given.iter_mut().for_each(Given::forget_bytes);
            if !std::mem::replace(&mut is_cut, true) {
                reply = reply.field("truncated", true).notice("Cut short at the reply limit.");
            }
        }
        let Some(lower) = limit.lowered_for(&reply) else { break };
        limit = lower;
    }
    if limit.needs_gap && !reply.notices.is_empty() {
        reply.notices.insert(0, String::new());
    }
    let room = (limit.text_bytes - reply.text.len()).max(LEAST_NOTICE_BYTES);
    Reply { notices: vec![shortened(reply.notices.join("\n"), room)], ..reply }
}

pub fn success(tool: &Tool, reply: Reply, settings: &Settings) -> CallToolResult {
    let notice = reply.notices.join("\n");
    let payload = reply.attachment.map_or_else(|| ContentBlock::text(reply.text), attach);
    let structured = (!settings.plain).then(|| {
        let content = match payload.as_text() {
            Some(block) if tool.payload != Payload::Blocks => block.text.as_str().into(),
            _ => json!([payload]),
        };
        let mut fields = Map::from_iter([("content".to_owned(), content)]);
        fields.extend((!notice.is_empty()).then(|| ("notice".to_owned(), notice.as_str().into())));
        fields.extend(reply.fields);
        fields.extend(reply.change.map(|id| ("change".to_owned(), id.into())));
        Value::Object(fields)
    });
    let second = (!notice.is_empty()).then(|| ContentBlock::text(notice));
    let mut result = CallToolResult::success([payload].into_iter().chain(second).collect());
    result.structured_content = structured;
    result.is_error = None;
    result
}

pub fn failure(message: String, limit: ReplyLimit) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(bounded_error(message, limit))])
}

pub fn bounded_error(message: String, limit: ReplyLimit) -> String {
    shortened(message, limit.text_bytes.max(LEAST_ERROR_BYTES))
}

fn shortened(text: String, limit: usize) -> String {
    if text.len() <= limit { text } else { format!("{}{CUT}", clip(&text, limit - CUT.len()).trim_end()) }
}

fn attach(attachment: Attachment) -> ContentBlock {
    match attachment {
        Attachment::Image { mime, bytes } => ContentBlock::image(BASE64_STANDARD.encode(bytes), mime),
        Attachment::Audio { mime, bytes } => ContentBlock::audio(BASE64_STANDARD.encode(bytes), mime),
        Attachment::Other { mime, bytes, shown } => {
            let blob = ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri::of_shown(&shown));
            ContentBlock::resource(blob.with_mime_type(mime))
        }
    }
}
