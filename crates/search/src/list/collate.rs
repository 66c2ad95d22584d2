//! Dictionary order, as the reference gets it from JavaScript's `localeCompare`.
//!
//! It agrees for ASCII and for accented letters. Other letters go by code point, which spares the
//! program the megabyte of Unicode's collation tables.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const PUNCTUATION: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const END_OF_LEVEL: u8 = 1;
const PLAIN: u8 = 2;
const OTHER_SYMBOL: u8 = b'0' - 1;

/// Appends a key without NUL that orders by letters, then by accents, then lower case before upper.
pub(super) fn append_key(name: &str, key: &mut Vec<u8>) {
    let (mut accents, mut cases) = (Vec::new(), Vec::new());
    let mut letters = 0;
    let append = |c: char, level: &mut Vec<u8>| level.extend(c.encode_utf8(&mut [0; 4]).as_bytes());
    for c in name.nfkd() {
        if is_combining_mark(c) {
            accents.resize(accents.len().max(letters), PLAIN);
            append(c, &mut accents);
            continue;
        }
        if c.is_uppercase() {
            cases.resize(letters, PLAIN);
            cases.push(PLAIN + 1);
        }
        letters += 1;
        if c.is_alphanumeric() {
            c.to_lowercase().for_each(|c| append(c, key));
        } else if let Some(rank) = PUNCTUATION.find(c) {
            key.push(PLAIN + rank as u8);
        } else {
            key.push(OTHER_SYMBOL);
            append(c, key);
        }
    }
    for level in [accents, cases] {
        key.push(END_OF_LEVEL);
        key.extend(level);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn orders_as_the_reference_does() {
        let names = "_u,.hid,😀,a b,a_b,a-b,a.d,a.txt,A.txt,a10,a2,B,e.md,é.md,empty,f.md,ｚ,Z.txt,日本";
        let keys = names.split(',').map(|name| {
            let mut key = Vec::new();
            super::append_key(name, &mut key);
            key
        });
        assert!(keys.is_sorted());
    }
}
