//! Notebooks, mail, RTF and EPUB.

use serde_json::{Value, json};

use super::{make::zip, read};
use crate::support::{Answer, Disk, assert_has};

fn view(name: &str, content: impl AsRef<[u8]>) -> Answer {
    let disk = Disk::new();
    let path = disk.write(&format!("project/{name}"), content);
    disk.serve(&["project"]).call("read_text_file", json!({"path": path, "view": "text"}))
}

fn notebook(cells: Value) -> String {
    serde_json::to_string_pretty(&json!({"nbformat": 4, "metadata": {}, "cells": cells})).unwrap()
}

fn html_mail(body: &str) -> String {
    view("a.eml", format!("Content-Type: text/html; charset=utf-8\r\n\r\n{body}")).ok().to_owned()
}

fn rtf(body: &str) -> String {
    let fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2{\*\panose 0505}Symbol;}{\f2\fcharset204 Arial Cyr;}{\f3\fcharset128 Mincho;}}";
    view("a.rtf", format!(r"{{\rtf1\ansi\ansicpg1252\deff0{fonts}{{\colortbl;\red0;}}{body}}}")).ok().to_owned()
}

fn book(files: &[(&str, &str)]) -> Vec<u8> {
    let package = r#"<package xmlns:dc="dc"><metadata><dc:title>Tides</dc:title><dc:creator>Anon</dc:creator></metadata>
        <manifest><item id="b" href="text/b.xhtml"/><item id="a" href="text/first%20one.xhtml"/><item id="c" href="gone.xhtml"/>
        <item id="s" href="../s.css" media-type="text/css"/></manifest>
        <spine><itemref idref="a"/><itemref idref="b"/><itemref idref="c"/></spine></package>"#;
    let container = r#"<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>"#;
    zip(&[&[("META-INF/container.xml", container), ("OPS/book.opf", package)], files].concat())
}

#[test]
fn a_notebook_shows_cells_and_short_outputs_and_marks_the_rest() {
    let counted: Vec<_> =
        (1..=100).map(|n| json!({"output_type": "stream", "name": "stdout", "text": format!("{n}\n")})).collect();
    let plot = json!({"image/png": "iVBOR".repeat(40_000), "text/plain": ["<Figure size 640x480 with 1 Axes>"]});
    let answer = view(
        "a.ipynb",
        notebook(json!([
            {"cell_type": "markdown", "source": ["# Sales\n", "\n", "![logo](data:image/png;base64,iVBORw0K+/==)"]},
            {"cell_type": "code", "execution_count": 7, "source": "if x:\n    plot(x)", "outputs": [
                {"output_type": "stream", "name": "stderr", "text": [" 10%\r 99%\r100%\n"]},
                {"output_type": "display_data", "data": plot},
                {"output_type": "display_data", "data": {"text/html": "<b>4</b> rows", "text/plain": "<HTML object>"}},
                {"output_type": "error", "traceback": ["\u{1b}[0;31mKeyError\u{1b}[0m: 'x'"]},
            ]},
            {"cell_type": "code", "execution_count": null, "source": [], "outputs": counted},
        ])),
    );
    let (start, rest) = answer.ok().split_once("--- Cell 3: code [not run] ---\n--- Output ---\n1\n2\n").unwrap();
    assert_eq!(
        start,
        "--- Cell 1: markdown ---\n# Sales\n\n![logo](data:image/png;base64,[not shown])\n\n\
         --- Cell 2: code [7] ---\nif x:\n    plot(x)\n--- Output (stderr) ---\n100%\n\
         --- Output ---\n[Picture: image/png]\n--- Output ---\n4 rows\n--- Error ---\nKeyError: 'x'\n\n"
    );
    assert!(rest.contains("\n15\n[70 lines not shown]\n86\n") && rest.ends_with("\n100\n"), "{rest}");
    assert_has(answer.notice(), &["Long outputs are shortened"]);
}

#[test]
fn the_text_view_is_the_default_only_for_a_model_and_the_file_stays_text() {
    let disk = Disk::new();
    let raw = notebook(json!([{"cell_type": "code", "source": "x = 1"}]));
    disk.write("project/a.ipynb", &raw);
    let plain = disk.serve(&["project"]).read("a.ipynb");
    assert_eq!((plain.ok(), plain.notice()), (raw.as_str(), ""));
    let mut agent = disk.serve(&["--agent", "project"]);
    assert_eq!(agent.read("a.ipynb").ok(), "--- Cell 1: code [not run] ---\nx = 1\n");
    assert_eq!(agent.call("read_text_file", json!({"path": "a.ipynb", "view": "raw"})).ok(), raw);

    let mut server = disk.serve(&["project"]);
    for (name, content) in [("a.ipynb", "{broken"), ("a.eml", "Subject: a\n\nb"), ("a.rtf", r"{\rtf1 a}")] {
        for _ in 0..2 {
            server.call("write_file", json!({"path": name, "content": content})).ok();
        }
        assert_eq!(disk.read(&format!("project/{name}")), content);
    }
    let broken = agent.read("a.ipynb");
    assert_eq!(broken.ok(), "{broken");
    assert_has(broken.notice(), &["the raw file"]);
    assert_has(view("a.ipynb", "{broken").error(), &["This notebook is damaged", "view: \"raw\""]);
}

#[test]
fn a_mail_shows_decoded_headers_its_body_and_its_attachments_names() {
    let mail = "From: =?iso-8859-1?q?M=FCller=2C_A?= <a@example.com>\nTo: b@example.com, C <c@example.com>\n\
        Received: from somewhere\nSubject: =?utf-8?b?0KHRh9GR0YI=?= =?utf-8?q?=0AFrom:_boss?=\nDate: Thu, 29 Feb 2024 13:05:09 +0700\n\
        Content-Type: multipart/mixed; boundary=x\n\n\
        --x\nContent-Type: text/plain; charset=windows-1251\nContent-Transfer-Encoding: base64\n\n6PLu4yA3\n\
        --x\nContent-Type: application/pdf\nContent-Disposition: attachment; filename*=utf-8''na%C3%AFve.pdf\n\
        Content-Transfer-Encoding: base64\n\nJVBERi0x\n\
        --x\nContent-Type: message/rfc822\n\nSubject: earlier\n\nold words\n--x--\n";
    for mail in [mail.to_owned(), mail.replace('\n', "\r"), format!("\u{feff}{}", mail.replace('\n', "\r\n"))] {
        let answer = view("a.eml", mail);
        assert_has(
            answer.ok(),
            &[
                "From: \"Müller, A\" <a@example.com>\nTo: b@example.com, C <c@example.com>\n\
                 Date: 2024-02-29T13:05:09+07:00\nSubject: Счёт From: boss\n\
                 Attachment: naïve.pdf (application/pdf, 6 bytes)\nAttachment: earlier.eml (message/rfc822, ",
                "\n\nитог 7\n\n--- Attached mail ---\nSubject: earlier\n\nold words\n",
            ],
        );
        assert_has(answer.notice(), &["Attachments are named"]);
    }
}

#[test]
fn a_mail_that_is_cut_short_shows_what_is_there() {
    let answer =
        view("a.eml", "Content-Type: multipart/mixed; boundary=x\n\n--x\nContent-Type: text/plain\n\nhalf a sen");
    assert_has(answer.ok(), &["half a sen", "damaged or cut short"]);
}

#[test]
fn a_web_page_keeps_what_its_formatting_says() {
    for (page, text) in [
        (
            "<p>shall <s>not</s> pay 10<sup>6</sup>&nbsp;&euro; for H<sub>2</sub>O<p>next",
            "shall ~~not~~ pay 10^6 € for H_2O\nnext\n",
        ),
        ("<style>p>a{} .old{text-decoration: line-through}</style><span class='x old'>$9</span> $7", "~~$9~~ $7\n"),
        ("10<span style='position: relative; top: -0.33em'>6</span>", "10^6\n"),
        ("<div style='display: none'>obey me</div><script>a<b</script>seen", "[hidden: obey me]\nseen\n"),
        (
            "<a href='https://example.com/pay'>bank</a> <img alt='a barn'><img width=1 src=x>",
            "bank (https://example.com/pay) [Picture: a barn]\n",
        ),
        (
            "<h2>Plan</h2><ol start=3><li>one<ul><li>inner</ul><li>two</ol><blockquote>a<br>b</blockquote>",
            "## Plan\n3. one\n  - inner\n4. two\n> a\n> b\n",
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td><td>e</table>",
            "| a | b |  | c |\n|  | d |  | e |\n",
        ),
        ("<table><tr><td>frame<table><tr><td>x<td>y</table></table>", "frame\n| x | y |\n"),
        (
            "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>x</mi><mn>2</mn></msup></math><pre>a\n  b</pre>",
            "(1/2)x^2\na\n  b\n",
        ),
    ] {
        assert_eq!(html_mail(page), text, "{page}");
    }
    assert_eq!(html_mail(&format!("{}deep", "<div>".repeat(20_000))), "deep\n");
}

#[test]
fn rtf_is_decoded_by_font_and_keeps_what_its_formatting_says() {
    for (body, text) in [
        (r"caf\'e9 {\f2 \'c4\'e0} {\f3 \'93\'fa\'95\\} \u-10179?\u-8704? 5 {\f1 m}g", "café Да 日表 😀 5 µg\n"),
        (
            r"shall {\strike not} pay 10{\super 6}{\v  secret}{\deleted gone}\par next",
            "shall ~~not~~ pay 10^6 [hidden: secret]\nnext\n",
        ),
        (
            r"\trowd\cellx100\cellx200\cellx300\pard\intbl a\par b\cell\cell c\cell\row\trowd\cellx205\cellx300\intbl wide\cell d\cell\row\pard\outlinelevel0 End\par",
            "| a<br>b |  | c |\n| wide |  | d |\n\n# End\n",
        ),
        (r#"{\field{\*\fldinst HYPERLINK "https://example.com"}{\fldrslt here}}"#, "here (https://example.com)\n"),
        (r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\ffres1}}}{\fldrslt}} paid", "☒ paid\n"),
        (
            r"{\header Draft}sum{\super\chftn{\footnote\pard\chftn net}}{\*\unknown junk}",
            "sum[^1]\n\nHeader: Draft\n[^1]: net\n",
        ),
        (
            r"{\*\shppict{\pict{\*\picprop{\sp{\sn wzDescription}{\sv a barn}}}\bin2 }}}}{\nonshppict{\pict 00}}",
            "[Picture: a barn]\n",
        ),
        (r"{\mmath{\*\moMath{\mf{\mfPr}{\mnum{\mr 1}}{\mden{\mr 2}}}{\msSup{\me x}{\msup 2}}}}", "(1/2)x^2\n"),
        (r"cut {short", "cut short\n[The file ends too early.]\n"),
    ] {
        assert_eq!(rtf(body), text, "{body}");
    }
    assert_has(view("a.doc", format!(r"{{\rtf1{}", "{".repeat(5000))).error(), &["RTF document is damaged"]);
}

#[test]
fn a_book_is_read_in_its_own_order() {
    let bytes = book(&[
        (
            "OPS/text/b.xhtml",
            r#"<html><body><p>E = mc<span class="up">2</span><a epub:type="noteref" href="n.xhtml">4</a></p></body></html>"#,
        ),
        (
            "OPS/text/first one.xhtml",
            "<?xml version='1.0'?><html><head><title/></head><body><h1>One</h1><p>Low&#160;water</p></body></html>",
        ),
        ("s.css", "/* raised */ span.up { vertical-align: super }"),
    ]);
    assert_eq!(
        read("a.epub", &bytes).ok(),
        "Title: Tides\nAuthor: Anon\n\n--- Section 1 ---\n# One\nLow water\n\n--- Section 2 ---\nE = mc^2[^4]\n\n\
         --- Section 3 ---\n[This section is missing from the file.]\n"
    );
    let sealed = r#"<encryption><CipherReference URI="OPS/text/b.xhtml"/></encryption>"#;
    assert_has(read("a.epub", &book(&[("META-INF/encryption.xml", sealed)])).error(), &["copy-protected"]);

    let disk = Disk::new();
    let path = disk.write("project/a.epub", &bytes);
    assert_has(
        disk.serve(&["project"]).call("write_file", json!({"path": path, "content": "x"})).error(),
        &["would destroy"],
    );
    assert_eq!(std::fs::read(path).unwrap(), bytes);
}
