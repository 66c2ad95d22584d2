//! Dates and times, which spreadsheets keep as a number of days.

use jiff::Span;
use jiff::civil::date;

use super::{Section, Token, general};

pub(super) const DAY: f64 = 86_400.0;
/// The day after 31 December 9999.
const END_OF_DAYS: f64 = 2_958_466.0;
const MONTHS: &str = "January February March April May June July August September October November December";
const WEEKDAYS: [&str; 7] = ["Saturday", "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday"];

fn calendar_day(days: f64, is_1904: bool) -> (u16, u8, u8) {
    let day_0 = match days as i64 {
        _ if is_1904 => date(1904, 1, 1),
        // Excel takes 1900 for a leap year.
        60 => return (1900, 2, 29),
        ..60 => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let day = Span::new().try_days(days as i64).map_or(day_0, |days| day_0.saturating_add(days));
    (day.year().unsigned_abs(), day.month().unsigned_abs(), day.day().unsigned_abs())
}

pub(super) fn iso(days: f64, is_1904: bool) -> String {
    if !(-1.0..END_OF_DAYS).contains(&days) {
        return general(days);
    }
    if days < 1.0 {
        return clock(days * DAY);
    }
    // Sums of times fall just short of the second that they show.
    let seconds = (days * DAY).round();
    let (year, month, day) = calendar_day((seconds / DAY).floor(), is_1904);
    let date = format!("{year:04}-{month:02}-{day:02}");
    if seconds % DAY == 0.0 { date } else { format!("{date}T{}", clock(seconds % DAY)) }
}

/// A time of day, or a duration whose hours may pass 24.
pub fn clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let whole = seconds.abs().round() as u64;
    format!("{sign}{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
}

pub(super) fn show(section: &Section, days: f64, is_1904: bool) -> String {
    let tokens = &section.tokens;
    let has = |wanted: fn(&Token) -> bool| tokens.iter().any(wanted);
    let has_day = has(|token| matches!(token, Token::Date('y' | 'd', _)));
    if section.is_foreign_date || has(|token| matches!(token, Token::Date('e' | 'g' | 'b', _))) {
        return iso(days, is_1904);
    }
    if days.abs() >= END_OF_DAYS || (has_day && days < 0.0) {
        return general(days);
    }
    let decimals = tokens.iter().filter(|token| matches!(token, Token::Digit(_))).count().min(3);
    let per_second = 10u64.pow(decimals as u32);
    let ticks = (days.abs() * DAY * per_second as f64).round() as u64;
    let seconds = ticks / per_second;
    let whole_days = seconds / DAY as u64;
    let (year, month, day) = calendar_day(whole_days as f64, is_1904);
    let hour = seconds / 3600 % 24;
    let month_name = MONTHS.split(' ').nth(usize::from(month).saturating_sub(1)).unwrap_or("January");
    let weekday = WEEKDAYS[(whole_days as usize + if is_1904 { 6 } else { 0 }) % 7];
    let fraction = format!("{:0decimals$}", ticks % per_second);
    let mut fraction = fraction.chars();

    let mut shown = String::from(if days < 0.0 { "-" } else { "" });
    for (index, token) in tokens.iter().enumerate() {
        let padded = |number: u64, count: usize| format!("{number:0width$}", width = count.min(2));
        shown += &match *token {
            Token::Date('y', ..=2) => padded(u64::from(year % 100), 2),
            Token::Date('y', _) => year.to_string(),
            Token::Date('m', count @ ..=2) if is_minutes(tokens, index) => padded(seconds / 60 % 60, count),
            Token::Date('m', count @ ..=2) => padded(month.into(), count),
            Token::Date('m', 3) => month_name[..3].to_owned(),
            Token::Date('m', 5) => month_name[..1].to_owned(),
            Token::Date('m', _) => month_name.to_owned(),
            Token::Date('d', count @ ..=2) => padded(day.into(), count),
            Token::Date('d' | 'a', 3) => weekday[..3].to_owned(),
            Token::Date('d' | 'a', _) => weekday.to_owned(),
            Token::Date('h', count) if has(|it| matches!(it, Token::Meridiem { .. })) => {
                padded((hour + 11) % 12 + 1, count)
            }
            Token::Date('h', count) => padded(hour, count),
            Token::Date(_, count) => padded(seconds % 60, count),
            Token::Elapsed('h', count) => padded(seconds / 3600, count),
            Token::Elapsed('m', count) => padded(seconds / 60, count),
            Token::Elapsed(_, count) => padded(seconds, count),
            Token::Meridiem { is_short } => {
                (if hour < 12 { "AM" } else { "PM" })[..if is_short { 1 } else { 2 }].to_owned()
            }
            Token::Digit(_) => fraction.next().map(String::from).unwrap_or_default(),
            ref other => other.as_written().map(String::from).unwrap_or_default(),
        };
    }
    shown
}

/// An `m` is the month, unless it follows hours or comes before seconds.
fn is_minutes(tokens: &[Token], index: usize) -> bool {
    let unit = |token: &Token| match token {
        Token::Date(unit, _) | Token::Elapsed(unit, _) => Some(*unit),
        _ => None,
    };
    tokens[..index].iter().rev().find_map(unit) == Some('h') || tokens[index + 1..].iter().find_map(unit) == Some('s')
}
