//! Asking the person before the stage is applied or discarded.

use std::io::{self, IsTerminal, Write};

use batas_changes::{stage::Action, stage::Chosen};

use crate::{commands::history::here, failure::Failure};

const LINES_SHOWN: usize = 30;

/// The question goes to stderr, so that sending the report to a file does not skip it.
pub fn can_be_asked() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn summary(chosen: &Chosen, action: Action) -> String {
    let lines = chosen.lines(here().as_deref());
    let mut text: String = lines.iter().take(LINES_SHOWN).map(|line| format!("  {line}\n")).collect();
    if lines.len() > LINES_SHOWN {
        text += &format!("  and {} more, which `batas diff --staged` shows\n", lines.len() - LINES_SHOWN);
    }
    let question = if action == Action::Apply { "Apply this?" } else { "Discard this? It cannot be brought back." };
    format!("{text}Staged: {}.\n{question} [y/N] ", chosen.tally())
}

/// Fails unless the answer is yes.
pub fn ask(question: &str) -> Result<(), Failure> {
    let mut answer = String::new();
    io::stderr()
        .write_all(question.as_bytes())
        .and_then(|()| io::stdin().read_line(&mut answer))
        .map_err(Failure::runtime)?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::runtime("not confirmed, so nothing was changed")),
    }
}
