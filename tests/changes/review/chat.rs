//! `review_changes` on the wire. `interop/review` tries its page inside the official host library.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server, assert_has};

const PAGE: &str = "ui://batas/review.html";
const STAGED: &[&str] = &["--stage", "project"];

fn shows_apps() -> Value {
    json!({"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}})
}

fn serve(disk: &Disk, arguments: &[&str]) -> Server {
    let mut server = Server::spawn(disk.command(arguments));
    server.initialize("2025-11-25", shows_apps());
    server
}

fn for_the_page(answer: &Answer) -> &Value {
    &answer.0["result"]["_meta"]["batas/review"]
}

fn send(server: &mut Server, secret: &Value, request: &Value) -> Answer {
    server.call("review_page", json!({"secret": secret, "request": request.to_string()}))
}

/// What the page in a chat knows.
struct Page {
    secret: Value,
    listing: Value,
}

impl Page {
    fn open(server: &mut Server) -> Self {
        let opened = server.call("review_changes", json!({}));
        assert_has(opened.ok(), &["is being shown"]);
        let mut page = Self { secret: for_the_page(&opened)["secret"].clone(), listing: Value::Null };
        page.listing = page.ask(server, &json!({"do": "files"}));
        page
    }

    fn ask(&mut self, server: &mut Server, request: &Value) -> Value {
        let answer = send(server, &self.secret, request);
        answer.ok();
        if for_the_page(&answer)["secret"].is_string() {
            self.secret = for_the_page(&answer)["secret"].clone();
        }
        for_the_page(&answer)["answer"].clone()
    }

    fn apply_all(&self) -> Value {
        json!({"do": "decide", "action": "apply", "revision": self.listing["revision"], "anyway": true})
    }

    fn names(&self) -> Vec<&str> {
        self.listing["files"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
    }
}

#[test]
fn it_is_there_only_for_a_client_that_declares_it() {
    let disk = Disk::new();
    let other_type = json!({"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/uri-list"]}}});
    let mut cases = vec![
        (shows_apps(), &[][..], true),
        (shows_apps(), &["--stage"], true),
        (json!({}), &["--stage"], false),
        (other_type, &[], false),
        (shows_apps(), &["--read-only"], false),
        (shows_apps(), &["--no-history"], false),
        (shows_apps(), &["--disable-tool", "review_changes"], false),
        (shows_apps(), &["--disable-tool", "undo_change"], false),
        (shows_apps(), &["--disable-tool", "read_text_file"], false),
    ];
    if batas_boundary::wall::landlock_abi().is_some() {
        cases.push((shows_apps(), &["--stage", "--sandbox", "strict"], false));
    } else {
        batas_testing::cannot_run("--sandbox strict needs Landlock");
    }
    for (capabilities, flags, is_there) in cases {
        let mut server = Server::spawn(disk.command(&[flags, &["project"]].concat()));
        server.initialize("2025-11-25", capabilities);
        let names = server.tool_names();
        for tool in ["review_changes", "review_page"] {
            assert_eq!(names.iter().any(|name| name == tool), is_there, "{flags:?}");
            assert_eq!(server.call(tool, json!({})).text().contains("not found"), !is_there, "{flags:?}");
        }
        assert_eq!(server.request("resources/list", json!({})).to_string().contains(PAGE), is_there);
        assert_eq!(server.request("resources/read", json!({"uri": PAGE})).get("result").is_some(), is_there);
    }
}

#[test]
fn a_client_without_a_handshake_declares_it_in_each_request_and_the_list_stays_small() {
    let disk = Disk::new();
    for (flags, limit) in [(STAGED, 28_000), (&["--agent", "--plain", "--stage", "project"], 19_000)] {
        let mut server = Server::spawn(disk.command(flags));
        for (capabilities, is_there) in [(shows_apps(), true), (json!({}), false)] {
            let meta = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": capabilities,
            });
            let tools = server.request("tools/list", json!({"_meta": meta}))["result"]["tools"].to_string();
            assert!(tools.contains("write_file") && tools.len() < limit, "{} bytes", tools.len());
            assert_eq!(tools.contains(PAGE), is_there);
        }
    }
}

/// It is even told the revision, and tries as the secret every word that it has been given.
#[test]
fn a_caller_with_all_but_meta_cannot_apply() {
    let disk = Disk::new();
    let mut server = serve(&disk, &["--stage", "--roots", "ignore", "--audit", "audit.log", "."]);
    server.write("project/new.txt", "staged").ok();
    let mut page = Page::open(&mut server);
    let mut seen = vec![server.request("tools/list", json!({})), server.request("resources/list", json!({}))];
    seen.push(server.request("resources/read", json!({"uri": PAGE})));
    let arguments = json!({"path": ".", "paths": ["audit.log"], "pattern": ".", "secret": "", "request": "{}"});
    let mut answers: Vec<_> = server.tool_names().iter().map(|tool| server.call(tool, arguments.clone())).collect();
    // The page's own calls may be shown to a model too.
    let key = &page.listing["files"][0]["key"];
    answers.push(send(&mut server, &page.secret, &json!({"do": "file", "key": key, "lines": 10})));
    for Answer(mut answer) in answers {
        answer["result"].as_object_mut().map(|result| result.remove("_meta"));
        seen.push(answer);
    }
    let seen = json!(seen).to_string() + &disk.read("audit.log");
    let is_gap = |character: char| !character.is_ascii_alphanumeric() && !"_-".contains(character);
    let mut guesses: BTreeSet<_> = seen.split(is_gap).filter(|word| word.len() >= 16).collect();
    guesses.extend(["", "null", page.listing["revision"].as_str().unwrap()]);
    for guess in guesses {
        send(&mut server, &guess.into(), &page.apply_all()).denied();
    }
    assert!(!disk.exists("project/new.txt"));

    assert_eq!(page.ask(&mut server, &page.apply_all())["change"], 1);
    assert_eq!(disk.read("project/new.txt"), "staged");
    let log = disk.read("audit.log");
    assert_has(&log, &[r#""tool":"review_changes""#, r#""outcome":"denied""#]);
    assert_has(log.lines().last().unwrap(), &[r#""tool":"review_page""#, r#""change":1"#]);
}

#[test]
fn a_secret_is_good_for_one_revision_on_one_connection() {
    let disk = Disk::new();
    let mut server = serve(&disk, STAGED);
    server.write("first.txt", "1").ok();
    let mut page = Page::open(&mut server);
    let first = page.secret.clone();
    send(&mut serve(&disk, STAGED), &first, &page.apply_all()).denied();

    server.write("second.txt", "2").ok();
    assert_eq!(page.ask(&mut server, &page.apply_all())["outcome"], "stale");
    page.listing = page.ask(&mut server, &json!({"do": "files"}));
    send(&mut server, &first, &page.apply_all()).denied();
    assert_eq!(disk.snapshot("project").len(), 1);

    let second = page.secret.clone();
    let key = page.listing["files"][1]["key"].clone();
    page.ask(&mut server, &json!({"do": "file", "key": key, "lines": 10}));
    assert_eq!(page.ask(&mut server, &page.apply_all())["outcome"], "done");
    assert_eq!(disk.snapshot("project").len(), 3);
    send(&mut server, &second, &json!({"do": "files"})).denied();
    server.write("third.txt", "3").ok();
    assert!(!disk.exists("project/third.txt"));
}

#[test]
fn the_page_reaches_no_further_than_the_servers_policy() {
    let disk = Disk::new();
    let other = disk.mkdir("other");
    let mut wider = disk.serve(&["--stage", "project", "other"]);
    for path in ["mine.txt", "denied.txt", "protected.txt", "taken.txt", &format!("{other}/theirs.txt")] {
        wider.write(path, "staged").ok();
    }
    disk.write("project/taken.txt", "mine");
    let mut server =
        serve(&disk, &["--stage", "--hide-paths", "--deny", "denied.txt", "--protect", "protected.txt", "project"]);
    let mut page = Page::open(&mut server);
    assert_eq!(page.names(), ["mine.txt", "taken.txt"]);
    let mut request = page.apply_all();
    request["anyway"] = false.into();
    let question = page.ask(&mut server, &request);
    assert_has(&question.to_string(), &["taken.txt is taken"]);
    assert!(!format!("{question}{}", page.listing).contains(disk.top.to_str().unwrap()));

    assert_eq!(page.ask(&mut server, &page.apply_all())["outcome"], "done");
    assert_eq!((disk.snapshot("project").len(), disk.snapshot("other").len()), (3, 1));
    for path in ["denied.txt", "protected.txt", &format!("{other}/theirs.txt")] {
        assert_eq!(wider.read(path).ok(), "staged");
    }
}

#[test]
fn a_review_ends_when_the_roots_change() {
    let disk = Disk::new();
    let mut server = Server::spawn(disk.command(&["--stage"]));
    server.roots = Some(disk.roots(&["project"]));
    let mut capabilities = shows_apps();
    capabilities["roots"] = json!({"listChanged": true});
    server.initialize("2025-11-25", capabilities);
    server.write("new.txt", "staged").ok();
    let page = Page::open(&mut server);
    server.change_roots(disk.roots(&["outside"]));
    send(&mut server, &page.secret, &page.apply_all()).denied();
    assert!(!disk.exists("project/new.txt"));
}

#[test]
fn with_nothing_staged_it_shows_the_last_job_and_taking_that_back_is_the_persons_undo() {
    let disk = Disk::new();
    disk.mkdir("other");
    let mut server = serve(&disk, STAGED);
    assert_has(server.call("review_changes", json!({})).ok(), &["no changes"]);
    disk.serve(&["project"]).write("made.txt", "job").ok();
    disk.serve(&["other"]).write("elsewhere.txt", "a later job").ok();
    let mut page = Page::open(&mut server);
    assert_eq!(page.names(), ["made.txt"]);
    assert_eq!(page.ask(&mut server, &json!({"do": "jobs"}))["jobs"].as_array().unwrap().len(), 1);
    assert!(page.ask(&mut server, &json!({"do": "files", "job": 2}))["error"].is_string());

    let request = json!({"do": "decide", "action": "takeBack", "revision": page.listing["revision"], "anyway": true});
    let deed = page.ask(&mut server, &request)["deed"].clone();
    assert!(!disk.exists("project/made.txt"));
    assert_eq!(Page::open(&mut server).listing["job"], 1);
    page.ask(&mut server, &json!({"do": "putBack", "deed": deed}));
    assert_eq!(disk.read("project/made.txt"), "job");
}

#[test]
fn a_page_with_no_secret_gets_one_until_its_review_is_over() {
    let disk = Disk::new();
    let mut server = Server::spawn(disk.command(STAGED));
    let hello = server.initialize("2025-11-25", shows_apps());
    assert_has(&hello.to_string(), &[r#""extensions":{"io.modelcontextprotocol/ui""#]);
    server.write("a.txt", "1").ok();
    let open = |server: &mut Server| {
        server.call("review_changes", json!({})).ok().rsplit_once(' ').unwrap().1.replace('.', "")
    };
    let resume = |server: &mut Server, id: &str| {
        let answer = send(server, &"".into(), &json!({"do": "resume", "review": id}));
        assert_eq!(answer.ok(), "The review page has its answer.");
        for_the_page(&answer)["secret"].clone()
    };
    let [older, newer] = [(); 2].map(|()| open(&mut server));
    assert_eq!([resume(&mut server, &older), resume(&mut server, "00000000")], [Value::Null, Value::Null]);
    let mut page = Page { secret: resume(&mut server, &newer), listing: Value::Null };
    page.listing = page.ask(&mut server, &json!({"do": "files"}));
    page.ask(&mut server, &page.apply_all());
    page.ask(&mut server, &json!({"do": "files"}));
    assert_eq!(disk.read("project/a.txt"), "1");
    server.write("b.txt", "other work").ok();
    assert_eq!(resume(&mut server, &newer), Value::Null);
}
