//! JSON that is safe to show on a terminal or in a log viewer.

use std::fmt::Write;

/// The same JSON, compact or pretty, with `\u` escapes for the characters that a terminal obeys or a
/// reader cannot see. JSON itself demands escapes only below U+0020.
pub fn escape(json: String) -> String {
    if !json.contains(misleads) {
        return json;
    }
    // Outside its strings JSON is plain ASCII, so every such character is in a string.
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if misleads(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn misleads(character: char) -> bool {
    let is_control = matches!(character, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}');
    let sets_direction =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{206f}');
    let is_invisible = matches!(
        character,
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
    );
    is_control || sets_direction || is_invisible
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn the_value_stays_the_same_and_ordinary_text_stays_readable() {
        let value = json!({"k\u{202e}": ["\\\u{9b}[2J", "\u{7f}\u{e0041}", "naïve 日本語"]});
        let escaped = super::escape(value.to_string());
        assert_eq!(escaped, r#"{"k\u202e":["\\\u009b[2J","\u007f\udb40\udc41","naïve 日本語"]}"#);
        assert_eq!(serde_json::from_str::<Value>(&escaped).unwrap(), value);
    }
}
