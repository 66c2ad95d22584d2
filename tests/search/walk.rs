//! What all the tools share: pages, the policy and trees of awkward shapes.

use std::{
    fs::{self, Permissions},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::Command,
};

use serde_json::{Value, json};

use super::{after_shell, brief, mixed_project, paged_calls, project, search, serve};
use crate::support::{Server, assert_has};

#[test]
fn pages_add_up_at_any_limit_and_on_any_server() {
    for (seed, limit) in [(1, 64), (2, 300), (3, 2000)] {
        let disk = mixed_project(seed);
        let mut whole = serve(&disk, &["--max-reply-bytes", "1000000"]);
        // Taking turns, neither ever gets a cursor that it gave.
        let mut replicas = [(); 2].map(|()| serve(&disk, &["--max-reply-bytes", &limit.to_string()]));
        for (tool, mut arguments) in paged_calls() {
            let (expected, mut text) = (whole.call(tool, arguments.clone()), String::new());
            for turn in 0.. {
                let page = replicas[turn % 2].call(tool, arguments.clone());
                assert!(page.ok().len() <= limit);
                text += page.ok();
                let Some(cursor) = page.field("nextCursor").as_str() else { break };
                assert_has(page.notice(), &[cursor]);
                arguments["cursor"] = cursor.into();
            }
            assert_eq!(text, expected.ok(), "{tool} {arguments} at {limit}");
        }
    }
}

#[test]
fn a_cursor_outlives_its_entry_but_not_a_change_of_arguments() {
    for stem in ["f", "a name too long to be spelled out in a cursor "] {
        let disk = project(&[]);
        (100..200).for_each(|number| drop(disk.write(&format!("project/{stem}{number}"), "")));
        let serve = || serve(&disk, &["--max-reply-bytes", "1000"]);
        let first = serve().call("search_files", search("*", json!({})));
        let given = first.ok().lines().count();
        fs::remove_file(disk.path(&format!("project/{stem}{}", 100 + given))).unwrap();
        let cursor = json!({"cursor": first.field("nextCursor")});
        let rest = serve().pages("search_files", search("*", cursor.clone())).concat();
        assert!((101 + given..200).all(|number| rest.contains(&number.to_string())));
        let second = serve().call("search_files", search("*", cursor.clone()));
        assert_eq!(second.ok().contains("100"), second.notice().contains("may repeat"));
        assert_has(serve().call("search_files", search("**", cursor)).error(), &["Invalid cursor"]);
    }
}

#[test]
fn nothing_denied_is_listed_searched_or_counted() {
    let names = [".env", "a/b/hush.pem", "a/conf/hush/x", "open/x", "a/Hush.txt"];
    let disk = project(&names.map(|name| (name, if name == "open/x" { "needle" } else { "needle hush" })));
    disk.link("project/way", "a");
    let mut server = serve(&disk, &["--safe", "--deny", "conf/hush", "--deny", &disk.path("project/way/hush.txt")]);
    for (tool, mut arguments) in paged_calls().into_iter().chain([("directory_tree", json!({}))]) {
        for path in [".", "a", "a/b", "a/conf", "way"] {
            arguments["path"] = path.into();
            let answer = server.call(tool, arguments.clone());
            let told = format!("{} {}", answer.ok(), answer.notice()).to_lowercase();
            assert!(!["hush", ".env", "unreadable"].iter().any(|word| told.contains(word)), "{tool} {path}: {told}");
        }
        for path in ["a/conf/hush", "../outside"] {
            arguments["path"] = path.into();
            server.call(tool, arguments.clone()).denied();
        }
    }
}

#[test]
fn links_are_never_walked_into() {
    let disk = project(&[("sub/file", "SECRET")]);
    disk.link("project/again", ".");
    disk.link("project/sub/again", ".");
    disk.link("project/exit", "../outside");
    let mut server = serve(&disk, &["--sandbox", "off"]);
    assert_eq!(brief(server.call("search_files", search("**", json!({}))).ok()), "again sub sub/again sub/file");
    assert_eq!(brief(server.call("grep_files", search("SECRET", json!({}))).ok()), "sub/file 1:SECRET");
    let tree = server.call("directory_tree", json!({"path": ".", "format": "text"}));
    assert_eq!(tree.ok(), "again\nexit\nsub/\n  again\n  file");
}

#[test]
fn a_folder_of_150_000_is_paged_with_1024_open_files() {
    let disk = project(&[]);
    let names: Vec<_> = (0..150_000).map(|number| format!("{number:06}")).collect();
    // Hard links, since they are made several times faster than files.
    for group in names.chunks(1000) {
        let first = disk.write(&format!("project/{}", group[0]), if group[0] == "149000" { "needle" } else { "" });
        group[1..].iter().for_each(|name| fs::hard_link(&first, disk.top.join("project").join(name)).unwrap());
    }
    let mut server = after_shell(&disk, "ulimit -n 1024", &[]);
    let pages = server.pages("list_directory", json!({"path": "."}));
    assert!(pages.len() > 50 && pages.concat().lines().map(|line| &line["[FILE] ".len()..]).eq(&names));
    let found = server.pages("grep_files", search("needle", json!({"output": "files"})));
    assert!(brief(&found.concat()) == names[149_000..].join(" "));

    let arguments = search("absent", json!({}));
    let long =
        server.send("tools/call", json!({"name": "grep_files", "arguments": arguments, "_meta": {"progressToken": 1}}));
    while server.next_message().unwrap()["method"] != "notifications/progress" {}
    assert_eq!(server.read("149000").ok(), "needle");
    server.notify("notifications/cancelled", json!({"requestId": long}));
    assert!(server.finish().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_tree_of_1500_levels_is_walked_with_few_open_files() {
    let disk = project(&[]);
    // Each level has an entry after its subfolder, so the walk must come back to it.
    let mut path = disk.top.join("project");
    for _ in 0..1500 {
        fs::write(path.join("z"), "needle").unwrap();
        path.push("d");
        fs::create_dir(&path).unwrap();
    }
    let mut server = after_shell(&disk, "ulimit -n 100", &["--max-reply-bytes", "400000"]);
    let expected: Vec<_> = (0..1500).rev().map(|depth| format!("project/{}z", "d/".repeat(depth))).collect();
    assert!(server.pages("search_files", search("**/z", json!({}))).concat() == expected.join("\n"));
    assert!(server.pages("grep_files", search("needle", json!({"output": "files"}))).concat() == expected.join("\n"));
    let tree = serve(&disk, &[]).call("directory_tree", json!({"path": "."}));
    assert!(serde_json::from_str::<Value>(tree.ok()).is_ok() && tree.field("truncated") == true);
    // The standard library would need a descriptor for each level.
    assert!(Command::new("rm").arg("-rf").arg(disk.path("project")).status().unwrap().success());
}

#[test]
fn what_cannot_be_read_is_counted_and_the_rest_is_searched() {
    let disk = project(&[("closed/a", "needle"), ("open", "needle"), ("private", "needle")]);
    let chmod = |path: &str, mode| fs::set_permissions(disk.path(path), Permissions::from_mode(mode)).unwrap();
    let mut command = disk.command(&["--no-history", "--hide-paths", "project"]);
    if rustix::process::geteuid().is_root() {
        // Where it was built may be closed to other users.
        assert!(Command::new("cp").arg(command.get_program()).arg(disk.path("batas")).status().unwrap().success());
        command = Command::new(disk.path("batas"));
        command
            .args(["--no-history", "--hide-paths", &disk.path("project")])
            .env("HOME", &disk.top)
            .uid(65534)
            .gid(65534);
    }
    [("", 0o755), ("project/closed", 0), ("project/private", 0)].into_iter().for_each(|(path, mode)| chmod(path, mode));
    let mut server = Server::start(command);
    let found = server.call("grep_files", search("needle", json!({})));
    let tree = server.call("directory_tree", json!({"path": "."}));
    let listed = server.call("list_directory", json!({"path": "closed"}));
    chmod("project/closed", 0o755);
    assert_eq!(brief(found.ok()), "open 1:needle");
    assert_eq!(found.notice(), "Skipped 1 unreadable folder (closed), 1 unreadable file (private).");
    assert_eq!(serde_json::from_str::<Value>(tree.ok()).unwrap()[0], json!({"name": "closed", "type": "directory"}));
    assert_has(listed.error(), &["Permission denied"]);
}
