//! Word processors leave the glyphs of symbol fonts in Unicode's private use area, at U+F000 plus
//! their code. There a ticked box and an empty one, or µ and ±, would mean nothing to a reader.

const GREEK_CAPITALS: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ";
const GREEK_SMALL: &str = "αβχδεφγηιϕκλµνοπθρστυϖωξψζ";
/// The Symbol font from code 0xA1 on.
const SIGNS: &str = "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭";

pub(super) fn letter(font: &str, code: u8) -> Option<char> {
    let font: String = font.chars().filter(char::is_ascii_alphanumeric).collect();
    match code {
        b' ' => Some(' '),
        _ if font.contains("Wingdings2") => second_wingdings(code),
        _ if font.contains("Wingdings3") => third_wingdings(code),
        _ if font.contains("Wingdings") => wingdings(code),
        _ if font.contains("Webdings") => webdings(code),
        _ if font.starts_with("Symbol") => symbol(code),
        0xB7 => Some('•'),
        _ => None,
    }
}

fn symbol(code: u8) -> Option<char> {
    match code {
        b'A'..=b'Z' => GREEK_CAPITALS.chars().nth((code - b'A').into()),
        b'a'..=b'z' => GREEK_SMALL.chars().nth((code - b'a').into()),
        0xA1.. => SIGNS.chars().nth((code - 0xA1).into()),
        b'"' => Some('∀'),
        b'$' => Some('∃'),
        b'\'' => Some('∋'),
        b'-' => Some('−'),
        b'@' => Some('≅'),
        b'\\' => Some('∴'),
        b'^' => Some('⊥'),
        b'!'..=b'~' => Some(code.into()),
        _ => None,
    }
}

fn wingdings(code: u8) -> Option<char> {
    Some(match code {
        0x6C | 0x9F => '•',
        0x6E => '■',
        0x6F..=0x72 | 0xA8 => '☐',
        0x75 | 0x76 => '◆',
        0x78 | 0xFD => '☒',
        0xA1 => '○',
        0xA7 => '▪',
        0xD8 => '➢',
        0xDF | 0xE7 => '←',
        0xE0 | 0xE8 => '→',
        0xE1 | 0xE9 => '↑',
        0xE2 | 0xEA => '↓',
        0xFB => '✗',
        0xFC => '✓',
        0xFE => '☑',
        _ => return None,
    })
}

fn second_wingdings(code: u8) -> Option<char> {
    Some(match code {
        0x4F => '✗',
        0x50 => '✓',
        0x52 => '☑',
        0x53 | 0x54 => '☒',
        0xA3 => '☐',
        _ => return None,
    })
}

fn third_wingdings(code: u8) -> Option<char> {
    Some(match code {
        0x21 | 0x66 | 0xC5 => '←',
        0x22 | 0x67 | 0xC6 => '→',
        0x23 | 0x68 | 0xC7 => '↑',
        0x24 | 0x69 | 0xC8 => '↓',
        0x70 => '▲',
        0x71 => '▼',
        0x74 => '◀',
        0x75 => '▶',
        _ => return None,
    })
}

fn webdings(code: u8) -> Option<char> {
    Some(match code {
        b'a' => '✓',
        b'c' => '☐',
        b'g' => '■',
        b'n' => '•',
        b'r' => '✗',
        _ => return None,
    })
}
