//! The pieces of an RTF file.

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word with its number, or a control symbol such as `*` or `~`.
    Word(&'a str, Option<i32>),
    /// One byte of text, in the code page of its font.
    Byte(u8),
}

pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take_while(&mut self, test: impl Fn(usize, u8) -> bool) -> &'a str {
        let length = self.0.iter().enumerate().take_while(|(index, byte)| test(*index, **byte)).count();
        str::from_utf8(self.0.split_off(..length).unwrap_or_default()).unwrap_or_default()
    }

    /// What follows a backslash.
    fn control(&mut self) -> Option<Token<'a>> {
        let word = self.take_while(|_, byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return Some(match self.0.split_off(..1)? {
                b"'" => {
                    let digits = self.take_while(|index, byte| index < 2 && byte.is_ascii_hexdigit());
                    Token::Byte(u8::from_str_radix(digits, 16).unwrap_or(b'?'))
                }
                [byte @ (b'\\' | b'{' | b'}')] => Token::Byte(*byte),
                b"\r" | b"\n" => Token::Word("par", None),
                symbol => Token::Word(str::from_utf8(symbol).unwrap_or_default(), None),
            });
        }
        let is_signed = matches!(self.0, [b'-', b'0'..=b'9', ..]);
        let number = self.take_while(|index, byte| byte.is_ascii_digit() || (index == 0 && is_signed)).parse().ok();
        self.0 = self.0.strip_prefix(b" ").unwrap_or(self.0);
        if word == "bin" {
            self.0 = self.0.get(usize::try_from(number.unwrap_or(0)).unwrap_or(0)..).unwrap_or_default();
        }
        Some(Token::Word(word, number))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            return match *self.0.split_off_first()? {
                b'\r' | b'\n' => continue,
                b'{' => Some(Token::Open),
                b'}' => Some(Token::Close),
                b'\\' => self.control(),
                byte => Some(Token::Byte(byte)),
            };
        }
    }
}

/// What a control word stands for, if that is only characters.
pub(super) fn characters(word: &str) -> Option<&'static str> {
    Some(match word {
        "line" | "page" | "column" => "\n",
        "tab" => "\t",
        "~" | "emspace" | "enspace" | "qmspace" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "zwj" => "\u{200d}",
        "zwnj" => "\u{200c}",
        _ => return None,
    })
}
