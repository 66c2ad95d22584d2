//! An edit of a document is a change like any other, and some documents take none.

use serde_json::json;

use super::{Open, paragraph, parts, word};
use crate::documents::make::{compound, links, zip};
use crate::support::assert_has;

const DIFF: &str = "-Due in May\n+Due in June\n";

fn old() -> Vec<u8> {
    word(&paragraph("Due in May"), &[])
}

fn printed(open: &Open, arguments: &[&str]) -> String {
    let output = open.disk.run(arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn previews_and_history_show_the_text_and_undo_restores_the_bytes() {
    let mut open = Open::new("a.docx", &old(), &[]);
    let step = |old, new| json!({"op": "edit", "path": open.path, "edits": [{"oldText": old, "newText": new}]});
    let steps = json!([step("May", "July"), step("July", "June")]);
    assert_has(open.edit_with(&[("May", "June")], json!({"dryRun": true})).ok(), &[DIFF]);
    assert_has(open.server.call("apply_changes", json!({"changes": steps, "dryRun": true})).ok(), &[DIFF]);
    assert_has(open.edit_with(&[("May", "June")], json!({"expectedVersion": "0"})).error(), &["has changed"]);
    assert_eq!(open.bytes(), old());

    let id = open.server.call("apply_changes", json!({"changes": steps})).field("change").clone();
    assert_eq!(open.text(), "Due in June\n");
    assert_has(open.server.call("list_changes", json!({"id": id})).ok(), &[DIFF]);
    assert_has(&printed(&open, &["history", &id.to_string()]), &[DIFF]);
    assert_has(&printed(&open, &["diff"]), &["Due in May", "Due in June"]);
    open.server.call("undo_change", json!({})).ok();
    assert_eq!(open.bytes(), old());
}

#[test]
fn a_staged_edit_waits_for_the_person() {
    let mut open = Open::new("a.docx", &old(), &["--stage"]);
    open.edit("May", "July");
    open.edit("July", "June");
    assert_eq!((open.text().as_str(), open.bytes()), ("Due in June\n", old()));
    assert_has(&printed(&open, &["diff", "--staged"]), &["Due in May", "Due in June"]);
    printed(&open, &["apply"]);
    assert_eq!(open.body(), paragraph("Due in June"));
}

#[test]
fn an_edit_may_be_longer_than_a_block_on_the_pipe() {
    let (mut open, long) = (Open::new("a.docx", &old(), &[]), "x".repeat(1_100_000));
    open.edit("May", &long);
    assert!(open.body() == paragraph(&format!("Due in {long}")));
}

#[test]
fn a_document_that_is_open_is_refused() {
    for (name, lock, program) in [
        ("plan.docx", ".~lock.plan.docx#", "LibreOffice"),
        ("plan.docx", "~$plan.docx", "Microsoft Office"),
        ("reports.docx", "~$eports.docx", "Microsoft Office"),
        ("contract.docx", "~$ntract.docx", "Microsoft Office"),
    ] {
        let mut open = Open::new(name, &old(), &[]);
        let lock = open.disk.write(&format!("project/{lock}"), "Ann");
        open.refuses("May", "June", &format!("is open in {program}"));
        std::fs::remove_file(lock).unwrap();
        open.edit("May", "June");
    }
}

#[test]
fn a_document_that_was_opened_after_its_edit_is_neither_applied_nor_undone_until_it_is_closed() {
    let (may, june) = (paragraph("Due in May"), paragraph("Due in June"));
    for (flags, command, before, after) in
        [(&["--stage"][..], &["apply"][..], &may, &june), (&[], &["undo", "1"], &june, &may)]
    {
        let mut open = Open::new("plan.docx", &old(), flags);
        open.edit("May", "June");
        let lock = open.disk.write("project/~$plan.docx", "Ann");
        let refused = open.disk.run(command);
        assert_eq!(&open.body(), before);
        assert!(!refused.status.success());
        assert_has(&String::from_utf8(refused.stderr).unwrap(), &["is open in Microsoft Office", "~$plan.docx"]);
        std::fs::remove_file(lock).unwrap();
        printed(&open, command);
        assert_eq!(&open.body(), after);
    }
}

#[test]
fn a_signed_or_encrypted_document_is_refused() {
    let mut signed = parts(&old());
    signed.insert(
        "_rels/.rels".into(),
        links(&[("officeDocument", super::BODY), ("origin", "_xmlsignatures/origin.sigs")]),
    );
    signed.insert("_xmlsignatures/_rels/origin.sigs.rels".into(), links(&[("signature", "sig1.xml")]));
    let signed = zip(&signed.iter().map(|(name, content)| (name.as_str(), content.as_str())).collect::<Vec<_>>());
    Open::new("a.docx", &signed, &[]).refuses("May", "June", "digitally signed");
    Open::new("a.docx", &compound("EncryptedPackage", b""), &[]).refuses("May", "June", "is encrypted");
}
