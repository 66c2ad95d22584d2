//! Who is let in.

use serde_json::json;

use super::Review;
use crate::support::{Disk, assert_has};

fn disk_with_a_job() -> Disk {
    let disk = Disk::new();
    disk.serve(&["project"]).write("made", "by the agent").ok();
    disk
}

/// Sends the page's own order with one header changed or left out, and then as it is.
#[track_caller]
fn assert_refused(header: usize, status: u16, others: impl Fn(&Review) -> Vec<String>) {
    let disk = disk_with_a_job();
    let mut review = Review::open(&disk, &[]);
    for other in others(&review).into_iter().map(Some).chain([None]) {
        let mut headers = review.headers().to_vec();
        headers.splice(header..=header, other);
        let found = review.send("POST /ask", &headers, &review.order("made", None).to_string()).0;
        assert_eq!((disk.exists("project/made"), found), (true, status), "{headers:?}");
    }
    review.take_back("made", None);
    assert!(!disk.exists("project/made"));
}

#[test]
fn another_host_is_refused() {
    assert_refused(0, 403, |review| {
        let own = &review.headers()[0];
        vec![own.replace("127.0.0.1", "site.example"), "Host: 127.0.0.1".to_owned(), format!("{own}\r\nHost: other")]
    });
}

#[test]
fn another_origin_is_refused() {
    assert_refused(1, 403, |review| {
        let own = &review.headers()[1];
        let others = ["null", "http://127.0.0.1:1", "http://site.example"].map(|origin| format!("Origin: {origin}"));
        [others.to_vec(), vec![own.replace("http:", "https:"), format!("{own}.site.example")]].concat()
    });
}

#[test]
fn another_secret_is_refused() {
    assert_refused(2, 401, |review| vec!["Authorization: Bearer ".to_owned(), format!("{}x", review.headers()[2])]);
}

#[test]
fn the_link_is_only_good_for_one_exchange() {
    let disk = disk_with_a_job();
    let mut review = Review::start(&disk, &[]);
    assert!(review.host.starts_with("127.0.0.1:"));
    let (link, files) = (review.secret.clone(), json!({"do": "files"}));
    assert_eq!(review.post("/ask", &files).0, 401);
    review.secret = "a guess".to_owned();
    assert_eq!(review.post("/enter", &json!({})).0, 401);
    review.secret = link;
    let secret = review.post("/enter", &json!({})).1["secret"].as_str().unwrap().to_owned();
    assert_eq!((review.post("/enter", &json!({})).0, review.post("/ask", &files).0), (401, 401));
    review.secret = secret;
    assert_eq!(review.ask(files)["files"][0]["name"], "made");
    review.ask(json!({"do": "finish"}));
    assert!(review.child.wait().unwrap().success());
}

#[test]
fn the_page_holds_no_secret_and_allows_only_its_own_script() {
    let disk = disk_with_a_job();
    let review = Review::open(&disk, &[]);
    let (_, page) = review.send("GET /", &review.headers()[..1], "");
    assert_has(&page, &["default-src 'none'; script-src 'sha256-", "frame-ancestors 'none'", "<!doctype html>"]);
    assert!(!page.contains(&review.secret) && !page.contains("unsafe-"));
    assert_eq!(review.send("GET /", &["Host: site.example".to_owned()], "").0, 403);
}

#[test]
fn with_nothing_to_review_it_says_so_and_serves_nothing() {
    let output = disk_with_a_job().run(&["review", "--no-open", "--job", "9"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["no job 9"]);
}
