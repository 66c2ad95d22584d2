//! What the globs of `--deny` and `--protect` cover.

use batas_boundary::{Denial, Error, Policy, RulesError};

use crate::tree::{Tree, denial, list, read};

/// Each row is a glob, paths that it must cover and paths that it must not.
#[track_caller]
fn assert_covers(rows: &[(&str, &[&str], &[&str])]) {
    let tree = Tree::new(&[]);
    let mut wrong = Vec::new();
    for &(glob, covered, free) in rows {
        let [deny, protect] = ["deny", "protect"].map(|option| tree.policy(&[&format!("--{option}={glob}")]));
        for path in covered.iter().chain(free) {
            let denied = matches!(deny.locate(path), Err(Error::Denied(Denial::Hidden { .. })));
            let protected = matches!(protect.check_changeable(path), Err(Error::Denied(Denial::Protected { .. })));
            if [denied, protected] != [covered.contains(path); 2] {
                wrong.push((glob, path));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_glob_matches_at_any_depth_and_covers_what_is_below() {
    assert_covers(&[
        (".env", &[".env", "a/b/.env", ".env/x/y"], &["a.env", ".env2", "env"]),
        ("conf/secret", &["conf/secret", "a/conf/secret/x"], &["conf", "secret", "myconf/secret", "conf/a/secret"]),
        ("./keys/", &["keys", "a/keys/x"], &["keys2"]),
        ("*.key", &["a.key", ".key", "d/.a.key/x", "a\nb.key"], &["a.keys", "key"]),
        ("keys/**", &["keys/a", "keys/a/b"], &["keys"]),
        ("a/*/c", &["a/b/c"], &["a/c", "a/b/b/c"]),
        ("a/**/c", &["a/c", "a/b/b/c", "a/\n/c", "\n/a/c"], &["a/bc"]),
        ("x{,.bak,.{1,2}}", &["x", "x.bak", "x.2"], &["x.3"]),
        ("dot.", &["dot.", "a/dot."], &["dot"]),
        (r"\*", &["*"], &["a"]),
        ("**", &["a", "."], &[]),
    ]);
}

#[test]
fn an_anchored_glob_matches_only_there() {
    assert_covers(&[
        ("@/p/secret", &["secret", "secret/x"], &["a/secret", "secret2"]),
        ("@/p/*.key", &["a.key"], &["d/a.key"]),
        ("@/*/d/**/x", &["d/x", "d/e/x"], &["x"]),
        ("@", &["a", "."], &[]),
        ("/", &["a"], &[]),
    ]);
}

#[test]
fn letter_case_and_unicode_forms_make_no_difference() {
    assert_covers(&[
        ("Secret", &["secret", "SECRET", "\u{17f}ecret", "sec\u{200c}ret"], &[]),
        ("*.KEY", &["a.key", "a.\u{212a}ey"], &[]),
        ("caf\u{e9}", &["cafe\u{301}", "CAF\u{c9}", "CAFE\u{301}"], &["cafe"]),
        ("cafe\u{301}*", &["caf\u{e9}s"], &[]),
        ("stra\u{df}e", &["STRASSE", "STRA\u{1e9e}E"], &[]),
        ("ΟΔΟΣ", &["οδος", "οδοσ"], &[]),
        ("my keys", &["my\u{a0}keys"], &[]),
        ("@/P/[A-C]", &["b", "B"], &["d"]),
    ]);
}

#[test]
fn a_wildcard_takes_a_whole_character() {
    assert_covers(&[
        ("a?c", &["abc", "a\u{e9}c", "ae\u{301}c", "a語c", "a😀c"], &["ac", "abbc", "a/c"]),
        ("a[!b]c", &["axc", "a\u{e9}c", "a😀c"], &["abc", "axxc"]),
        ("a[^]?]c", &["axc", "a\u{e9}c"], &["a]c", "a?c"]),
        ("a[!-x]c", &["a0c"], &["a-c", "axc"]),
        ("a[?]c", &["a?c"], &["abc"]),
    ]);
}

#[test]
fn brackets_also_match_a_name_that_has_them() {
    assert_covers(&[
        ("app/[id]/secret", &["app/[id]/secret", "app/i/secret"], &["app/x/secret"]),
        ("@/p/[id]/*.key", &["[id]/a.key"], &["[id]/a"]),
    ]);
}

#[test]
fn a_glob_that_would_silently_match_nothing_stops_the_start() {
    let tree = Tree::new(&[]);
    let globs = [
        "",
        ".",
        "!a",
        "~root/a",
        "../a",
        "a/../b",
        "..\u{202b}",
        "@(a|b)",
        "x+(a)",
        "a{1..3}",
        "[[:alpha:]]",
        "[é]",
        "[a",
        "{a",
        "a}",
        "{/a,/b}",
        "{a,~/b}",
        "{a/,b/}",
        "{./a,b}",
        "$HOME/.ssh",
        "${HOME}/.ssh",
        r"conf\secret",
    ];
    let is_refused = |glob: &&str| {
        let rules = batas_boundary::Rules { deny: vec![(*glob).to_owned()], ..tree.rules(&[]) };
        matches!(Policy::new(&rules), Err(RulesError::Glob { .. }))
    };
    assert_eq!(globs.into_iter().filter(|glob| !is_refused(glob)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_spelling_on_the_way_is_tried() {
    let tree = Tree::new(&[
        "p/real/secret",
        "p/real/open",
        "p/conf -> real",
        "p/first -> conf",
        "p/.env",
        "p/to-env -> .env",
        "p/turn -> vault/../real/open",
        "p/vault/",
    ]);
    let policy = tree.policy(&["--deny=conf/secret", "--deny=.env", "--deny=vault"]);
    for path in ["conf/secret", "first/secret", "to-env", "turn"] {
        denial(read(&policy, path));
    }
    assert_eq!(list(&policy, "first").unwrap(), ["open"]);
    denial(read(&policy, "real/secret"));
    assert_eq!(list(&policy, "real").unwrap(), ["open"]);
}

#[test]
fn an_anchored_glob_covers_where_it_leads() {
    let tree = Tree::new(&["p/real/a.key", "alias -> p/real", "log -> p/hop", "p/hop -> real/../later/log"]);
    let policy = tree.policy(&["--deny=@/alias/*.key", "--deny=@/alias/new/x", "--audit=log"]);
    tree.add("p/later/log");
    for path in ["real/a.key", "real/new/x", "later/log"] {
        denial(read(&policy, path));
    }
}

#[test]
fn the_servers_own_files_are_no_globs() {
    let name = r"a[1]{x,y}*?\";
    let tree = Tree::new(&[&format!("p/{name}"), "p/a1x"]);
    assert_eq!(list(&tree.policy(&[&format!("--audit=p/{name}")]), ".").unwrap(), ["a1x"]);
}
