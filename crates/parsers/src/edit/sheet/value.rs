//! What a string means as a cell's value. It is text unless it plainly is something else.

use batas_documents::ValueType;
use jiff::civil::{Date, Time, date};

use super::styles::{DateFormat, Style};
use crate::office::sheets::xlsx::stored::Held;
use crate::table::number::currency_of_format;

/// A spreadsheet keeps no more, so a card number would end in zeros.
const EXACT_DIGITS: usize = 15;
/// In UTF-16 units.
const MAX_TEXT: usize = 32_767;

/// The value, and the format that a date needs. An error continues "The value …".
pub(super) fn read(
    text: &str,
    kind: Option<ValueType>,
    style: &Style,
    is_1904: bool,
) -> Result<(Held, Option<DateFormat>), String> {
    let plain = |held| (held, None);
    let dated = |(days, format)| (Held::Number(days), Some(format));
    match kind {
        _ if text.is_empty() => Ok(plain(Held::Nothing)),
        Some(ValueType::Text) => words(text).map(plain),
        Some(ValueType::Number) => number(text.trim())
            .map(Held::Number)
            .or_else(|| amount(text.trim(), style))
            .map(plain)
            .ok_or_else(|| "is not a number. Write one such as -1234.5, with no commas or currency".to_owned()),
        Some(ValueType::Boolean) => truth(text.trim()).map(plain).ok_or_else(|| "is not true or false".to_owned()),
        Some(ValueType::Date) => {
            moment(text.trim(), is_1904).or_else(|| time(text.trim())).map(dated).ok_or_else(|| {
                let first = first_day(is_1904);
                format!("is not a date from {first} on. Write one as 2026-03-31, 2026-03-31 14:30 or 14:30")
            })
        }
        None if style.is_text => words(text).map(plain),
        None => {
            let percentage = text.strip_suffix('%').filter(|_| style.is_percentage);
            let found = match percentage.unwrap_or(text) {
                digits if is_plainly_number(digits) => number(text).map(|number| plain(Held::Number(number))),
                _ => truth(text).map(plain).or_else(|| moment(text, is_1904).map(dated)),
            };
            let found = found.or_else(|| amount(text, style).map(plain));
            let found = found.or_else(|| time(text).filter(|_| style.format.is_date()).map(dated));
            found.map_or_else(|| words(text).map(plain), Ok)
        }
    }
}

fn words(text: &str) -> Result<Held, String> {
    match text.encode_utf16().count() {
        ..=MAX_TEXT => Ok(Held::Text(text.to_owned())),
        _ => Err(format!("is over the {MAX_TEXT} characters that a cell holds")),
    }
}

fn truth(text: &str) -> Option<Held> {
    match text {
        "true" | "True" | "TRUE" => Some(Held::Truth(true)),
        "false" | "False" | "FALSE" => Some(Held::Truth(false)),
        _ => None,
    }
}

/// `$1,350.00` in a cell of dollars. Another currency, or digits that can be read in two ways, are no number.
fn amount(text: &str, style: &Style) -> Option<Held> {
    let (symbol, written) = (currency_of_format(style.format.code())?, crate::table::number::read(text)?);
    let value = match (written.with_point, written.with_comma) {
        (Some(one), Some(other)) if one != other => None,
        (one, other) => one.or(other),
    };
    value.filter(|_| written.unit.chars().eq([symbol]) && !written.is_code).map(Held::Number)
}

fn number(text: &str) -> Option<f64> {
    // Dividing by 100 would turn 0.07 into a neighbour of it.
    let number: f64 = text.strip_suffix('%').map_or_else(|| text.parse(), |it| format!("{it}e-2").parse()).ok()?;
    (number.is_normal() || number == 0.0).then_some(number + 0.0)
}

/// `007`, `+4930123`, `1E5` and long runs of digits are more often codes than amounts.
fn is_plainly_number(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (digits, exponent) = unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(a, b)| (a, Some(b)));
    let (whole, fraction) = digits.split_once('.').map_or((digits, None), |(a, b)| (a, Some(b)));
    let is_exponent = |text: &str| {
        text.len() <= 3 && text.strip_prefix(['+', '-']).map_or(fraction.is_some() && is_digits(text), is_digits)
    };
    is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && whole.len() <= EXACT_DIGITS
        && fraction.is_none_or(is_digits)
        && exponent.is_none_or(is_exponent)
}

/// Excel counts a 29 February 1900, and other programs do not, so they disagree on the days before it.
fn first_day(is_1904: bool) -> Date {
    if is_1904 { date(1904, 1, 1) } else { date(1900, 3, 1) }
}

fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

/// An ISO date, perhaps with a time, as a number of days. A cell cannot hold a time zone.
fn moment(text: &str, is_1904: bool) -> Option<(f64, DateFormat)> {
    let (day, rest) = text.split_at_checked(10).filter(|(day, _)| has_shape(day, "0000-00-00"))?;
    let day = day.parse::<Date>().ok().filter(|day| *day >= first_day(is_1904))?;
    let origin = if is_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) };
    let days = f64::from(day.since(origin).ok()?.get_days());
    match rest {
        "" => Some((days, DateFormat::Day)),
        _ => Some((days + time(rest.strip_prefix(['T', ' '])?)?.0, DateFormat::DayAndTime)),
    }
}

fn time(text: &str) -> Option<(f64, DateFormat)> {
    let time: Time = text.parse().ok().filter(|_| has_shape(text, "00:00") || has_shape(text, "00:00:00"))?;
    Some((time.duration_since(Time::midnight()).as_secs_f64() / 86_400.0, DateFormat::Time))
}
