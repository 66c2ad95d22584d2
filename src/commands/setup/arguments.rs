//! An entry's arguments, to and from the options that they stand for.

use std::path::Path;

use clap::Parser;
use serde_json::Value;

use crate::{failure::Failure, settings::Flags};

/// One directory, or one option with its value.
pub type Argument = Vec<String>;

/// A config's keys are the flags' own names, so serialising the options spells out every one of them.
pub fn spell(flags: &Flags) -> Result<Vec<Argument>, Failure> {
    try_spell(flags).map_err(|_| not_unicode())
}

pub fn not_unicode() -> Failure {
    Failure::usage("a client's config cannot hold a path that is not UTF-8")
}

fn try_spell(flags: &Flags) -> serde_json::Result<Vec<Argument>> {
    let mut named = serde_json::to_value(&flags.options)?;
    named["config"] = serde_json::to_value(&flags.config)?;
    let directories: Vec<String> = serde_json::from_value(named["dirs"].take())?;
    let mut all = Vec::new();
    for (name, value) in named.as_object().into_iter().flatten() {
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match value {
                Value::Null | Value::Bool(false) => {}
                Value::Bool(true) => all.push(vec![format!("--{name}")]),
                Value::String(text) if text.starts_with('-') => all.push(vec![format!("--{name}={text}")]),
                Value::String(text) => all.push(vec![format!("--{name}"), text.clone()]),
                number => all.push(vec![format!("--{name}"), number.to_string()]),
            }
        }
    }
    all.extend(directories.into_iter().map(|dir| vec![if dir.starts_with('-') { format!("./{dir}") } else { dir }]));
    let mut distinct = Vec::new();
    for argument in all {
        if !distinct.contains(&argument) {
            distinct.push(argument);
        }
    }
    Ok(distinct)
}

/// The options in an entry's command and arguments. `None` if they are not a server's.
pub fn read(words: &[String]) -> Option<Flags> {
    #[derive(Parser)]
    struct Server {
        #[command(flatten)]
        flags: Flags,
    }
    // An entry written by hand may start batas through another program, as in `npx -y batas@1`.
    let is_batas = |word: &String| {
        word.starts_with("batas@") || Path::new(word).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("batas"))
    };
    let is_launcher = |word: &String| {
        let name = Path::new(word).file_stem().unwrap_or_default();
        ["npx", "pnpm", "yarn", "bunx", "cmd", "env", "docker", "wsl"].iter().any(|launcher| name == *launcher)
    };
    let program = if is_launcher(words.first()?) { words.iter().position(is_batas)? } else { 0 };
    Some(Server::try_parse_from(&words[program..]).ok()?.flags)
}
