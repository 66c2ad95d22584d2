//! The encoding of members' names. Windows writes them in its own code page, and a zip does not say which that is.
//!
//! It is never guessed. Either the caller names it, or the caller asks for a file by a name that the archive has in one.

use std::borrow::Cow;
use std::collections::HashSet;

use encoding_rs::Encoding;

use super::Entry;
use crate::Error;

/// The upper halves of the code pages of DOS that browsers, and so `encoding_rs`, do not know.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const CP850: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
    └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";
const CP852: &str = "ÇüéâäůćçłëŐőîŹÄĆÉĹĺôöĽľŚśÖÜŤťŁ×čáíóúĄąŽžĘę¬źČş«»░▒▓│┤ÁÂĚŞ╣║╗╝Żż┐\
    └┴┬├─┼Ăă╚╔╩╦╠═╬¤đĐĎËďŇÍÎě┘┌█▄ŢŮ▀ÓßÔŃńňŠšŔÚŕŰýÝţ´\u{ad}˝˛ˇ˘§÷¸°¨˙űŘř■\u{a0}";

/// Those that are tried for a file that is asked for by name.
const USUAL: [&str; 12] = [
    "cp437",
    "cp850",
    "cp852",
    "cp866",
    "shift_jis",
    "gbk",
    "big5",
    "euc-kr",
    "windows-1250",
    "windows-1251",
    "windows-1252",
    "windows-874",
];

/// What a call tells of the names in an archive.
#[derive(Clone, Debug, Default)]
pub struct MemberNames {
    pub encoding: Option<String>,
    /// The paths in the archive that it asks for, with `/` between names.
    pub asked: HashSet<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Web(&'static Encoding),
    Dos(&'static str),
}

/// How the names that are not marked as UTF-8 are read.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    AsStored,
    Named(Charset),
    /// It is sure only for the files that were asked for.
    ForAsked(&'static str, Charset),
}

impl Charset {
    fn named(label: &str) -> Option<Self> {
        let lower = label.trim().to_ascii_lowercase();
        match lower.trim_start_matches("cp").trim_start_matches("ibm").trim_start_matches('-') {
            "437" => Some(Self::Dos(CP437)),
            "850" => Some(Self::Dos(CP850)),
            "852" => Some(Self::Dos(CP852)),
            "932" => Some(Self::Web(encoding_rs::SHIFT_JIS)),
            "936" => Some(Self::Web(encoding_rs::GBK)),
            "949" => Some(Self::Web(encoding_rs::EUC_KR)),
            "950" => Some(Self::Web(encoding_rs::BIG5)),
            _ => Encoding::for_label(label.as_bytes()).filter(|it| it.is_ascii_compatible()).map(Self::Web),
        }
    }

    fn decode(self, name: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Self::Web(encoding) => encoding.decode_without_bom_handling_and_without_replacement(name),
            Self::Dos(upper) => {
                let letter = |byte: &u8| {
                    byte.checked_sub(128).map_or(Some(char::from(*byte)), |at| upper.chars().nth(at.into()))
                };
                name.iter().map(letter).collect()
            }
        }
    }
}

impl Reading {
    /// A tar's names are bytes, which `tar` keeps as they are, so only a zip needs an encoding.
    pub fn of(entries: &[Entry], is_zip: bool, names: &MemberNames) -> Result<Self, Error> {
        let unmarked = || entries.iter().filter(|entry| !entry.is_utf8).map(|entry| entry.name);
        if unmarked().all(|name| str::from_utf8(name).is_ok()) {
            return Ok(Self::AsStored);
        }
        let usable = |label| Charset::named(label).filter(|it| unmarked().all(|name| it.decode(name).is_some()));
        if let Some(charset) = names.encoding.as_deref().and_then(usable) {
            return Ok(Self::Named(charset));
        }
        if !is_zip {
            return Ok(Self::AsStored);
        }
        let found = |reading: Self| {
            let is_asked =
                |entry: &&Entry| str::from_utf8(&reading.name(entry)).is_ok_and(|name| names.asked.contains(name));
            entries.iter().filter(is_asked).filter(|entry| entry.is_file()).count()
        };
        let readings = USUAL
            .into_iter()
            .filter(|_| !names.asked.is_empty())
            .filter_map(|label| Some(Self::ForAsked(label, usable(label)?)));
        let best = readings.rev().map(|reading| (found(reading), reading)).max_by_key(|(count, _)| *count);
        best.filter(|(count, _)| *count > 0).map(|(_, reading)| reading).ok_or_else(|| {
            let asked = names
                .encoding
                .as_deref()
                .map(|label| format!(", nor in {:?}", &label[..label.floor_char_boundary(40)]));
            Error::NameEncoding(format!("in UTF-8{}", asked.unwrap_or_default()))
        })
    }

    /// With `/` between names. The second byte of a Japanese letter can be a backslash, so that is changed last.
    pub fn name<'a>(self, entry: &Entry<'a>) -> Cow<'a, [u8]> {
        let mut name = match self {
            Self::Named(charset) | Self::ForAsked(_, charset) if !entry.is_utf8 => {
                charset.decode(entry.name).map_or(entry.name.into(), |name| name.into_owned().into_bytes().into())
            }
            _ => Cow::Borrowed(entry.name),
        };
        if entry.is_in_zip && name.contains(&b'\\') {
            name.to_mut().iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
        }
        name
    }
}
