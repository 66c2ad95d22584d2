//! Read-only, protected and denied places, under moves and Roots.

use std::{ops::ControlFlow, path::Path};

use batas_boundary::{Denial, Location, Policy, RulesError, safe};

use crate::tree::{Tree, denial, list, place, read, rename};

#[test]
fn the_innermost_mark_wins() {
    let tree = Tree::new(&["p/ro/rw/ro/f", "p/ro/rw/up -> ..", "p/ro/down -> rw", "p/ro2/"]);
    let policy = tree.policy(&["--read-only-dir=p/ro", "--writable-dir=p/ro/rw", "--read-only-dir=p/ro/rw/ro"]);
    for path in ["new", "ro2/new", "ro/rw/new", "ro/down/new"] {
        place(&policy, path).unwrap();
    }
    for path in ["ro", "ro/new", "ro/rw", "ro/rw/ro/f", "ro/rw/up/new"] {
        assert!(matches!(denial(place(&policy, path)), Denial::ReadOnly { .. }), "{path}");
    }
    denial(rename(&policy, "ro/down", "moved"));
    assert!(read(&policy, "ro/rw/ro/f").is_ok());
}

#[test]
fn rules_that_contradict_or_miss_stop_the_start() {
    let tree = Tree::new(&["alias -> p", "file"]);
    let fault = |flags: &[&str]| Policy::new(&tree.rules(flags)).map(drop).unwrap_err();
    assert!(matches!(fault(&["--read-only-dir=p", "--writable-dir=alias"]), RulesError::MarkedBothWays(_)));
    assert!(matches!(fault(&["--read-only", "--writable-dir=p"]), RulesError::ReadOnlyAndWritable(_)));
    assert!(matches!(fault(&["--read-only-dir=missing"]), RulesError::Directory { .. }));
    assert!(matches!(fault(&["--read-only-dir=file"]), RulesError::Directory { .. }));
    let (policy, skipped) = Policy::new(&tree.rules(&["missing", "p"])).unwrap();
    assert_eq!((policy.directories().len(), skipped.len()), (1, 1));
}

#[test]
fn a_folder_that_holds_or_would_make_a_match_stays() {
    let tree = Tree::new(&["p/a/b/.env", "p/c/kept", "p/d/ro/", "p/e/secret", "p/link -> e", "p/conf/secret", "p/f/x"]);
    let policy = tree.policy(&["--deny=.env", "--protect=kept", "--read-only-dir=p/d/ro", "--deny=conf/secret"]);
    for folder in ["a", "c", "d", "conf"] {
        assert!(matches!(denial(rename(&policy, folder, "new")), Denial::Holds { .. }), "{folder}");
        denial(policy.check_removable(&policy.entry_slot(folder).unwrap(), &|| true));
    }
    denial(rename(&policy, "e", "f/conf"));
    tree.add("p/f/link -> ../e");
    denial(rename(&policy, "f/link", "f/conf"));
    denial(rename(&policy, "f/x", "f/KEPT"));
    rename(&policy, "e", "f/other").unwrap();
}

#[test]
fn missing_folders_are_judged_before_any_is_made() {
    let tree = Tree::new(&[]);
    let policy = tree.policy(&["--protect=.git", "--deny=b/c"]);
    denial(policy.missing_dirs("a/.git/hooks").map(drop));
    denial(policy.missing_dirs("a/b/c/d").map(drop));
    let missing = policy.missing_dirs("a/b/d").unwrap().unwrap();
    assert_eq!((missing.first.location().path(), missing.below), (tree.at("p/a"), vec!["b".into(), "d".into()]));
}

#[test]
fn safe_holds_each_of_its_rules() {
    let tree = Tree::new(&[]);
    let policy = tree.policy(&["--safe"]);
    let example = |glob: &str| format!("sub/{}", glob.replace("**", "a/b").replace('*', "x"));
    for glob in safe::DENY {
        assert!(denial(read(&policy, &example(glob))).rule().unwrap().starts_with("--safe"));
    }
    for glob in safe::PROTECT {
        policy.locate(&example(glob)).unwrap();
        denial(policy.check_changeable(&example(glob)));
    }
    for template in safe::NOT_DENIED {
        let template = &template.replace('*', "x");
        place(&policy, template).unwrap();
        denial(read(&policy, &format!(".ssh/{template}")));
        denial(read(&policy, &format!("{template}/.env")));
        denial(read(&tree.policy(&["--safe", "--deny={*.env,.env*,.dev*}"]), template));
    }
    for ordinary in [".gitignore", ".github", "id_rsa.pub", "environment", "keys.rs", "env.rs", "vite.env.d.ts"] {
        place(&policy, ordinary).unwrap();
    }
}

#[test]
fn a_listing_hides_each_secret_in_any_case_and_with_any_suffix_of_a_copy() {
    let tree = Tree::new(&[]);
    let policy = tree.policy(&["--safe"]);
    for (number, glob) in safe::DENY.iter().enumerate() {
        let name = glob.replace("**", "a").replace('*', "x");
        let folder = Path::new(&number.to_string()).join(&name).with_file_name("").display().to_string();
        let last = name.rsplit('/').next().unwrap();
        for name in [last.to_uppercase(), format!("{last}~"), format!("{last}.bak"), format!("{last}.gz"), "a".into()] {
            tree.add(&format!("p/{folder}{name}"));
        }
        assert_eq!(list(&policy, &folder).unwrap(), ["a"], "{glob}");
    }
}

#[test]
fn roots_never_lift_a_restriction() {
    let tree = Tree::new(&["p/conf/secret", "p/conf/kept", "p/ro/sub/", "p/.ssh/sub/f", "alias -> p/conf"]);
    let policy = tree.policy(&["--deny=conf/secret", "--protect=@/p/conf/kept", "--read-only-dir=p/ro", "--safe"]);
    for root in ["", "p/conf", "alias"] {
        let policy = tree.with_roots(&policy, &[root, "p/ro/sub", "p/.ssh/sub"]);
        let start = if root == "alias" { "@/alias" } else { "@/p/conf" };
        denial(read(&policy, &tree.text(&format!("{start}/secret"))));
        denial(place(&policy, &tree.text(&format!("{start}/kept"))));
        denial(place(&policy, &tree.text("@/p/ro/sub/new")));
        denial(list(&policy, &tree.text("@/p/.ssh/sub")));
    }
}

#[test]
fn a_rule_on_a_directorys_given_name_holds_from_above_and_under_roots() {
    let tree = Tree::new(&["data/x/secret", "data/x/kept", "conf -> data/x"]);
    let rules = ["--deny=conf/secret", "--protect=@/c*/kept"];
    let started = tree.policy(&[&["conf"], &rules[..]].concat());
    let policies = [
        tree.policy(&[&["conf", "data"], &rules[..]].concat()),
        tree.with_roots(&started, &["data"]),
        tree.with_roots(&tree.with_roots(&started, &[]), &["data"]).reopened(),
        tree.with_roots(&tree.policy(&rules), &["conf", "data"]),
    ];
    for policy in policies {
        denial(read(&policy, &tree.text("@/data/x/secret")));
        denial(place(&policy, &tree.text("@/data/x/kept")));
        denial(rename(&policy, &tree.text("@/data/x"), &tree.text("@/data/y")));
        assert_eq!(policy.show(&Location::new(tree.at("data"), "x/secret".into())), None);
        let walked = policy.open_dir(&tree.text("@/data")).unwrap().open_dir(Path::new("x")).unwrap();
        let only_kept = |name: &std::ffi::OsStr, _| {
            assert_eq!(name, "kept");
            ControlFlow::Continue(())
        };
        walked.list(only_kept).unwrap();
    }
}

#[test]
fn roots_replace_the_directories_and_say_so() {
    let tree = Tree::new(&["p/f", "q/f"]);
    let policy = tree.with_roots(&tree.policy(&[]), &["q"]);
    assert_eq!(read(&policy, "f").unwrap(), "q/f");
    assert!(matches!(denial(read(&policy, &tree.text("@/p/f"))), Denial::Displaced { .. }));
    assert!(matches!(denial(read(&tree.with_roots(&policy, &[]), "f")), Denial::NoDirectories(_)));
}
