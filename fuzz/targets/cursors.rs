//! Any bytes as the cursor of each paged tool. Under `--cfg fuzzing` the checksum always passes, as
//! it does for a caller who forges it. No cursor may panic, pass the reply limit or reach a secret.

#![no_main]

mod scratch;

use std::{os::unix::fs::symlink, sync::LazyLock};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use batas_boundary::{Policy, Rules};
use batas_documents::Parser;
use batas_tools::{Context, compare, read};
use batas_call::{Control, Reply, Result};
use batas_changes::{history::Recorder, history::Options};
use batas_search::{self as search};
use libfuzzer_sys::fuzz_target;
use serde::Deserialize;
use serde_json::{Value, json};

const REPLY_BYTES: usize = 128;

static WORLD: LazyLock<(Policy, Recorder, Parser)> = LazyLock::new(|| {
    let text = "a é\r\nb\n".repeat(30) + &"語a".repeat(90);
    let long_name = format!("p/d/{}", "n".repeat(150));
    let open = ["p/f", "p/d/f", "p/d/e/f", &long_name].map(|file| (file, text.as_str()));
    let secret = ["p/x/SECRET", "p/d/x", "o/SECRET"].map(|file| (file, "a SECRET"));
    let top = scratch::folder_with(&[&open[..], &secret, &[("p/d/g", "b\n")]].concat());
    symlink("../o", top.join("p/l")).unwrap();
    let rules = Rules { dirs: vec![top.join("p")], deny: vec!["x".into()], hide_paths: true, ..Rules::default() };
    let options = Options { state_dir: None, keep_history: false, history_bytes: 0, in_place: false, user: None };
    (Policy::new(&rules).unwrap().0, Recorder::open(&options), Parser::new(Default::default()))
});

fuzz_target!(|data: &[u8]| {
    let [tool, position @ ..] = data else { return };
    // A tree's page repeats the folders that its cursor names, which tells a forger nothing.
    if position.windows(6).any(|word| word == b"SECRET") {
        return;
    }
    let (policy, recorder, documents) = &*WORLD;
    let (control, cache) = (&Control::default(), &search::Cache::default());
    let caller = &batas_tools::Caller::default();
    let cx = Context { policy, control, reply_bytes: REPLY_BYTES, form: batas_call::Form::Reference, makes_parents: false, caller, recorder, stage: None, documents, cache };
    let mut cursor = BASE64_URL_SAFE_NO_PAD.encode([position, &[0; 3]].concat());
    // The page after the forged one starts from whatever that one carried over.
    for _ in 0..2 {
        let Ok(reply) = call(&cx, *tool, &cursor) else { return };
        assert!(reply.text.len() <= REPLY_BYTES && !reply.text.contains("SECRET"), "{}", reply.text);
        let Some(Value::String(next)) = reply.fields.get("nextCursor") else { return };
        cursor.clone_from(next);
    }
});

fn call(cx: &Context, tool: u8, cursor: &str) -> Result<Reply> {
    fn typed<'a, T: Deserialize<'a>>(arguments: &'a Value) -> T {
        T::deserialize(arguments).unwrap()
    }
    let variant = usize::from(tool / 8);
    let either = |choices: &[&'static str]| choices[variant % choices.len()];
    let arguments = &json!({
        "cursor": cursor,
        "path": if tool % 8 < 2 { "f" } else { "." },
        "oldPath": either(&["d", "f"]),
        "newPath": if variant % 2 == 0 { "." } else { "d/g" },
        "pattern": if matches!(tool % 8, 5 | 6) { "**/*" } else { "a" },
        "encoding": either(&["utf-8", "utf-16le", "shift_jis"]),
        "sortBy": either(&["name", "size"]),
        "format": either(&["json", "text"]),
        "output": either(&["lines", "files", "count", "matches", "lines"]),
        "multiline": variant % 7 == 0,
        "duplicates": variant % 3 == 0,
        "type": either(&["file", "file", "file", "directory", "file"]),
        "context": variant / 16,
    });
    match tool % 8 {
        0 => read::text(cx, &typed(arguments)),
        1 if variant < 16 => compare::diff(cx, &typed(arguments)),
        2 => search::list(&cx.search(), &typed(arguments)),
        3 => search::sizes(&cx.search(), &typed(arguments)),
        4 => search::tree(&cx.search(), &typed(arguments)),
        5 => search::search_files(&cx.search(), &typed(arguments)),
        6 => search::find_files(&cx.search(), &typed(arguments)),
        _ => search::grep(&cx.search(), &typed(arguments), &typed(arguments)),
    }
}
