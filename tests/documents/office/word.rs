use super::{CHART, CHART_TEXT, docx, links, links_after, read, zip};
use crate::support::assert_has;

const STYLES: &str = r#"<styles><style styleId="Gone"><rPr><strike/></rPr></style>
    <style styleId="Heir"><basedOn val="Gone"/></style></styles>"#;
const DIAGRAM: &str = r#"<dataModel><pt modelId="c"><t><p><t>Clerk</t></p></t></pt><pt modelId="0" type="doc"/>
    <pt modelId="b"><t><p><t>Boss</t></p></t></pt><cxn srcId="0" destId="b"/><cxn srcId="b" destId="c"/>
    <cxn srcId="c" destId="b"/></dataModel>"#;

fn document(body: &str) -> Vec<u8> {
    let parts = [("styles", "s.xml"), ("chart", "c.xml"), ("diagramData", "d.xml"), ("chart", "broken.xml")];
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "word/document.xml")])),
        ("word/_rels/document.xml.rels", &links_after("https://example.com/", &parts)),
        ("word/s.xml", STYLES),
        ("word/c.xml", CHART),
        ("word/d.xml", DIAGRAM),
        ("word/broken.xml", "<chartSpace>"),
        ("word/document.xml", &format!(r#"<document xmlns:r="r"><body>{body}</body></document>"#)),
    ])
}

fn paragraph(content: &str) -> String {
    read("a.docx", &document(&format!("<p>{content}</p>"))).ok().trim_end().to_owned()
}

fn run(settings: &str, text: &str) -> String {
    format!("<r><rPr>{settings}</rPr><t>{text}</t></r>")
}

fn field(data: &str, instruction: &str, result: &str) -> String {
    let step = |kind: &str, data: &str| format!(r#"<r><fldChar fldCharType="{kind}">{data}</fldChar></r>"#);
    let result = if result.is_empty() { String::new() } else { step("separate", "") + &run("", result) };
    format!("{}<r><instrText>{instruction}</instrText></r>{result}{}", step("begin", data), step("end", ""))
}

#[test]
fn raised_and_lowered_text_is_marked() {
    let (up, down) = (r#"<vertAlign val="superscript"/>"#, r#"<vertAlign val="subscript"/>"#);
    for (runs, expected) in [
        (vec![("", "10"), (up, "6")], "10^6"),
        (vec![("", "10"), (up, "-"), (up, "12"), ("", " m")], "10^-12 m"),
        (vec![("", "2"), (up, "3"), ("", "4")], "2^(3)4"),
        (vec![("", "x"), (up, "n+1")], "x^(n+1)"),
        (vec![("", "H"), (down, "2"), ("", "O")], "H_2O"),
        (vec![("", "10"), (r#"<position val="8"/>"#, "6")], "10^6"),
        (vec![("", "21"), (up, "st")], "21st"),
    ] {
        assert_eq!(paragraph(&runs.iter().map(|(settings, text)| run(settings, text)).collect::<String>()), expected);
    }
}

#[test]
fn struck_and_hidden_text_is_marked_also_through_styles() {
    let not =
        |settings| paragraph(&(run("", "shall ") + &run(settings, "no") + &run(settings, "t ") + &run("", "pay")));
    for settings in ["<strike/>", "<dstrike/>", r#"<rStyle val="Heir"/>"#] {
        assert_eq!(not(settings), "shall ~~not~~ pay");
    }
    assert_eq!(not("<vanish/>"), "shall [hidden: not] pay");
    assert_eq!(not(r#"<rStyle val="Gone"/><strike val="0"/>"#), "shall not pay");
    assert_eq!(paragraph(&format!(r#"<pPr><pStyle val="Heir"/></pPr>{}"#, run("", "void"))), "~~void~~");
}

#[test]
fn symbol_fonts_give_their_symbols() {
    let symbol = |font: &str, code: &str| format!(r#"<r><sym font="{font}" char="{code}"/></r>"#);
    assert_eq!(paragraph(&(run("", "5 ") + &symbol("Symbol", "F06D") + &run("", "g"))), "5 µg");
    assert_eq!(paragraph(&run(r#"<rFonts ascii="Symbol"/>"#, "W £ \u{F0B3} \u{F0F2}")), "Ω ≤ ≥ ∫");
    assert_eq!(paragraph(&(symbol("Wingdings", "F0FE") + &symbol("Wingdings", "F0A8"))), "☑☐");
    assert_eq!(paragraph(&symbol("Unheard Of", "F041")), "[symbol]");
    assert_eq!(paragraph(&field("", r#"SYMBOL 109 \f "Symbol""#, "")), "µ");
}

#[test]
fn equations_keep_their_meaning() {
    let part = |name: &str, text: &str| format!("<{name}><r><t>{text}</t></r></{name}>");
    let (e, sup) = (|text| part("e", text), |text| part("sup", text));
    for (equation, expected) in [
        (format!("<f>{}{}</f><sSup>{}{}</sSup>", part("num", "1"), part("den", "2"), e("x"), sup("2")), "(1/2)x^2"),
        (format!("<f>{}{}</f>", part("num", "a+b"), part("den", "2c")), "(a+b)/(2c)"),
        (format!("<sSup>{}{}</sSup><r><t>y</t></r>", e("e"), sup("x")), "e^x y"),
        (format!("<rad>{}{}</rad><rad><deg/>{}</rad>", part("deg", "3"), e("x"), e("y")), "root(3, x)√(y)"),
        (
            format!(r#"<nary><naryPr><chr val="∑"/></naryPr>{}{}{}</nary>"#, part("sub", "i=1"), sup("n"), e("i")),
            "∑_(i=1)^n i",
        ),
        (format!("<m><mr>{}{}</mr><mr>{}{}</mr></m>", e("1"), e("2"), e("3"), e("4")), "[1, 2; 3, 4]"),
        (format!("<func>{}<e><d>{}</d></e></func><acc>{}</acc>", part("fName", "sin"), e("x"), e("y")), "sin(x)hat(y)"),
    ] {
        assert_eq!(paragraph(&format!("<oMath>{equation}</oMath>")), expected);
    }
}

#[test]
fn a_filled_form_has_its_labels_and_states() {
    let check_box = |state: &str| field(&format!("<ffData><checkBox>{state}</checkBox></ffData>"), "FORMCHECKBOX", "");
    let boxes = check_box("<checked/>") + &run("", " Yes ") + &check_box(r#"<default val="1"/><checked val="0"/>"#);
    assert_eq!(paragraph(&boxes), "☒ Yes ☐");
    let list = r#"<ffData><ddList><result val="1"/><listEntry val="Red"/><listEntry val="Blue"/></ddList></ffData>"#;
    assert_eq!(paragraph(&field(list, "FORMDROPDOWN", "")), "Blue");

    let control = |settings: &str, text| {
        format!("<sdt><sdtPr>{settings}</sdtPr><sdtContent>{}</sdtContent></sdt>", run("", text))
    };
    assert_eq!(
        paragraph(&control(r#"<alias val="Smoker"/><checkbox><checked val="1"/></checkbox>"#, "x")),
        "[Smoker: ☒]"
    );
    assert_eq!(paragraph(&(run("", "Name: ") + &control(r#"<alias val="Name"/>"#, "Ann"))), "Name: Ann");
    assert_eq!(paragraph(&control("<showingPlcHdr/>", "Enter a date")), "[not filled in: Enter a date]");
}

#[test]
fn links_of_every_kind_give_their_address() {
    let text = run("", "terms");
    assert_eq!(paragraph(&format!(r#"<hyperlink r:id="r0">{text}</hyperlink>"#)), "terms (https://example.com/)");
    let instruction = r#"HYPERLINK "https://example.com/a b" \l "end""#;
    assert_eq!(paragraph(&field("", instruction, "terms")), "terms (https://example.com/a b#end)");
    assert_eq!(
        paragraph(&format!("<fldSimple instr='{instruction}'>{text}</fldSimple>")),
        "terms (https://example.com/a b#end)"
    );
    assert_eq!(paragraph(&field("", r#"HYPERLINK \l "_Toc1""#, "Scope")), "Scope");
}

#[test]
fn what_is_not_text_leaves_a_mark() {
    let drawing = |alt: &str, data: &str| {
        format!(r#"<r><drawing><docPr descr="{alt}"/><graphicData>{data}</graphicData></drawing></r>"#)
    };
    assert_eq!(paragraph(&drawing("A red barn", "<pic/>")), "[Picture: A red barn]");
    assert_eq!(paragraph(r#"<r><pict><shape alt="Seal"><imagedata/></shape></pict></r>"#), "[Picture: Seal]");
    assert_eq!(paragraph(&drawing("", r#"<chart r:id="r2"/>"#)), CHART_TEXT.trim_end());
    assert_eq!(paragraph(&drawing("Costs", r#"<chart r:id="r4"/>"#)), "[Chart, not shown: Costs]");
    assert_eq!(paragraph(&drawing("", r#"<relIds r:dm="r3"/>"#)), "[Diagram]\n- Boss\n  - Clerk");
    assert_eq!(paragraph(&drawing("", "<wsp><txbxContent><p><t>Boxed</t></p></txbxContent></wsp>")), "Boxed");
    assert_eq!(paragraph(r#"<r><pict><shape><textpath string="DRAFT"/></shape></pict></r>"#), "[Text art: DRAFT]");
    let object = |program| {
        paragraph(&format!(r#"<r><object><shape><imagedata/></shape><OLEObject ProgID="{program}"/></object></r>"#))
    };
    assert_eq!(object("Excel.Sheet.12"), "[Embedded object, not shown: Excel.Sheet.12]");
    assert_eq!(object("Equation.3"), "[Equation, not shown]");
    assert_eq!(read("a.docx", &document(r#"<altChunk r:id="r9"/>"#)).ok(), "[Embedded document, not shown]\n");
}

#[test]
fn tracked_changes_read_as_accepted_and_say_so() {
    let answer = read("a.docx", &document("<p><del><r><delText>30</delText></r></del><ins><r><t>60</t></r></ins></p>"));
    assert_eq!(answer.ok(), "60\n");
    assert_has(answer.notice(), &["tracked changes", "insertions: 1, deletions: 1"]);
    assert!(!read("a.docx", &document("<p><t>60</t></p>")).notice().contains("tracked"));
}

#[test]
fn notes_have_the_numbers_that_the_page_shows() {
    let notes = r#"<footnotes><footnote id="0"><p/></footnote><footnote id="2"><p><t>b</t></p></footnote><footnote id="7"><p><t>a</t></p></footnote></footnotes>"#;
    let bytes = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "word/d.xml")])),
        ("word/_rels/d.xml.rels", &links(&[("footnotes", "f.xml")])),
        ("word/f.xml", notes),
        ("word/d.xml", r#"<d><body><p><t>40</t><footnoteReference id="7"/><footnoteReference id="2"/></p></body></d>"#),
    ]);
    assert_eq!(read("a.docx", &bytes).ok(), "40[^1][^2]\n\n--- Footnotes ---\n[^2]: b\n[^1]: a\n");
}

#[test]
fn a_cell_that_holds_only_its_number_shows_it() {
    let row = r#"<tr><tc><p><pPr><numPr><numId val="1"/></numPr></pPr></p></tc><tc><p><t>Check</t></p></tc></tr>"#;
    assert_eq!(read("a.docx", &docx(&format!("<tbl>{row}{row}</tbl>"))).ok(), "| iv) | Check |\n| v) | Check |\n");
}
