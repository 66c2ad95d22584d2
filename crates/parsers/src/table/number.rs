//! Numbers as people write them: `1.234,56`, `(75)`, `$1,200`, `12%`, `1 200,50 €`.

use batas_documents::query::DecimalMark;

/// A double holds no more, so a longer run of digits is an id.
const EXACT_DIGITS: usize = 15;
/// With a plus before it, a run of this many digits is a telephone number.
const PHONE_DIGITS: usize = 7;
const MAX_BYTES: usize = 48;

const SYMBOLS: &str = "$€£¥₹₩₽₺₪₫₴₦฿₱￥";
/// Not every three capitals: `INV 2024` is no amount.
#[rustfmt::skip]
const CURRENCIES: [&str; 60] = [
    "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "RMB", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "PLN", "CZK",
    "HUF", "RON", "BGN", "TRY", "RUB", "UAH", "INR", "IDR", "SGD", "HKD", "MYR", "THB", "PHP", "VND", "KRW",
    "ZAR", "BRL", "MXN", "AED", "SAR", "ILS", "Rp", "Rp.", "Rs", "Rs.", "RM", "kr", "kr.", "Kč", "zł",
    "Ft", "Fr.", "lei", "US$", "R$", "A$", "C$", "S$", "HK$", "NZ$", "AU$", "CA$", "MX$", "円", "元",
];

/// What a text is worth with either decimal mark. At least one of the two is there.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Number<'a> {
    pub with_point: Option<f64>,
    pub with_comma: Option<f64>,
    /// A currency, `%`, or nothing.
    pub unit: &'a str,
    /// Such as `007`, or too long to be held exactly.
    pub is_code: bool,
}

impl Number<'_> {
    pub fn with(&self, mark: DecimalMark) -> Option<f64> {
        if mark == DecimalMark::Point { self.with_point } else { self.with_comma }
    }
}

pub(crate) fn read(text: &str) -> Option<Number<'_>> {
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let (start, end) = (text.bytes().take(MAX_BYTES).position(is_digit)?, text.bytes().rposition(is_digit)? + 1);
    // As in `.5`, but not in `Rp.500`.
    let has_bare_fraction = text[..start].strip_suffix(['.', ',']).is_some_and(|it| !it.ends_with(char::is_alphabetic));
    let start = start - usize::from(has_bare_fraction);
    let (is_negative, unit) = sign_and_unit(&text[..start], &text[end..]).filter(|_| text.len() <= MAX_BYTES)?;
    let digits = &text[start..end];
    let is_whole = digits.bytes().all(is_digit);
    // The most usual form needs none of the work below, unless its point could stand between thousands.
    if let Some((whole, fraction)) = digits.split_once('.')
        && unit != "%"
        && fraction.len() != 3
        && [whole, fraction].iter().all(|part| part.bytes().all(is_digit))
    {
        let value: f64 = digits.parse().ok()?;
        return Some(Number {
            with_point: Some(if is_negative { 0.0 - value } else { value }),
            unit,
            ..Number::default()
        });
    }
    let value = |mark| {
        let shift = if unit == "%" { "e-2" } else { "" };
        let value: f64 = match is_whole && shift.is_empty() {
            true => digits.parse().ok()?,
            // Dividing by 100 would turn 7% into a neighbour of 0.07.
            false => (plain(digits, mark)? + shift).parse().ok()?,
        };
        value.is_finite().then_some(if is_negative { 0.0 - value } else { value })
    };
    let with_point = value(DecimalMark::Point);
    let mut with_comma = if is_whole { with_point } else { value(DecimalMark::Comma) };
    // `$1.200` is pesos as often as it is dollars, but `$1,200` is never 1.2.
    if matches!(unit, "$" | "£" | "¥" | "₹" | "US$") && !is_whole && with_point.is_some() && digits.contains(',') {
        with_comma = None;
    }
    let is_padded = digits.len() > 1 && digits.starts_with('0') && start == 0 && unit.is_empty();
    let is_phone = text.starts_with('+') && digits.len() >= PHONE_DIGITS;
    let is_code = is_whole && (is_padded || is_phone || digits.len() > EXACT_DIGITS);
    with_point.or(with_comma).map(|_| Number { with_point, with_comma, unit, is_code })
}

/// From what stands before and after the digits; `None` if that makes it something other than a number.
fn sign_and_unit<'a>(before: &'a str, after: &'a str) -> Option<(bool, &'a str)> {
    // `3504.` is how some programs write a whole number, and some languages a rank.
    if matches!(after, "" | ".") && matches!(before, "" | "-") {
        return Some((before == "-", ""));
    }
    let is_minus = |c: char| matches!(c, '-' | '−' | '–');
    let is_no_unit = |c: char| is_minus(c) || c.is_whitespace() || matches!(c, '+' | '(' | ')');
    // `12,-` is a whole amount.
    let after = after.strip_prefix(",-").or(after.strip_prefix(".-")).unwrap_or(after);
    let (brackets, closing) = (before.matches('(').count(), after.matches(')').count());
    let signs = before.matches(is_minus).count() + after.matches(is_minus).count() + brackets;
    let unit = match (before.trim_matches(is_no_unit), after.trim_matches(is_no_unit)) {
        ("", unit @ ("" | "%")) => unit,
        ("", unit) | (unit, "") if is_currency(unit) => unit,
        _ => return None,
    };
    (signs <= 1 && brackets == closing && !after.contains(['+', '(']) && !before.contains(')'))
        .then_some((signs == 1, unit))
}

fn is_currency(unit: &str) -> bool {
    unit.parse().is_ok_and(|symbol: char| SYMBOLS.contains(symbol)) || CURRENCIES.contains(&unit)
}

/// `2.985,26` as `2985.26`, if the mark is the comma. `None` unless the thousands are grouped rightly.
pub(crate) fn plain(digits: &str, mark: DecimalMark) -> Option<String> {
    let (mark, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let mut plain = String::with_capacity(digits.len() + 3);
    // `1E5` is more often a code than a number.
    let has_exponent = |text: &str, needs_sign: bool| {
        let Some((digits, exponent)) = text.split_once(['e', 'E']) else { return false };
        let unsigned = exponent.strip_prefix(['+', '-']);
        is_digits(digits) && is_digits(unsigned.unwrap_or(exponent)) && (unsigned.is_some() || !needs_sign)
    };
    if is_digits(whole) || (whole.is_empty() && fraction.is_some()) || (fraction.is_none() && has_exponent(whole, true))
    {
        plain.push_str(whole);
    } else {
        let separator = whole.chars().find(|c| *c == other || c.is_whitespace() || matches!(c, '\'' | '’'))?;
        let groups: Vec<_> = whole.split(separator).collect();
        let [first, middle @ .., last] = &groups[..] else { return None };
        // In India, all groups but the last have two digits.
        let is_even = |length| middle.iter().all(|group| group.len() == length) && first.len() <= length;
        let is_grouped = last.len() == 3 && !first.starts_with('0') && (is_even(3) || (is_even(2) && separator == ','));
        (is_grouped && groups.iter().all(|group| is_digits(group))).then(|| plain.extend(groups.iter().copied()))?;
    }
    if let Some(fraction) = fraction {
        (is_digits(fraction) || has_exponent(fraction, false)).then(|| plain.extend([".", fraction]))?;
    }
    Some(plain)
}

/// The symbol in a cell's number format. In `[$€-407]` the dollar is only notation.
pub(crate) fn currency_of_format(code: &str) -> Option<char> {
    let is_symbol = |(at, c): &(usize, char)| match c {
        '$' => !code[..*at].ends_with('['),
        _ => !c.is_ascii() && SYMBOLS.contains(*c),
    };
    code.char_indices().find(is_symbol).map(|(_, symbol)| symbol)
}

/// Whether a column with this heading says which currency each row is in.
pub(super) fn names_currencies(heading: &str) -> bool {
    let words =
        ["currency", "currency code", "currency_code", "ccy", "währung", "devise", "moneda", "valuta", "mata uang"];
    words.contains(&heading.to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_each_way_that_its_spelling_allows() {
        let (both, point, comma) = (|n| (Some(n), Some(n)), |n| (Some(n), None), |n| (None, Some(n)));
        for (text, expected) in [
            ("(75)", both(-75.0)),
            ("75-", both(-75.0)),
            ("3504.", both(3504.0)),
            ("−1 200", both(-1200.0)),
            ("7%", both(0.07)),
            ("12,- €", both(12.0)),
            ("$1,200", point(1200.0)),
            ("-$ 1,200.50", point(-1200.5)),
            ("$(.5)", point(-0.5)),
            ("1'234.5 CHF", point(1234.5)),
            ("12,34,567.8", point(1_234_567.8)),
            ("1.5E+3", point(1500.0)),
            ("0.123", point(0.123)),
            ("1.234,56", comma(1234.56)),
            ("Rp.1.500.000", comma(1_500_000.0)),
            ("12,5 %", comma(0.125)),
            ("1.234", (Some(1.234), Some(1234.0))),
        ] {
            assert_eq!(read(text).map(|number| (number.with_point, number.with_comma)), Some(expected), "{text}");
        }
    }

    #[test]
    fn what_only_has_digits_in_it_is_no_number() {
        for text in [
            "12 kg",
            "INV 2024",
            "1E5",
            "1.2.3",
            "1,23,4",
            "2025-01-31",
            "--5",
            "(5",
            "5+",
            "10.0.0.1",
            "1e+999",
            "$5€",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
        for text in ["007", "12345678901234567890", "+4930123456"] {
            assert!(read(text).unwrap().is_code, "{text}");
        }
    }
}
