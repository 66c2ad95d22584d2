//! Spells the number of a list's item.

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Numerals {
    None,
    #[default]
    Decimal,
    TwoDigits,
    Ordinal,
    /// After z come aa, bb and so on.
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
}

impl Numerals {
    pub(crate) fn spell(self, count: usize) -> String {
        match (self, count) {
            (Self::None, _) => String::new(),
            (Self::TwoDigits, _) => format!("{count:02}"),
            (Self::Ordinal, _) if count % 100 / 10 == 1 => format!("{count}th"),
            (Self::Ordinal, _) => format!("{count}{}", ["th", "st", "nd", "rd"].get(count % 10).unwrap_or(&"th")),
            (Self::LowerLetter, 1..=780) => {
                char::from(b'a' + ((count - 1) % 26) as u8).to_string().repeat(count.div_ceil(26))
            }
            (Self::LowerRoman, 1..=3999) => roman(count),
            (Self::UpperLetter, _) => Self::LowerLetter.spell(count).to_uppercase(),
            (Self::UpperRoman, _) => Self::LowerRoman.spell(count).to_uppercase(),
            _ => count.to_string(),
        }
    }
}

fn roman(mut count: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut numeral = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        numeral += &letters.repeat(count / value);
        count %= value;
    }
    numeral
}
