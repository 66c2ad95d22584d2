//! Replies fit what each client shows its model.

use serde_json::{Value, json};

use crate::support::{Disk, Server, assert_has};

fn serve_for(disk: &Disk, client: &str, flags: &[&str]) -> Server {
    let mut server = Server::spawn(disk.command(&[flags, &["project"]].concat()));
    let client = json!({"name": client, "version": "1"});
    server.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    server
}

/// The most that the client could pass on of a result.
fn shown(client: &str, result: &Value) -> usize {
    let [blocks, structured] = ["content", "structuredContent"].map(|key| result[key].to_string().len());
    if client == "copilot-cli" { blocks + structured } else { blocks.max(structured) }
}

#[test]
fn every_page_fits_the_client_however_much_it_grows_as_json() {
    let disk = Disk::new();
    let texts =
        ["a line of plain words\n", "\t\"a\": \"\\\\\",\r\n", "\u{1}\u{2}\u{1b}\u{3}"].map(|it| it.repeat(3000));
    for (client, limit) in [("copilot-cli", 20 * 1024), ("Visual Studio Code", 8 * 1024), ("codex-mcp-client", 40_000)]
    {
        for flags in [&[][..], &["--agent", "--plain"]] {
            let mut server = serve_for(&disk, client, flags);
            for text in &texts {
                disk.write("project/a", text);
                let (mut whole, mut cursor, mut largest) = (String::new(), None::<String>, 0);
                while whole.len() < text.len() {
                    let page = server.call("read_text_file", json!({"path": "a", "cursor": cursor}));
                    largest = largest.max(shown(client, &page.0["result"]));
                    whole += page.ok();
                    cursor = page.notice().split('"').nth(1).map(str::to_owned);
                }
                assert!(whole == *text && (limit / 2..=limit).contains(&largest), "{client} {flags:?}: {largest}");
                let edit = json!({"path": "a", "edits": [{"oldText": text, "newText": "x"}]});
                for answer in [
                    server.call("read_multiple_files", json!({"paths": ["a", "a"]})),
                    server.call("grep_files", json!({"pattern": "."})),
                    server.call("edit_file", edit),
                ] {
                    answer.ok();
                    assert!(shown(client, &answer.0["result"]) <= limit, "{client} {flags:?}");
                }
            }
        }
    }
}

#[test]
fn a_page_that_was_made_smaller_counts_as_a_part_and_a_given_limit_holds() {
    let disk = Disk::new();
    for (client, text) in [("copilot-cli", "word\n".repeat(6000)), ("codex-mcp-client", "\"\"\"\"\n".repeat(6000))] {
        disk.write("project/a", &text);
        let mut server = serve_for(&disk, client, &[]);
        let page = server.read("a").ok().to_owned();
        assert_has(server.write("a", &page).error(), &["only in part"]);
        assert_eq!(disk.read("project/a"), text);
        assert_eq!(serve_for(&disk, client, &["--max-reply-bytes", "32768"]).read("a").ok(), text);
        assert_eq!(serve_for(&disk, "another", &[]).read("a").ok(), text);
    }
}

#[test]
fn a_notice_starts_a_line_in_a_client_that_joins_the_blocks() {
    let disk = Disk::new();
    let answer = serve_for(&disk, "copilot-cli", &["--agent", "--plain"]).write("a.txt", "x");
    assert_eq!([answer.ok(), answer.whole_notice()].concat(), "Successfully wrote to a.txt\nChange 1.");
}
