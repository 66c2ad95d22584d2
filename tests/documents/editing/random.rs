//! Random edits of a document agree with the same edits of its text.

use fastrand::Rng;
use serde_json::json;

use super::{Open, word};

const WORDS: &[&str] = &[
    "alpha",
    "beta",
    "a",
    "Öl",
    "日本語",
    "12.5%",
    "<w:t>",
    "&amp;",
    "]]>",
    "=SUM(A1)",
    "it's",
    "\"q\"",
    "😀",
    "x\ty",
];

fn words(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ")
}

/// A paragraph that is cut into runs anywhere, as word processors do.
fn paragraph(rng: &mut Rng, text: &str) -> String {
    let (mut markup, mut letters) = (String::from("<w:p>"), text.chars().peekable());
    while letters.peek().is_some() {
        let piece: String = letters.by_ref().take(rng.usize(1..9)).collect();
        let piece =
            piece.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\t', "</w:t><w:tab/><w:t>");
        let look = ["", "<w:rPr><w:b/></w:rPr>", "<w:rPr><w:i/></w:rPr>"][rng.usize(..3)];
        markup +=
            &format!("<w:r>{look}<w:t>{piece}</w:t></w:r>{}", if rng.u8(..5) == 0 { "<w:proofErr/>" } else { "" });
    }
    markup + "</w:p>"
}

/// The lines that a document can hold: none is empty or ends in a space.
fn tidied(text: &str) -> String {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
}

/// A passage that `text` has once, and something to put in its place.
fn some_edit(rng: &mut Rng, text: &str) -> (String, String) {
    let letters: Vec<_> = text.chars().collect();
    loop {
        let start = rng.usize(..letters.len());
        let old: String = letters[start..].iter().take(rng.usize(1..40)).collect();
        let new = match rng.u8(..6) {
            0 => String::new(),
            1 => format!("{old}\n{}", words(rng, 4)),
            2 => old.replacen(' ', "\n", 1),
            3 => old.replacen('\n', " ", 1),
            4 => old.replacen("a", &words(rng, 2), 1),
            _ => words(rng, 5),
        };
        // An edit of a whole line has rules of its own about indentation.
        let is_indented = text.replacen(&old, &new, 1).lines().any(|line| line.starts_with([' ', '\t']));
        if text.find(&old) == text.rfind(&old) && !is_indented && text.len() + new.len() > old.len() + 20 {
            return (old, new);
        }
    }
}

/// The characters of all text in some markup but that within `left_out` elements, without white space.
fn letters(markup: &str, left_out: &str) -> String {
    let (mut letters, mut is_left_out) = (String::new(), false);
    for (tag, text) in markup.split('<').filter_map(|piece| piece.split_once('>')) {
        is_left_out = tag == left_out || (is_left_out && tag.strip_prefix('/') != Some(left_out));
        letters.extend(text.chars().filter(|letter| !is_left_out && !letter.is_whitespace()));
    }
    letters
}

#[test]
fn edits_of_a_word_document_agree_with_edits_of_its_text() {
    let mut open = Open::word("");
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let lines: Vec<_> = (0..6).map(|_| words(&mut rng, 7)).collect();
        let body: String = lines.iter().map(|line| paragraph(&mut rng, line)).collect();
        std::fs::write(&open.path, word(&body, &[])).unwrap();
        let (mut text, mut edits, is_tracked) = (lines.join("\n") + "\n", Vec::new(), seed % 3 == 0);
        for _ in 0..rng.usize(1..4) {
            let (old, new) = some_edit(&mut rng, &text);
            text = text.replacen(&old, &new, 1);
            edits.push((old, new));
        }
        let edits: Vec<_> = edits.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect();
        let answer = open.edit_with(&edits, json!({"tracked": is_tracked}));
        let case = format!("seed {seed}: {lines:?} {edits:?}: {}", answer.text());
        assert!(!answer.is_error(), "{case}");
        if is_tracked {
            // Paragraphs are joined only when the change is accepted, so the letters are compared.
            assert_eq!(
                open.text().split_whitespace().collect::<String>(),
                text.split_whitespace().collect::<String>(),
                "{case}"
            );
            assert_eq!(letters(&open.body(), "w:ins"), letters(&body, "w:ins"), "rejecting, {case}");
        } else {
            assert_eq!(open.text(), tidied(&text), "{case}");
        }
    }
}

#[test]
fn edits_of_a_cell_agree_with_edits_of_its_source() {
    let mut open = Open::new("a.ipynb", b"", &["--agent"]);
    let notebook = |source: &str| {
        let cell =
            |source: &str| json!({"cell_type": "raw", "source": source.split_inclusive('\n').collect::<Vec<_>>()});
        serde_json::to_string_pretty(&json!({"cells": [cell("_"), cell(source.trim_end()), cell("_")], "nbformat": 4}))
            .unwrap()
    };
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let source = (0..5).map(|_| words(&mut rng, 6)).collect::<Vec<_>>().join("\n");
        std::fs::write(&open.path, notebook(&source)).unwrap();
        let text = open.text();
        let (old, new) = std::iter::repeat_with(|| some_edit(&mut rng, &source))
            .find(|(old, _)| text.find(old) == text.rfind(old))
            .unwrap();
        open.edit(&old, &new);
        assert_eq!(String::from_utf8(open.bytes()).unwrap(), notebook(&source.replacen(&old, &new, 1)), "seed {seed}");
    }
}
