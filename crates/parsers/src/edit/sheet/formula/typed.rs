//! Turns a formula as a person types it into the form that a file stores.
//!
//! Excel offers to repair a whole workbook for one formula that it cannot parse. So what is plainly malformed is
//! refused here, with the reason.

use super::reads::{is_another_file, items, sheet_range};
use super::{Kind, Token, function, tokens};
use crate::edit::sheet::book::Book;
use crate::edit::sheet::table::Table;
use crate::office::sheets::xlsx::tags::spliced;

const MAX_CHARACTERS: usize = 8192;

/// The functions added since Excel 2007. A file stores them after `_xlfn.`, and without that they give `#NAME?`.
const NEWER_FUNCTIONS: &str = "ACOT ACOTH AGGREGATE ARABIC ARRAYTOTEXT BASE BETA.DIST BETA.INV BINOM.DIST \
    BINOM.DIST.RANGE BINOM.INV BITAND BITLSHIFT BITOR BITRSHIFT BITXOR BYCOL BYROW CEILING.MATH CEILING.PRECISE \
    CHISQ.DIST CHISQ.DIST.RT CHISQ.INV CHISQ.INV.RT CHISQ.TEST CHOOSECOLS CHOOSEROWS COMBINA CONCAT CONFIDENCE.NORM \
    CONFIDENCE.T COT COTH COVARIANCE.P COVARIANCE.S CSC CSCH DAYS DECIMAL DROP ENCODEURL ERF.PRECISE ERFC.PRECISE \
    EXPAND EXPON.DIST F.DIST F.DIST.RT F.INV F.INV.RT F.TEST FILTERXML FLOOR.MATH FLOOR.PRECISE FORECAST.ETS \
    FORECAST.ETS.CONFINT FORECAST.ETS.SEASONALITY FORECAST.ETS.STAT FORECAST.LINEAR FORMULATEXT GAMMA GAMMA.DIST \
    GAMMA.INV GAMMALN.PRECISE GAUSS HSTACK HYPGEOM.DIST IFNA IFS IMAGE IMCOSH IMCOT IMCSC IMCSCH IMSEC IMSECH IMSINH \
    IMTAN ISFORMULA ISOMITTED ISOWEEKNUM LAMBDA LET LOGNORM.DIST LOGNORM.INV MAKEARRAY MAP MAXIFS MINIFS MODE.MULT \
    MODE.SNGL MUNIT NEGBINOM.DIST NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV NUMBERVALUE PDURATION PERCENTILE.EXC \
    PERCENTILE.INC PERCENTRANK.EXC PERCENTRANK.INC PERMUTATIONA PHI POISSON.DIST QUARTILE.EXC QUARTILE.INC RANDARRAY \
    RANK.AVG RANK.EQ REDUCE REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SCAN SEC SECH SEQUENCE SHEET SHEETS SKEW.P SORTBY \
    STDEV.P STDEV.S SWITCH T.DIST T.DIST.2T T.DIST.RT T.INV T.INV.2T T.TEST TAKE TEXTAFTER TEXTBEFORE TEXTJOIN \
    TEXTSPLIT TOCOL TOROW UNICHAR UNICODE UNIQUE VALUETOTEXT VAR.P VAR.S VSTACK WEBSERVICE WEIBULL.DIST WRAPCOLS \
    WRAPROWS XLOOKUP XMATCH XOR Z.TEST";

/// `around` is the table that the formula's cell is in. An error continues "The formula …".
pub(in crate::edit::sheet) fn stored(typed: &str, around: Option<&Table>, book: &Book) -> Result<String, String> {
    let formula = typed.trim().strip_prefix('=').unwrap_or(typed).trim();
    if formula.chars().count() > MAX_CHARACTERS {
        return Err(format!("is over Excel's limit of {MAX_CHARACTERS} characters"));
    }
    if formula.contains(|c| (c < ' ' && c != '\n' && c != '\t') || matches!(c, '\u{FFFE}' | '\u{FFFF}')) {
        return Err("holds a control character".to_owned());
    }
    let tokens = tokens(formula);
    check_grammar(formula, &tokens)?;
    let mut changes = Vec::new();
    for Token { kind, sheets, span } in tokens {
        match (kind, sheets) {
            (_, Some(sheets)) if is_linked_file(sheets) => {}
            (_, Some(sheets)) if is_another_file(sheets) => {
                return Err("refers to another file, and such a link cannot be made here".to_owned());
            }
            (_, Some(sheets)) if sheet_range(sheets, book).is_none() => {
                return Err(format!("refers to the sheet {sheets}, which does not exist"));
            }
            (Kind::Call(name), _) => changes.push((span, format!("{}(", stored_function(name, formula)?))),
            (Kind::Table(name, inside), _) => {
                let table = if name.is_empty() { around } else { book.table(name) };
                let table =
                    table.ok_or_else(|| format!("has {}, and there is no such table", &formula[span.clone()]))?;
                changes.push((span, stored_columns(table, inside)?));
            }
            _ => {}
        }
    }
    Ok(spliced(formula, changes))
}

/// A file that the workbook has a link to goes by its number, as in `[1]Prices`.
fn is_linked_file(sheets: &str) -> bool {
    let file = sheets.trim_start_matches('\'').strip_prefix('[').and_then(|rest| rest.split_once(']'));
    file.is_some_and(|(number, _)| number.parse::<usize>().is_ok())
}

fn stored_function(typed: &str, formula: &str) -> Result<String, String> {
    let name = function(typed);
    match name.as_str() {
        "LET" | "LAMBDA" if !formula.contains("_xlpm.") => {
            Err(format!("uses {name}, whose own names must each start with _xlpm. in a file, as in _xlpm.x"))
        }
        "FILTER" | "SORT" => Ok(format!("_xlfn._xlws.{name}")),
        _ if NEWER_FUNCTIONS.split(' ').any(|newer| newer == name) => Ok(format!("_xlfn.{name}")),
        _ => Ok(typed.to_owned()),
    }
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
    let ends_value = |token: &Token| !matches!(token.kind, Kind::Call(_) | Kind::Sign(_)) || is_sign(token, ")%");
    for token in tokens {
        let follows_value = before.is_some_and(ends_value);
        let ends_argument =
            follows_value || before.is_some_and(|it| matches!(it.kind, Kind::Call(_) | Kind::Sign(',')));
        let text = &formula[token.span.clone()];
        let fits = match token.kind {
            Kind::Sign(';') => return Err("has a semicolon. Arguments are separated by commas in a file".to_owned()),
            Kind::Sign(sign @ ('"' | '\'' | '[' | '{')) => return Err(format!("has a {sign} that is never closed")),
            Kind::Sign(_) if token.sheets.is_some() => false,
            Kind::Sign('+' | '-') => true,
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
