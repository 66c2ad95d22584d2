use proptest::{prelude::*, test_runner::RngSeed};

use super::{Edit, Edited, Report, diff, edit};
use crate::{Control, change::EditArgs};

fn report(diff_bytes: usize) -> Report<'static> {
    Report { shown: "f", diff_bytes, form: crate::Form::Reference }
}

fn run(file: &[u8], edits: Vec<Edit>, encoding: Option<&str>) -> Result<(Edited, String), String> {
    let args = EditArgs { edits, encoding, ..EditArgs::default() };
    edit(file.to_vec(), &args, report(4000), &Control::default()).map_err(|error| error.to_string())
}

fn in_encoding(file: &[u8], old_text: &str, new_text: &str, encoding: Option<&str>) -> Result<Vec<u8>, String> {
    let (edited, _) = run(file, vec![Edit { old_text, new_text, replace_all: false, comment: None }], encoding)?;
    Ok(edited.bytes.unwrap_or_else(|| file.to_vec()))
}

fn once(file: &str, old: &str, new: &str) -> Result<String, String> {
    in_encoding(file.as_bytes(), old, new, None).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn all(file: &str, old_text: &str, new_text: &str) -> String {
    let (edited, _) =
        run(file.as_bytes(), vec![Edit { old_text, new_text, replace_all: true, comment: None }], None).unwrap();
    String::from_utf8(edited.bytes.unwrap()).unwrap()
}

#[track_caller]
fn assert_edits(cases: &[[&str; 4]]) {
    for [file, old, new, expected] in cases {
        assert_eq!(once(file, old, new).as_deref(), Ok(*expected), "{old:?} to {new:?} in {file:?}");
    }
}

#[test]
fn line_ends_are_the_files_own() {
    assert_edits(&[
        ["a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"],
        ["a\r\nb\nc\rd\n", "b", "B", "a\r\nB\nc\rd\n"],
        ["a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"],
        ["a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
        ["a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"],
        ["a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"],
        ["a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"],
        ["a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd", "a\r\nB\nc\r\nd\n"],
        ["a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"],
        ["a", "a", "a\r\nb", "a\r\nb"],
        // Nothing but the line ends differs, so those are what is meant.
        ["a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", "a\nb\n"],
    ]);
}

#[test]
fn new_text_is_literal() {
    assert_edits(&[["x\n", "x", "$$5 $& $1 \\n", "$$5 $& $1 \\n\n"]]);
}

#[test]
fn a_loose_match_takes_the_files_indentation() {
    const PYTHON: &str = "def f():\n    if x:\n        a()\n    b()\n";
    assert_edits(&[
        ["all:\n\tcc a\n", "    cc a", "    cc a\n    strip a", "all:\n\tcc a\n\tstrip a\n"],
        ["all:\n\tcc a\n", "all:\n  cc a\n", "all:\n  cc b\n\nclean:\n  rm a\n", "all:\n\tcc b\n\nclean:\n\trm a\n"],
        [
            PYTHON,
            "if x:\n    a()",
            "if x:\n    if y:\n        a()",
            "def f():\n    if x:\n        if y:\n            a()\n    b()\n",
        ],
        [
            PYTHON,
            "if x:\n  a()",
            "if x:\n  if y:\n    a()\nc()",
            "def f():\n    if x:\n        if y:\n            a()\n    c()\n    b()\n",
        ],
        [
            PYTHON,
            "if x:\na()\nb()",
            "if x:\nz()\na()\nb()\nc()",
            "def f():\n    if x:\n        z()\n        a()\n    b()\n    c()\n",
        ],
        [PYTHON, "if x:\na()", "if y:\n    z()", "def f():\n    if y:\n        z()\n    b()\n"],
        [PYTHON, "\tb()", "\tif z:\n\t\tb()", "def f():\n    if x:\n        a()\n    if z:\n        b()\n"],
        [PYTHON, "        b()\n", "        b()\n    g()\n", "def f():\n    if x:\n        a()\n    b()\ng()\n"],
        ["{\n\t\tgo()\n}\n", "    go()", "    if a {\n      go()\n    }", "{\n\t\tif a {\n\t\t\tgo()\n\t\t}\n}\n"],
        ["a  \n\tb\n", "a\nb", "a\nc", "a  \n\tc\n"],
        ["x\n\ta", " a\n", " b\n", "x\n\tb"],
        ["x\r\n\ta\r\n", "\n a", "\n b\n c", "x\r\n\tb\r\n\tc\r\n"],
    ]);
}

#[test]
fn lines_added_after_a_match_inside_the_indentation_stay_in_their_block() {
    const BLOCK: &str = "if x:\n    a()\nend\n";
    assert_edits(&[
        [BLOCK, "  a()", "  a()\n  b()", "if x:\n    a()\n    b()\nend\n"],
        [BLOCK, "a()", "a()\nb()", "if x:\n    a()\n    b()\nend\n"],
        [BLOCK, "a()\n", "a()\nb()\n", "if x:\n    a()\n    b()\nend\n"],
        [BLOCK, "a()", "if y:\n    a()", "if x:\n    if y:\n        a()\nend\n"],
        [BLOCK, "a()\n", "", "if x:\nend\n"],
        // Here only the first line's indentation was left out.
        [BLOCK, "a()", "a()\n    b()", "if x:\n    a()\n    b()\nend\n"],
        [BLOCK, "a()", "if y:\n        a()", "if x:\n    if y:\n        a()\nend\n"],
        [BLOCK, "a()", "a()\n\ndef g():\n    pass", "if x:\n    a()\n\ndef g():\n    pass\nend\n"],
        ["{\n  a;\n}\n", "a;", "a;\n}\n{", "{\n  a;\n}\n{\n}\n"],
    ]);
}

#[test]
fn more_than_one_match_is_refused_with_the_lines() {
    for (file, old, expected) in [
        ("x=1\nx=1\n", "x=1", "matches 2 times, at lines 1, 2."),
        ("x=1\ny\nx=1\n", "  x=1", "matches 2 times with indentation ignored, at lines 1, 3."),
        ("a\r\nb\r\na\r\nb\r\n", "a\nb", "matches 2 times, at lines 1, 3."),
        ("aaa\n", "aa", "matches 2 times, at line 1."),
        ("a\n", "", "is empty"),
    ] {
        let error = once(file, old, "new").unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert_edits(&[["  x=1\n\tx=1\n", "\tx=1", "\tx=2", "  x=1\n\tx=2\n"]]);
}

#[test]
fn replace_all_reaches_every_match() {
    assert_eq!(all("a a\na", "a", "aa"), "aa aa\naa");
    assert_eq!(all("a\nb\na\r\nb\r\n", "a\nb", "c\nd"), "c\nd\nc\r\nd\r\n");
    assert_eq!(all("\tx\n\t\tx\n", " x", " y\n z"), "\ty\n\tz\n\t\ty\n\t\tz\n");
}

#[test]
fn a_miss_shows_the_nearest_lines() {
    let file: String = (1..=500).map(|number| format!("let value_{number} = compute({number});\n")).collect();
    let error = once(&file, "let value_300 = compute(300);\nlet value_301 = compute(0);", "").unwrap_err();
    assert!(
        error.contains("first differ at line 301") && error.contains("\n301: let value_301 = compute(301);"),
        "{error}"
    );
    let error = once(&file, "let value_417 =  compute(417)", "").unwrap_err();
    assert!(error.contains("\n417: let value_417"), "{error}");
    assert!(once(&file, "zzzz", "").unwrap_err().contains("No line"));
}

#[test]
fn a_miss_names_a_difference_that_cannot_be_seen() {
    for (file, old, cause) in [
        ("the cafe\u{301} is open\n", "the café is open", "(it has a separate accent, U+0301)"),
        ("the price is 5\u{a0}€\n", "price is 5 €", "(it has an invisible character, U+00A0)"),
        ("the zero width\n", "the zero\u{200b} width", "(oldText has an invisible character, U+200B)"),
    ] {
        let error = once(file, old, "").unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn bytes_that_are_not_utf8_stay() {
    let file = b"a=1\n\x99 caf\xe9\n";
    assert_eq!(in_encoding(file, "a=1", "a=2", None).unwrap(), b"a=2\n\x99 caf\xe9\n");
    assert!(in_encoding(file, "a=1", "a=é", None).unwrap_err().contains("`encoding`"));
    assert!(in_encoding(file, "café", "tea", None).unwrap_err().contains("`encoding`"));
    assert_eq!(in_encoding(file, "café", "thé", Some("windows-1252")).unwrap(), b"a=1\n\x99 th\xe9\n");
    assert!(in_encoding(file, "café", "чай", Some("windows-1252")).unwrap_err().contains("has no 'ч'"));
    assert!(in_encoding(b"a\0b", "a", "b", None).unwrap_err().contains("binary"));
}

#[test]
fn a_match_never_starts_inside_a_character() {
    // The second byte of this Shift_JIS letter is a backslash.
    assert_eq!(in_encoding(b"\x83\x5c \\\n", "\\", "/", Some("shift_jis")).unwrap(), b"\x83\x5c /\n");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let edited = in_encoding(&utf16("\u{feff}\u{6100}\u{100}a\r\n"), "a", "é\n🙂", None);
    assert_eq!(edited.unwrap(), utf16("\u{feff}\u{6100}\u{100}é\r\n🙂\r\n"));
    assert!(in_encoding(b"\xff\xfea\0\x00\xd8", "a", "b", None).unwrap_err().contains("would not survive"));
}

#[test]
fn a_byte_order_mark_is_kept_and_never_doubled() {
    assert_edits(&[["\u{feff}a\n", "a", "b", "\u{feff}b\n"], ["\u{feff}a\n", "\u{feff}a", "\u{feff}b", "\u{feff}b\n"]]);
}

#[test]
fn the_diff_of_one_long_line_shows_where_it_changed() {
    let file = format!("{}needle{}\n", "é".repeat(50_000), "y".repeat(50_000));
    let edits = vec![Edit { old_text: "needle", new_text: "thread", replace_all: false, comment: None }];
    let (edited, diff) = run(file.as_bytes(), edits, None).unwrap();
    assert!(edited.is_diff_cut && diff.len() <= 4000 && diff.ends_with("```\n\n"));
    assert!(diff.contains("éneedley") && diff.contains("éthready") && !diff.contains('\u{fffd}'), "{diff}");
}

#[test]
fn the_diff_finds_changes_far_apart() {
    let old: String = (1..=50_000).map(|number| format!("{number}\n")).collect();
    let new = old.replacen("\n2\n", "\n", 1).replacen("\n49000\n", "\nx\ny\n", 1);
    let (hunks, is_cut) = diff::within(old.as_bytes(), new.as_bytes(), 1000);
    assert!(
        !is_cut && hunks.starts_with("@@ -1,6 +1,5 @@\n") && hunks.contains("@@ -48996,9 +48995,10 @@\n"),
        "{hunks}"
    );
    assert_eq!(patched(&old, &hunks), new);
}

/// Applies a unified diff, and checks its context and its counts on the way.
fn patched(old: &str, hunks: &str) -> String {
    let hunks = hunks.replace("\n\\ No newline at end of file\n", "\0\n");
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let (mut new, mut at, mut ends) = (Vec::new(), 0, (0, 0));
    for line in hunks.split_inclusive('\n').map(|line| line.strip_suffix("\0\n").unwrap_or(line)) {
        match line.split_at(1) {
            ("@", header) => {
                assert_eq!((at, new.len()), ends);
                let numbers: Vec<usize> = header.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
                let start = |first: usize, count: usize| first - usize::from(count > 0);
                new.extend(&old[at..start(numbers[0], numbers[1])]);
                at = start(numbers[0], numbers[1]);
                assert_eq!(new.len(), start(numbers[2], numbers[3]));
                ends = (at + numbers[1], new.len() + numbers[3]);
            }
            ("+", added) => new.push(added),
            (sign, text) => {
                assert_eq!(old[at], text);
                new.extend((sign == " ").then_some(text));
                at += 1;
            }
        }
    }
    assert_eq!((at, new.len()), ends);
    new.concat() + &old[at..].concat()
}

fn pieces(choices: &'static [&'static [u8]], most: usize) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop::sample::select(choices), 0..most).prop_map(|pieces| pieces.concat())
}

const AROUND: &[&[u8]] = &[b"a", b"b", b" ", b"\t", b"\n", b"\r\n", b"\r", b"\x99", b"\xc3\xa9", b"x:", b"}"];
const ANY_TEXT: &str = "(a|b|é|:|\\{| |    |\t|\n|\r\n|\r){0,8}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_exact_edit_changes_no_byte_outside_its_match(
        before in pieces(AROUND, 20),
        after in pieces(AROUND, 20),
        old in "<[ab \t\n]{0,6}>",
        new in "[ab \t\n:$]{0,8}",
    ) {
        let result = in_encoding(&[&before, old.as_bytes(), &after].concat(), &old, &new, None).unwrap();
        let middle = result.strip_prefix(&before[..]).and_then(|rest| rest.strip_suffix(&after[..])).unwrap();
        let words = |text: &[u8]| text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        prop_assert_eq!(words(middle), words(new.as_bytes()));
        prop_assert!(new.contains('\n') || middle == new.as_bytes());
    }

    #[test]
    fn a_loose_edit_changes_no_byte_outside_its_lines(
        before in pieces(AROUND, 20),
        after in pieces(AROUND, 20),
        lines in prop::collection::vec(("[ \t]{0,3}", "[ \t]{0,3}", "<[ab]{1,2}>", "\n|\r\n| \n"), 1..4),
        new in "([ \t]{0,5}[ab:]{0,2}\n){0,4}",
    ) {
        let own: String = lines.iter().map(|(indent, _, body, end)| format!("{indent}{body}{end}")).collect();
        let old: String = lines.iter().map(|(_, indent, body, _)| format!("{indent}{body}\t\n")).collect();
        let before = [&before[..], b"\n"].concat();
        let result = in_encoding(&[&before, own.as_bytes(), &after].concat(), &old, &new, None).unwrap();
        let middle = result.strip_prefix(&before[..]).and_then(|rest| rest.strip_suffix(&after[..])).unwrap();
        let middle = str::from_utf8(middle).unwrap();
        prop_assert!(middle.lines().map(str::trim).eq(new.lines().map(str::trim)), "{middle:?}");
    }

    #[test]
    fn no_edit_panics_or_passes_the_reply_limit(
        file in pieces(AROUND, 30),
        edits in prop::collection::vec((ANY_TEXT, ANY_TEXT, any::<bool>()), 1..3),
        limit in 0..300usize,
    ) {
        let edits = edits.iter().map(|(old_text, new_text, all)| Edit { old_text, new_text, replace_all: *all, comment: None }).collect();
        let args = EditArgs { edits, ..EditArgs::default() };
        if let Ok((_, diff)) = edit(file, &args, report(limit), &Control::default()) {
            prop_assert!(diff.len() <= limit.max(130));
        }
    }

    #[test]
    fn a_diff_turns_the_old_text_into_the_new(old in "([abc]?\n){0,30}a?", new in "([abc]?\n){0,30}b?", limit in 0..200usize) {
        let (hunks, is_cut) = diff::within(old.as_bytes(), new.as_bytes(), 10_000);
        prop_assert!(!is_cut);
        prop_assert_eq!(patched(&old, &hunks), new.as_str());
        let (short, is_cut) = diff::within(old.as_bytes(), new.as_bytes(), limit);
        prop_assert!(short.len() <= limit && (is_cut || short == hunks));
    }
}
