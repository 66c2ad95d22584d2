//! Shows a number as its cell's format says, such as `#,##0.00;(#,##0.00)` or `d mmm yyyy`.
//!
//! A format has up to four sections: for positive numbers, negative ones, zero and text. What it
//! leaves to the reader's system is settled here as English names, a decimal point, and ISO dates.
//! Colours and padding are dropped.

mod dates;
mod digits;

pub use dates::clock;

/// Excel allows 255 characters, and a longer code would be paid for in every cell.
const MAX_CODE_BYTES: usize = 1024;

#[derive(Clone, PartialEq)]
enum Token {
    Literal(char),
    /// `0`, `#` or `?`.
    Digit(char),
    Point,
    Comma,
    Percent,
    /// Whether a plus is shown.
    Exponent(bool),
    Slash,
    Text,
    General,
    /// A letter in lower case, and how often it stands there.
    Date(char, usize),
    /// `[h]`, `[mm]` or `[ss]`, which count on past a day.
    Elapsed(char, usize),
    /// `AM/PM`, or `A/P` if it is short.
    Meridiem {
        is_short: bool,
    },
}

#[derive(Clone, Default)]
struct Section {
    tokens: Vec<Token>,
    /// Such as `>=` and 1000.
    condition: Option<(String, f64)>,
    /// It is a date in the system's own form, or in another calendar.
    is_foreign_date: bool,
}

impl Section {
    fn is_date(&self) -> bool {
        self.tokens.iter().any(|token| matches!(token, Token::Date(..) | Token::Elapsed(..) | Token::Meridiem { .. }))
    }

    fn admits(&self, value: f64) -> Option<bool> {
        let (comparison, bound) = self.condition.as_ref()?;
        Some(comparison.chars().any(|sign| match sign {
            '<' => value < *bound,
            '>' => value > *bound,
            _ => value == *bound,
        }))
    }

    fn bracket(&mut self, inside: &str) {
        let lower = inside.to_ascii_lowercase();
        if let Some(currency) = inside.strip_prefix('$') {
            let (sign, locale) = currency.split_once('-').unwrap_or((currency, ""));
            self.tokens.extend(sign.chars().map(Token::Literal));
            let calendar = u32::from_str_radix(locale, 16).map_or(0, |code| code >> 16 & 0xFF);
            self.is_foreign_date |= calendar > 2 || lower.ends_with("f800") || lower.ends_with("sysdate");
        } else if inside.starts_with(['<', '>', '=']) {
            let bound = inside.trim_start_matches(['<', '>', '=']);
            self.condition = bound.trim().parse().ok().map(|it| (inside[..inside.len() - bound.len()].to_owned(), it));
        } else if let Some(unit) = "hms".chars().find(|unit| !lower.is_empty() && lower.chars().all(|c| c == *unit)) {
            self.tokens.push(Token::Elapsed(unit, lower.len()));
        }
    }
}

/// The default is "General".
#[derive(Clone, Default)]
pub struct Format {
    code: String,
    sections: Vec<Section>,
}

impl Format {
    pub fn new(code: &str) -> Self {
        if code.is_empty() || code.len() > MAX_CODE_BYTES || code.eq_ignore_ascii_case("general") {
            return Self::default();
        }
        let (mut sections, mut section, mut rest) = (Vec::new(), Section::default(), code);
        while let Some(first) = rest.chars().next() {
            let starts = |word: &str| rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
            let after = &rest[first.len_utf8()..];
            let mut length = first.len_utf8();
            let mut push = |token, bytes| {
                section.tokens.push(token);
                length = bytes;
            };
            match first.to_ascii_lowercase() {
                _ if starts("general") => push(Token::General, 7),
                _ if starts("am/pm") => push(Token::Meridiem { is_short: false }, 5),
                _ if starts("a/p") => push(Token::Meridiem { is_short: true }, 3),
                _ if starts("e+") || starts("e-") => push(Token::Exponent(starts("e+")), 2),
                letter if "ymdhsegb".contains(letter) || starts("aaa") => {
                    let count = rest.bytes().take_while(|byte| byte.eq_ignore_ascii_case(&(letter as u8))).count();
                    push(Token::Date(letter, count), count);
                }
                '0' | '#' | '?' => push(Token::Digit(first), 1),
                '.' => push(Token::Point, 1),
                ',' => push(Token::Comma, 1),
                '%' => push(Token::Percent, 1),
                '/' => push(Token::Slash, 1),
                '@' => push(Token::Text, 1),
                ';' => sections.push(std::mem::take(&mut section)),
                '"' | '[' => {
                    let inside = after.split(if first == '"' { '"' } else { ']' }).next().unwrap_or_default();
                    length = (inside.len() + 2).min(rest.len());
                    match first {
                        '"' => section.tokens.extend(inside.chars().map(Token::Literal)),
                        _ => section.bracket(inside),
                    }
                }
                '\\' | '_' | '*' => {
                    let next = after.chars().next();
                    length += next.map_or(0, char::len_utf8);
                    section.tokens.extend(next.filter(|_| first == '\\').map(Token::Literal));
                }
                _ => push(Token::Literal(first), first.len_utf8()),
            }
            rest = &rest[length..];
        }
        sections.push(section);
        Self { code: code.to_owned(), sections }
    }

    /// A format that files name only by its number.
    pub fn built_in(id: usize) -> Self {
        Self::new(match id {
            1 => "0",
            2 => "0.00",
            3 => "#,##0",
            4 => "#,##0.00",
            5 | 6 => "$#,##0;($#,##0)",
            7 | 8 => "$#,##0.00;($#,##0.00)",
            9 => "0%",
            10 => "0.00%",
            11 => "0.00E+00",
            12 => "# ?/?",
            13 => "# ??/??",
            14 | 27..=31 | 36 | 50..=58 => "yyyy-mm-dd",
            15 => "d-mmm-yy",
            16 => "d-mmm",
            17 => "mmm-yy",
            18 => "h:mm AM/PM",
            19 => "h:mm:ss AM/PM",
            20 | 32 | 34 => "h:mm",
            21 | 33 | 35 => "h:mm:ss",
            22 => "yyyy-mm-dd h:mm",
            37 | 38 => "#,##0;(#,##0)",
            39 | 40 => "#,##0.00;(#,##0.00)",
            41 => "#,##0;(#,##0);-",
            42 => "$#,##0;$(#,##0);$-",
            43 => "#,##0.00;(#,##0.00);-",
            44 => "$#,##0.00;$(#,##0.00);$-",
            45 => "mm:ss",
            46 => "[h]:mm:ss",
            47 => "mm:ss.0",
            48 => "##0.0E+0",
            _ => "",
        })
    }

    pub fn is_date(&self) -> bool {
        self.sections.first().is_some_and(Section::is_date)
    }

    /// Empty for "General".
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The value without its format, except that a date is one, in ISO form.
    pub fn plain(&self, value: f64, is_1904: bool) -> String {
        match self.sections.first().filter(|section| section.is_date()) {
            Some(section) if section.tokens.iter().any(|it| matches!(it, Token::Elapsed(..))) => {
                clock(value * dates::DAY)
            }
            Some(_) => dates::iso(value, is_1904),
            None => general(value),
        }
    }

    /// The value as displayed. It is empty if the format hides it.
    pub fn show(&self, value: f64, is_1904: bool) -> String {
        let Some((section, shows_sign)) = self.section_for(value).filter(|_| value.is_finite()) else {
            return general(value);
        };
        let shown = if section.is_date() {
            dates::show(section, value, is_1904)
        } else {
            digits::show(&section.tokens, value.abs())
        };
        let is_zero = shown.trim().starts_with("0/") || !shown.contains(|c| ('1'..='9').contains(&c));
        let sign = if value < 0.0 && shows_sign && !is_zero && !section.is_date() { "-" } else { "" };
        format!("{sign}{}", shown.trim())
    }

    /// A section that is only for negative numbers shows their sign in its own way.
    fn section_for(&self, value: f64) -> Option<(&Section, bool)> {
        let count = self.sections.iter().take(3).take_while(|section| !section.tokens.contains(&Token::Text)).count();
        let sections = &self.sections[..count];
        let is_admitted = |(index, section): &(usize, &Section)| {
            section.admits(value).unwrap_or(match (index, count) {
                (0, 2) => value >= 0.0,
                (0, 3) => value > 0.0,
                (1, 3) => value < 0.0,
                _ => true,
            })
        };
        let (index, section) = sections.iter().enumerate().find(is_admitted)?;
        let is_for_negatives = match &section.condition {
            Some((comparison, bound)) => {
                !comparison.contains('>') && (*bound < 0.0 || comparison == "<" && *bound == 0.0)
            }
            None => index == 1 && (count == 3 || sections[0].condition.as_ref().is_none_or(|(_, bound)| *bound == 0.0)),
        };
        Some((section, !is_for_negatives))
    }

    /// Text as displayed, if the format has a section for it.
    pub fn show_text(&self, text: &str) -> Option<String> {
        let section =
            self.sections.get(3).or(self.sections.last().filter(|section| section.tokens.contains(&Token::Text)))?;
        let mut shown = String::new();
        for token in &section.tokens {
            match token {
                Token::Text | Token::General => shown += text,
                other => shown.extend(other.as_written()),
            }
        }
        Some(shown)
    }
}

impl Token {
    /// Its character, for where it has no other meaning.
    fn as_written(&self) -> Option<char> {
        match self {
            Self::Literal(character) => Some(*character),
            Self::Point => Some('.'),
            Self::Comma => Some(','),
            Self::Percent => Some('%'),
            Self::Slash => Some('/'),
            _ => None,
        }
    }
}

/// Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
pub fn general(number: f64) -> String {
    let shortest = number.to_string();
    if shortest.len() <= 15 || number.fract() == 0.0 {
        return shortest;
    }
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}
