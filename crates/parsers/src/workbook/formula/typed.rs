//! Turns a formula as a person types it into the form that a file stores.
//!
//! Excel offers to repair a whole workbook for one formula that it cannot parse. So what is plainly malformed is
//! refused here, with the reason.

use std::ops::Range;

use super::functions::{Signature, prefix};
use super::reads::{is_another_file, items, sheet_range};
use super::usage::{Reading, Usage};
use super::{Kind, Token, function, quoted_length, tokens};
use crate::office::sheets::xlsx::tags::spliced;
use crate::workbook::book::Book;
use crate::workbook::table::Table;

const MAX_CHARACTERS: usize = 8192;
/// Of text in quotes, in UTF-16 units.
const MAX_TEXT: usize = 255;

/// The stored text, and whether it must be marked as a formula over arrays. `around` is the table that the formula's
/// cell is in. An error continues "The formula …".
pub(crate) fn stored(typed: &str, around: Option<&Table>, book: &Book) -> Result<(String, bool), String> {
    let formula = typed.trim().strip_prefix('=').unwrap_or(typed).trim();
    if formula.chars().count() > MAX_CHARACTERS {
        return Err(format!("is over Excel's limit of {MAX_CHARACTERS} characters"));
    }
    if formula.contains(|c| (c < ' ' && c != '\n' && c != '\t') || matches!(c, '\u{FFFE}' | '\u{FFFF}')) {
        return Err("holds a control character".to_owned());
    }
    let tokens = tokens(formula);
    check_grammar(formula, &tokens)?;
    let usage = Usage::of(formula, Reading::Typed, book);
    if let Some(fault) = usage.fault {
        return Err(fault);
    }
    let mut changes = Vec::new();
    for Range { start, end } in usage.with_sign {
        changes.extend(match formula[start..].starts_with('@') {
            true => [(start..start + 1, "_xlfn.SINGLE(".to_owned()), (end..end, ")".to_owned())],
            false => [(start..start, "_xlfn.ANCHORARRAY(".to_owned()), (end - 1..end, ")".to_owned())],
        });
    }
    for Token { kind, sheets, span } in tokens {
        match (kind, sheets) {
            (_, Some(sheets)) if is_linked_file(sheets) => {}
            (_, Some(sheets)) if is_another_file(sheets) => {
                return Err("refers to another file, and such a link cannot be made here".to_owned());
            }
            (_, Some(sheets)) if sheet_range(sheets, book).is_none() => {
                return Err(format!("refers to the sheet {sheets}, which does not exist"));
            }
            (Kind::Name(name) | Kind::Call(name), _) if usage.own_names.contains(&span.start) => {
                changes.extend((!name.starts_with("_xlpm.")).then(|| (span.start..span.start, "_xlpm.".to_owned())));
            }
            (Kind::Call(name), _) if Signature::of(&function(name)).is_some() => {
                let name = function(name);
                changes.push((span, format!("{}{name}(", prefix(&name))));
            }
            // A function that is passed to another, as in `GROUPBY(A2:A9,B2:B9,SUM)`.
            (Kind::Name(name), None) if is_function(name, book) => {
                changes.push((span, format!("_xleta.{}", function(name))));
            }
            (Kind::Constant, _) => check_texts(&formula[span])?,
            (Kind::Table(name, inside), _) => {
                let table = if name.is_empty() { around } else { book.table(name) };
                let table =
                    table.ok_or_else(|| format!("has {}, and there is no such table", &formula[span.clone()]))?;
                changes.push((span, stored_columns(table, inside)?));
            }
            _ => {}
        }
    }
    Ok((spliced(formula, changes), usage.needs_array))
}

/// A file that the workbook has a link to goes by its number, as in `[1]Prices`.
fn is_linked_file(sheets: &str) -> bool {
    let file = sheets.trim_start_matches('\'').strip_prefix('[').and_then(|rest| rest.split_once(']'));
    file.is_some_and(|(number, _)| number.parse::<usize>().is_ok())
}

fn is_function(name: &str, book: &Book) -> bool {
    let function = function(name);
    let is_defined = book.name(name).is_some() || book.table(name).is_some();
    !is_defined && !matches!(function.as_str(), "TRUE" | "FALSE") && Signature::of(&function).is_some()
}

fn check_texts(constant: &str) -> Result<(), String> {
    let mut rest = constant;
    while let Some(start) = rest.find('"')
        && let Some(length) = quoted_length(&rest[start..], '"')
    {
        if rest[start + 1..start + length - 1].replace("\"\"", "\"").encode_utf16().count() > MAX_TEXT {
            return Err(format!(
                "has over {MAX_TEXT} characters between two quotes, which Excel does not allow. Join shorter pieces with &"
            ));
        }
        rest = &rest[start + length..];
    }
    Ok(())
}

/// A file names the table every time, and spells `@` out.
fn stored_columns(table: &Table, typed: &str) -> Result<String, String> {
    let inside = match typed.strip_prefix('@') {
        Some("") => "#This Row".to_owned(),
        Some(columns) if columns.starts_with('[') => format!("[#This Row],{columns}"),
        Some(column) => format!("[#This Row],[{column}]"),
        None => typed.to_owned(),
    };
    match items(&inside).into_iter().find(|(is_keyword, name)| !is_keyword && table.column(name).is_none()) {
        Some((_, name)) => Err(format!("refers to the column {name:?}, which the table {} does not have", table.name)),
        None => Ok(format!("{}[{inside}]", table.name)),
    }
}

fn check_grammar(formula: &str, tokens: &[Token]) -> Result<(), String> {
    let (mut depth, mut before) = (0usize, None::<&Token>);
    let ends_value = |token: &Token| !matches!(token.kind, Kind::Call(_) | Kind::Sign(_)) || is_sign(token, ")%#");
    for token in tokens {
        let follows_value = before.is_some_and(ends_value);
        let ends_argument =
            follows_value || before.is_some_and(|it| matches!(it.kind, Kind::Call(_) | Kind::Sign(',')));
        let text = &formula[token.span.clone()];
        let fits = match token.kind {
            Kind::Sign(';') => return Err("has a semicolon. Arguments are separated by commas in a file".to_owned()),
            Kind::Sign(sign @ ('"' | '\'' | '[' | '{')) => return Err(format!("has a {sign} that is never closed")),
            Kind::Sign(_) if token.sheets.is_some() => false,
            _ if before.is_some_and(|it| is_sign(it, "@")) && matches!(token.kind, Kind::Sign(sign) if sign != '(') => {
                false
            }
            Kind::Sign('+' | '-') => true,
            Kind::Sign('@') => !follows_value,
            Kind::Sign('#') => before.is_some_and(is_reference),
            Kind::Sign(',' | ')') => depth > 0 && ends_argument,
            Kind::Sign('=') => follows_value || before.is_some_and(|it| is_sign(it, "<>")),
            Kind::Sign('>') => follows_value || before.is_some_and(|it| is_sign(it, "<")),
            Kind::Sign('*' | '/' | '^' | '&' | '<' | '%' | ':') => follows_value,
            // What LAMBDA gives can be called at once.
            Kind::Sign('(') => !follows_value || before.is_some_and(|it| is_sign(it, ")")),
            Kind::Sign(_) => false,
            Kind::Constant => !follows_value && (text.starts_with(['"', '{', '#']) || text.parse::<f64>().is_ok()),
            Kind::Name(name) if name.contains('$') => false,
            // A space between two references means the cells that they share.
            _ => !follows_value || before.is_some_and(|it| is_reference(it) && it.span.end < token.span.start),
        };
        if !fits {
            let place = formula[..token.span.start].chars().count() + 1;
            return Err(format!("is not understood at its character {place}, {text:?}"));
        }
        match token.kind {
            Kind::Call(_) | Kind::Sign('(') => depth += 1,
            Kind::Sign(')') => depth -= 1,
            _ => {}
        }
        before = Some(token);
    }
    match before {
        _ if depth > 0 => Err("has a ( that is never closed".to_owned()),
        Some(last) if ends_value(last) => Ok(()),
        _ => Err("is incomplete".to_owned()),
    }
}

fn is_sign(token: &Token, signs: &str) -> bool {
    matches!(token.kind, Kind::Sign(sign) if signs.contains(sign))
}

fn is_reference(token: &Token) -> bool {
    matches!(token.kind, Kind::Cells(_) | Kind::Name(_) | Kind::Table(..))
}
