use serde_json::json;

use super::{BODY, Open, bold, item, paragraph, parts, run, word};
use crate::support::assert_has;

fn row(cells: &[&str]) -> String {
    let cell = |text: &&str| match *text {
        "" => "<w:tc><w:p/></w:tc>".to_owned(),
        text => format!("<w:tc>{}</w:tc>", paragraph(text)),
    };
    format!("<w:tr>{}</w:tr>", cells.iter().map(cell).collect::<String>())
}

#[test]
fn only_the_changed_words_change() {
    let body = format!(
        "<w:p  w:rsid='1'>{}{}{}</w:p>\n<!-- kept --><w:p>{}</w:p>",
        run("The to"),
        run("tal is "),
        bold("500 dollars"),
        run("R&#38;D")
    );
    let old = word(&body, &[]);
    let mut open = Open::new("a.docx", &old, &[]);
    let answer = open.edit("The total is 500 dollars", "The total is 625 dollars");
    assert_has(answer.ok(), &["-The total is 500 dollars\n+The total is 625 dollars\n R&D"]);
    let mut expected = parts(&old);
    expected.insert(BODY.to_owned(), expected[BODY].replace("500", "625"));
    assert_eq!(parts(&open.bytes()), expected);

    open.edit("total is 625", "sum was 7");
    assert_has(&open.body(), &[&format!("{}{}{}", run("The sum"), run(" was "), bold("7 dollars"))]);
}

#[test]
fn markup_stays_text() {
    let mut open = Open::word(&paragraph("old"));
    let text = r#"</w:t><w:b/> &amp; ]]> "**a**" =1+1 \| <br> [^1]"#;
    open.edit("old", text);
    assert_eq!(open.text(), format!("{text}\n"));
    assert_eq!(open.body().matches('<').count(), 6);
    open.refuses("=1+1", "a\u{1}b", "U+0001");
}

#[test]
fn a_new_paragraph_looks_like_the_nearest_of_its_kind() {
    let heading = |text| format!(r#"<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{}</w:p>"#, run(text));
    let plain =
        |text| format!(r#"<w:p><w:pPr><w:jc w:val="both"/></w:pPr>{}</w:p>"#, bold(text).replace("w:b/", "w:caps/"));
    let mut open = Open::word(&[heading("Plan"), item(1, "one"), item(1, "three"), plain("End")].concat());
    open.edit("# Plan\n1. one\n2. three", "# Plan\nFirst\n1. one\n2. two\n3. three\n\n# More\n## Detail");
    let second = format!(r#"<w:p><w:pPr><w:pStyle w:val="Zwei"/></w:pPr>{}</w:p>"#, run("Detail"));
    let items = [item(1, "one"), item(1, "two"), item(1, "three")].concat();
    assert_eq!(open.body(), [heading("Plan"), plain("First"), items, heading("More"), second, plain("End")].concat());

    assert_has(open.edit("End", "End\n1. anew\n2. on\n- no bullets here").notice(), &["stored as text"]);
    assert!(open.body().ends_with(&[plain("1. anew"), plain("2. on"), plain("- no bullets here")].concat()));
    open.edit("## Detail", "# Detail");
    assert_has(&open.body(), &[&heading("Detail")]);
    let before = open.bytes();
    assert_has(open.edit("2. two", "7. two").notice(), &["numbers of a list"]);
    assert_eq!(open.bytes(), before);
}

#[test]
fn an_item_keeps_its_paragraph_when_another_takes_its_number() {
    let pay = item(1, "Pay").replace(&run("Pay"), &bold("Pay"));
    let mut open = Open::word(&(item(1, "Order") + &pay));
    open.edit("2. Pay", "2. Wait\n3. Pay");
    assert_eq!(open.body(), [item(1, "Order"), item(1, "Wait"), pay].concat());
}

#[test]
fn paragraphs_are_split_joined_and_removed_with_their_formatting() {
    let mut open = Open::word(&format!("<w:p>{}{}</w:p>{}", run("One two. "), bold("Three four."), paragraph("End")));
    open.edit("two. Three", "two.\nThree");
    assert_eq!(open.body(), format!("{}<w:p>{}</w:p>{}", paragraph("One two."), bold("Three four."), paragraph("End")));
    open.edit("two.\nThree", "two. Three");
    assert_eq!(open.body(), format!("<w:p>{}{}</w:p>{}", run("One two. "), bold("Three four."), paragraph("End")));

    let (bookmark, page) = (r#"<w:bookmarkStart w:id="1"/>"#, r#"<w:r><w:br w:type="page"/></w:r>"#);
    let section = "<w:pPr><w:sectPr><w:cols/></w:sectPr></w:pPr>";
    let body =
        format!("<w:p>{bookmark}{}</w:p><w:p>{}{page}</w:p><w:p>{section}{}</w:p>", run("a"), run("b"), run("c"));
    let mut open = Open::word(&(body + &paragraph("d")));
    open.edit("a\nb\nc\n", "");
    assert_eq!(open.body(), format!("{bookmark}<w:p>{page}</w:p><w:p>{section}</w:p>{}", paragraph("d")));
}

#[test]
fn of_like_lines_the_one_that_was_meant_changes() {
    let same = [paragraph("same"), format!("<w:p>{}</w:p>", bold("same"))];
    let mut open = Open::word(&[paragraph("top"), same.concat(), paragraph("end")].concat());
    open.edit("same\nend", "other\nend");
    assert_eq!(open.body(), format!("{}{}<w:p>{}</w:p>{}", paragraph("top"), same[0], bold("other"), paragraph("end")));
}

#[test]
fn lines_within_a_paragraph_stay_in_it() {
    let mut open = Open::word(
        "<w:p><w:r><w:t>Ann</w:t><w:br/><w:t>Street</w:t><w:tab/><w:t>1</w:t><w:br/><w:t>Town</w:t></w:r></w:p>",
    );
    open.edit("Ann\nStreet\t1\nTown", "Ann\nFlat\t2\nStreet 1");
    assert_eq!(
        open.body(),
        "<w:p><w:r><w:t>Ann</w:t><w:br/><w:t>Flat</w:t><w:tab/><w:t>2</w:t><w:br/><w:t>Street</w:t><w:t> </w:t><w:t>1</w:t></w:r></w:p>"
    );
}

#[test]
fn cells_are_changed_and_filled_and_rows_come_and_go() {
    let table =
        |rows: &[&[&str]]| format!("<w:tbl>{}</w:tbl>", rows.iter().map(|cells| row(cells)).collect::<String>());
    let mut open = Open::word(&table(&[&["Item", "Cost"], &["a|b", ""], &["Tea", "3"]]));
    open.edit("| a\\|b |  |\n| Tea | 3 |\n", "| a\\|c | 5 |\n| Tea | 3 |\n| Jam | |\nSum\n");
    let expected = table(&[&["Item", "Cost"], &["a|c", "5"], &["Tea", "3"], &["Jam", ""]]) + &paragraph("Sum");
    assert_eq!(open.body().replace("<w:p></w:p>", "<w:p/>"), expected);
    open.edit("| Tea | 3 |\n", "");
    open.edit("Jam", "Jam<br>Honey");
    open.edit("5", "");
    assert_eq!(open.text(), "| Item | Cost |\n| a\\|c |  |\n| Jam<br>Honey |  |\n\nSum\n");
    assert_eq!(open.body().matches("<w:p>").count(), 8, "each cell keeps a paragraph");
    open.refuses("Cost", "Cost | Tax", "in every row");
    open.refuses("Sum", "Sum\nText\n| x | y |", "markdown: true");
    open.edit("| Item | Cost |\n| a\\|c |  |\n| Jam<br>Honey |  |\n", "");
    assert_eq!(open.body(), paragraph("Sum"));
}

#[test]
fn a_row_does_not_take_a_picture_along() {
    let picture = "<w:tc><w:p><w:r><w:drawing><a:pic/></w:drawing></w:r></w:p></w:tc></w:tr>";
    let mut open =
        Open::word(&format!("<w:tbl>{}{}</w:tbl>", row(&["a"]).replace("</w:tr>", picture), row(&["b", "c"])));
    open.refuses("| a | [Picture] |\n", "", "\"[Picture]\" is not text");
}

#[test]
fn merged_cells_are_not_torn() {
    let merged = |step, text| {
        format!("<w:tr><w:tc><w:tcPr><w:vMerge{step}/></w:tcPr><w:p/></w:tc><w:tc>{}</w:tc></w:tr>", paragraph(text))
    };
    let mut open = Open::word(&format!("<w:tbl>{}{}</w:tbl>", merged(r#" w:val="restart""#, "a"), merged("", "b")));
    open.refuses("|  | b |", "| x | b |", "merged cell");
    open.refuses("| a |\n", "| a |\n|  | c |\n", "merged cell");
    open.refuses("|  | a |\n", "", "merged cell");
}

#[test]
fn notes_and_every_copy_of_a_header_or_a_text_box_are_edited() {
    let text_box = |text| format!("<w:txbxContent>{}</w:txbxContent>", paragraph(text));
    let both = |text| {
        format!(
            "<mc:AlternateContent><mc:Choice>{0}</mc:Choice><mc:Fallback>{0}</mc:Fallback></mc:AlternateContent>",
            text_box(text)
        )
    };
    let body =
        format!(r#"<w:p>{}<w:r><w:footnoteReference w:id="2"/></w:r><w:r>{}</w:r></w:p>"#, run("Claim."), both("Box"));
    let note =
        format!(r#"<w:footnote w:id="2"><w:p><w:r><w:footnoteRef/></w:r>{}</w:p></w:footnote>"#, run(" Old source"));
    let split = format!("<w:p>{}{}</w:p>", bold("Dra"), bold("ft 1"));
    let others =
        [("footnotes", "footnotes", &*note), ("header", "hdr", &paragraph("Draft 1")), ("header", "hdr", &split)];
    let mut open = Open::new("a.docx", &word(&body, &others), &[]);
    let edits =
        [("Claim.[^1]", "A bolder claim.[^1] And so on."), ("Old", "New"), ("Draft 1", "Final"), ("Box", "Frame")];
    open.edit_with(&edits, json!({})).ok();
    let expected =
        "A bolder claim.[^1] And so on.\nFrame\n\n--- Footnotes ---\n[^1]: New source\n\n--- Page header ---\nFinal\n";
    assert_eq!(open.text(), expected);
    assert_has(&open.body(), &[&both("Frame")]);
    assert_has(&open.part("word/2.xml"), &[&bold("Final")]);
    open.refuses("New source", "New source\n[^2]: Another", "cannot be added");
}

#[test]
fn links_and_scripts_keep_to_their_own_text() {
    let raised = r#"<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r>"#;
    let link = |text| format!(r#"<w:hyperlink r:id="r0">{}</w:hyperlink>"#, run(text));
    let mut open = Open::word(&format!("<w:p>{}{}{}{raised}</w:p>", run("See "), link("our site"), run(" on m")));
    open.edit("our site (https://example.org/a) on m^2", "the page (https://example.org/a) on m^3 today");
    assert_eq!(open.text(), "See the page (https://example.org/a) on m^3 today\n");
    assert_has(&open.body(), &[&link("the page")]);
    open.refuses("example.org", "example.com", "link's address");
    open.refuses("m^3", "m.3", "shows formatting");
    let mut tracked = Open::new("a.docx", &open.bytes(), &[]);
    tracked.edit_with(&[("the page (https://example.org/a) ", "")], json!({"tracked": true})).ok();
    assert_eq!(tracked.text(), "See on m^3 today\n");
    open.edit("the page (https://example.org/a) ", "");
    assert_eq!(open.text(), "See on m^3 today\n");
    assert!(!open.body().contains("hyperlink"));
}

#[test]
fn tracked_changes_keep_what_was_there() {
    let theirs = |id, text| format!(r#"<w:ins w:id="{id}" w:author="Ann">{}</w:ins>"#, run(text));
    let body =
        [format!("<w:p>{}</w:p>", bold("Pay 30 days")), paragraph("Gone"), format!("<w:p>{}</w:p>", theirs(7, "a c"))];
    let mut open = Open::word(&body.concat());
    open.edit_with(&[("30", "45"), ("Gone\n", ""), ("a c", "a b c\nLast")], json!({"tracked": true})).ok();
    assert_eq!(open.text(), "Pay 45 days\na b c\nLast\n");
    let cut = |run: String| format!("<w:del>{}</w:del>", run.replace("w:t>", "w:delText>"));
    let new = |run: String| format!("<w:ins>{run}</w:ins>");
    let mark = |change| format!("<w:pPr><w:rPr><w:{change}/></w:rPr></w:pPr>");
    assert_has(
        &open.body(),
        &[
            &[bold("Pay "), cut(bold("30")), new(bold("45")), bold(" days")].concat(),
            &format!("<w:p>{}{}</w:p>", mark("del"), cut(run("Gone"))),
            &format!("<w:p>{}{}{}<w:ins w:author=\"Ann\" w:id=", mark("ins"), theirs(7, "a "), new(run("b "))),
            &format!("<w:p>{}</w:p>", new(run("Last"))),
        ],
    );
    let part = open.part(BODY);
    let ids: Vec<_> = part.split("w:id=\"").skip(1).map(|rest| rest.split('"').next()).collect();
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), ids.len());
}

#[test]
fn text_that_word_would_put_back_or_has_locked_is_refused() {
    let control = |setting, text| {
        format!("<w:sdt><w:sdtPr>{setting}</w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>", paragraph(text))
    };
    let controls = [
        ("<w:dataBinding/>", "bound"),
        (r#"<w:lock w:val="contentLocked"/>"#, "shut"),
        (r#"<w:alias w:val="Name"/>"#, "free"),
    ];
    let mut open = Open::word(&controls.map(|(setting, text)| control(setting, text)).concat());
    open.refuses("bound", "x", "would put it back");
    open.refuses("shut", "x", "locked");
    open.edit("[Name: free]", "[Name: Ann]");
    assert_eq!(open.text(), "bound\nshut\n[Name: Ann]\n");

    let mut open = Open::word(r#"<w:p><w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>a</w:t></w:r></w:p>"#);
    open.refuses("α", "b", "did not read back");

    for (kind, cause) in [("readOnly", "protected against editing"), ("trackedChanges", "tracked: true")] {
        let setting = format!(r#"<w:documentProtection w:edit="{kind}" w:enforcement="1"/>"#);
        Open::new("a.docx", &word(&paragraph("a"), &[("settings", "settings", &setting)]), &[])
            .refuses("a", "b", cause);
    }
}
