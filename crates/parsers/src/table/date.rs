//! Dates as people write them: `31.1.2025`, `1/31/25 2:30 PM`, `31 Jan 2025`, `January 31st, 2025`.

use batas_documents::query::DateOrder;
use jiff::civil::{Date, Time};

const MAX_BYTES: usize = 48;
/// As in POSIX, a two-digit year below this is in our century.
const CENTURY_TURNS_AT: i16 = 69;

/// In English, German, French, Spanish, Italian, Dutch, Portuguese and Indonesian. Three letters or more stand for a name.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio januari janeiro jänner",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março maret",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus agustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro desember",
];

/// Which day a text is in either order. At least one of the two is there.
#[derive(Debug)]
pub(super) struct Moment<'a> {
    pub day_first: Option<Date>,
    pub month_first: Option<Date>,
    /// Nobody writes the month first with points.
    pub has_points: bool,
    pub has_short_year: bool,
    time: Time,
    zone: &'a str,
}

impl Moment<'_> {
    /// Midnight is left out, so that a day equals itself however it was exported.
    pub fn in_iso_form(&self, order: DateOrder) -> Option<String> {
        let day = if order == DateOrder::Dmy { self.day_first } else { self.month_first }?;
        let is_day = self.time == Time::midnight() && self.zone.is_empty();
        Some(if is_day { day.to_string() } else { format!("{day} {}{}", self.time, self.zone) })
    }
}

pub(super) fn read(text: &str) -> Option<Moment<'_>> {
    if !(6..=MAX_BYTES).contains(&text.len()) {
        return None;
    }
    let (day, (time, zone)) = match text.find(':') {
        Some(colon) => {
            let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (day.strip_suffix([' ', 'T'])?.trim_end_matches([' ', ',']), time(&text[day.len()..])?)
        }
        None => (text, (Time::midnight(), "")),
    };
    let mut words = day.split([' ', ',', '.', '/', '-']).filter(|word| !word.is_empty() && *word != "de");
    let [a, b, c] = match [words.next()?, words.next()?, words.next()?] {
        [weekday, second, third] if is_weekday(weekday) => [second, third, words.next()?],
        three => three,
    };
    if words.next().is_some() {
        return None;
    }
    let is_year_first = a.len() == 4 && a.bytes().all(|byte| byte.is_ascii_digit());
    let in_one_way = |year, month, day| date(year, month, day).map(|date| (Some(date), Some(date)));
    let has_points = day.contains('.');
    let (day_first, month_first) = match (small_number(a), small_number(b)) {
        (_, number) if is_year_first => in_one_way(a, number.or_else(|| month(b))?, small_number(c)?)?,
        (None, Some(day)) => in_one_way(c, month(a)?, day)?,
        (Some(day), None) => in_one_way(c, month(b)?, day)?,
        // Neither a version such as 1.2.10, nor three numbers with spaces.
        (Some(_), Some(_)) if (has_points && c.len() == 2 && day.len() < 8) || !day.contains(['.', '/', '-']) => {
            return None;
        }
        (Some(first), Some(second)) => (date(c, second, first), date(c, first, second)),
        (None, None) => return None,
    };
    let has_short_year = c.len() == 2 && !is_year_first;
    day_first.or(month_first).map(|_| Moment { day_first, month_first, has_points, has_short_year, time, zone })
}

fn date(year: &str, month: i8, day: i8) -> Option<Date> {
    let number: i16 = year.parse().ok().filter(|_| year.bytes().all(|byte| byte.is_ascii_digit()))?;
    let year = match year.len() {
        2 => number + if number < CENTURY_TURNS_AT { 2000 } else { 1900 },
        4 if number >= 1000 => number,
        _ => return None,
    };
    Date::new(year, month, day).ok()
}

/// One or two digits, perhaps as in `31st`.
fn small_number(word: &str) -> Option<i8> {
    let (digits, ending) = word.split_at(word.bytes().take_while(u8::is_ascii_digit).count());
    digits.parse().ok().filter(|_| digits.len() <= 2 && matches!(ending, "" | "st" | "nd" | "rd" | "th"))
}

fn month(word: &str) -> Option<i8> {
    let word = Some(word).filter(|word| word.len() >= 3 && word.starts_with(char::is_alphabetic))?.to_lowercase();
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| names.split(' ').any(|name| name.starts_with(&word)));
    months.next().filter(|_| months.next().is_none()).map(|(number, _)| number)
}

fn is_weekday(word: &str) -> bool {
    let days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    word.len() >= 3 && word.starts_with(char::is_uppercase) && days.iter().any(|day| day.starts_with(word))
}

/// The time, and its offset from UTC as it was written.
fn time(text: &str) -> Option<(Time, &str)> {
    let (clock, rest) =
        text.split_at(text.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b':' | b'.')).count());
    let time: Time = if clock.find(':')? == 1 { format!("0{clock}").parse() } else { clock.parse() }.ok()?;
    let in_half = |hours: i8| time.with().hour(time.hour() % 12 + hours).build().ok().filter(|_| time.hour() <= 12);
    match rest.trim_start() {
        "AM" | "am" => Some((in_half(0)?, "")),
        "PM" | "pm" => Some((in_half(12)?, "")),
        "UTC" | "GMT" | "Z" => Some((time, "Z")),
        zone => matches!(zone.as_bytes(), [] | [b'+' | b'-', _, _, b':', _, _]).then_some((time, zone)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both_ways(text: &str) -> Option<String> {
        let moment = read(text)?;
        Some([DateOrder::Dmy, DateOrder::Mdy].map(|order| moment.in_iso_form(order).unwrap_or_default()).join("|"))
    }

    #[test]
    fn a_date_is_read_in_each_way_that_its_spelling_allows() {
        for text in [
            "2025/1/31",
            "31-Jan-25",
            "Friday, January 31st, 2025",
            "31. Jän. 2025",
            "2025-01-31T00:00:00",
            "2025-Jan-31",
        ] {
            assert_eq!(both_ways(text).unwrap(), "2025-01-31|2025-01-31", "{text}");
        }
        assert_eq!(both_ways("01/02/2025").unwrap(), "2025-02-01|2025-01-02");
        assert_eq!(both_ways("31.1.2025 14:30").unwrap(), "2025-01-31 14:30:00|");
        assert_eq!(both_ways("1/31/99 12:05 AM").unwrap(), "|1999-01-31 00:05:00");
        assert_eq!(both_ways("June 3, 2025").unwrap(), "2025-06-03|2025-06-03");
        for text in
            ["1.2.10", "10.1.2.30", "31/31/2025", "2025-02-30", "12:30:45", "1 2 2025", "555-12-34", "3 jui 2025"]
        {
            assert_eq!(both_ways(text), None, "{text}");
        }
    }
}
