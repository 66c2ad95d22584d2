//! Fonts that draw symbols in the places of letters: an "m" in Symbol is µ.

/// For the codes from 0x20 and from 0xA0. Pieces of large brackets and rules have no meaning alone.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str =
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭";

/// The symbols that people use, each run with the code of its first.
const WINGDINGS: &[(u32, &str)] = &[
    (0x21, "✏✂✁"),
    (0x28, "☎✆✉✉"),
    (0x43, "👍👎☜☞☝☟"),
    (0x4A, "☺😐☹💣☠"),
    (0x6C, "●❍■☐☐❑❒⬧⧫◆❖⬥☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐"),
    (0xAB, "★"),
    (0xD8, "➢"),
    (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
];
const WINGDINGS_2: &[(u32, &str)] = &[(0x2A, "☐"), (0x4F, "✗✓☒☑☒☒"), (0xA3, "☐")];
const WEBDINGS: &[(u32, &str)] = &[(0x33, "◀▶▲▼"), (0x61, "✓"), (0x63, "☐"), (0x72, "✗")];

/// Office stores a symbol font's codes either as they are, or moved to this private area.
const PRIVATE_CODES: std::ops::RangeInclusive<char> = '\u{F020}'..='\u{F0FF}';

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Font {
    #[default]
    Letters,
    Symbol,
    Pictures(&'static [(u32, &'static str)]),
}

impl Font {
    pub fn named(name: &str) -> Self {
        match name.trim_matches('\'').to_ascii_lowercase().as_str() {
            "symbol" | "symbol mt" | "symbolmt" => Self::Symbol,
            "wingdings" => Self::Pictures(WINGDINGS),
            "wingdings 2" => Self::Pictures(WINGDINGS_2),
            "webdings" => Self::Pictures(WEBDINGS),
            "wingdings 3" | "marlett" | "mt extra" | "zapf dingbats" | "zapfdingbats" | "monotype sorts" => {
                Self::Pictures(&[])
            }
            _ => Self::Letters,
        }
    }

    /// What the font draws for a character, if that is known.
    pub fn draws(self, stored: char) -> Option<char> {
        let code = match stored {
            _ if Self::is_private(stored) => stored as u32 - 0xF000,
            '!'..='\u{FF}' if self != Self::Letters && !stored.is_whitespace() => stored as u32,
            _ => return Some(stored),
        };
        let runs = match self {
            _ if code == 0x20 => return Some(' '),
            Self::Letters => return None,
            Self::Symbol => &[(0x20, SYMBOL_LOW), (0xA0, SYMBOL_HIGH)],
            Self::Pictures(runs) => runs,
        };
        runs.iter().find_map(|(first, run)| run.chars().nth(code.checked_sub(*first)? as usize))
    }

    /// Office stores a symbol's code in a private area, where only a symbol font can draw it.
    pub fn is_private(stored: char) -> bool {
        PRIVATE_CODES.contains(&stored)
    }
}
