use serde_json::json;

use super::{CHART, CHART_TEXT, links, links_after, read, read_with, zip};
use crate::support::{Disk, assert_has};

const DOUBT: &str = "[Layout not shown: the order of its texts may not tell which belong together]\n";
const STEPS: &str = "<dataModel><pt modelId='0' type='doc'/><pt modelId='a'><t><p><t>Order</t></p></t></pt>\
    <pt modelId='b'><t><p><t>Pay</t></p></t></pt><pt modelId='x'><t><p><t>in 30 days</t></p></t></pt>\
    <cxn srcId='0' destId='a' sibTransId='x'/><cxn srcId='0' destId='b'/></dataModel>";

/// The first of three slides has these shapes.
fn presentation(shapes: &str, more_links: &[(&str, &str)]) -> Vec<u8> {
    let slides = [("slide", "1.xml"), ("slide", "2.xml"), ("slide", "3.xml"), ("commentAuthors", "a.xml")];
    zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "ppt/p.xml")])),
        ("ppt/_rels/p.xml.rels", &links(&slides)),
        (
            "ppt/p.xml",
            r#"<p xmlns:r="r"><sldIdLst><sldId r:id="r0"/><sldId r:id="r1"/><sldId r:id="r2"/></sldIdLst></p>"#,
        ),
        ("ppt/_rels/1.xml.rels", &links_after("https://example.com/", more_links)),
        ("ppt/1.xml", &format!(r#"<sld xmlns:r="r">{shapes}</sld>"#)),
        ("ppt/2.xml", r#"<sld show="0"><p><t>two</t></p></sld>"#),
        ("ppt/3.xml", "<sld><p><t>three</t></p></sld>"),
        ("ppt/a.xml", r#"<cmAuthorLst><cmAuthor id="7" name="Ann"/></cmAuthorLst>"#),
        ("ppt/m.xml", r#"<cmLst><cm authorId="7"><text>Too high</text></cm></cmLst>"#),
        ("ppt/l.xml", &format!("<sldLayout>{}</sldLayout>", text_box(1, 0, 0, "Draft"))),
        (
            "ppt/n.xml",
            &format!("<notes>{}{}</notes>", placed("", None, "Smile"), placed("<ph type='dt'/>", None, "3 May")),
        ),
        ("ppt/c.xml", CHART),
        ("ppt/d.xml", STEPS),
        ("ppt/e.xml", &STEPS.replace("in 30 days", "01")),
        ("ppt/f.xml", "<dataModel><pt modelId='0' type='doc'><prSet loCatId='cycle'/></pt></dataModel>"),
    ])
}

fn first_slide(shapes: &str, more_links: &[(&str, &str)]) -> String {
    let answer = read("a.pptx", &presentation(shapes, more_links));
    answer.ok().trim_start_matches("--- Slide 1 ---\n").split("\n--- Slide 2").next().unwrap().to_owned()
}

fn text_box(id: usize, left: usize, top: usize, text: &str) -> String {
    let place = format!(r#"<spPr><xfrm><off x="{left}" y="{top}"/><ext cx="90" cy="20"/></xfrm></spPr>"#);
    format!(r#"<sp><nvSpPr><cNvPr id="{id}"/></nvSpPr>{place}<txBody><p><r><t>{text}</t></r></p></txBody></sp>"#)
}

#[test]
fn runs_keep_their_meaning() {
    let runs = r#"<r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r><r><rPr strike="sngStrike"/><t> not </t></r>
        <r><rPr><sym typeface="Symbol"/></rPr><t>5 &#xF06D;m </t></r>
        <r><rPr><hlinkClick r:id="r0"/></rPr><t>our </t></r><r><rPr><hlinkClick r:id="r0"/></rPr><t>site</t></r>"#;
    let equation = "<m><oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath></m>";
    let item = r#"<p><pPr><buAutoNum type="alphaLcParenR" startAt="2"/></pPr><r><t>step</t></r></p>"#;
    assert_eq!(
        first_slide(&format!("<sp><txBody><p>{runs}</p><p>{equation}</p>{item}{item}</txBody></sp>"), &[]),
        "10^6 ~~not~~ 5 µm our site (https://example.com/)\n1/2\nb) step\nc) step\n"
    );
}

#[test]
fn pictures_charts_comments_and_the_layout_are_there() {
    let shapes = r#"<pic><nvPicPr><cNvPr descr="A red barn"/></nvPicPr></pic>
        <graphicFrame><graphic><graphicData><chart r:id="r1"/></graphicData></graphic></graphicFrame>
        <sp><nvSpPr><cNvPr hidden="1"/></nvSpPr><txBody><p><t>Old price</t></p></txBody></sp><sp/>"#;
    assert_eq!(
        first_slide(shapes, &[("chart", "c.xml"), ("comments", "m.xml"), ("slideLayout", "l.xml")]),
        format!(
            "[Picture: A red barn]\n{CHART_TEXT}[hidden: Old price]\n[Drawing: 1 shape without text]\n\
             From the layout: Draft\nComment: Ann: Too high\n"
        )
    );
}

#[test]
fn boxes_lined_up_by_hand_come_as_rows() {
    let boxes = [(0, 0, "Start"), (0, 30, "End"), (200, 32, "June"), (100, 2, "May"), (100, 60, "x"), (200, 60, "y")];
    let boxes: String = boxes.into_iter().map(|(left, top, text)| text_box(0, left, top, text)).collect();
    assert_eq!(first_slide(&boxes, &[]), "| Start | May |  |\n| End |  | June |\n|  | x | y |\n");
}

#[test]
fn an_arrow_names_what_it_joins() {
    let arrow = r#"<cxnSp><stCxn id="2"/><endCxn id="1"/><spPr><ln><tailEnd type="arrow"/></ln></spPr></cxnSp>"#;
    let shapes = text_box(1, 0, 0, "Pay") + &text_box(2, 200, 0, "Order") + arrow;
    assert_eq!(first_slide(&shapes, &[]), "Pay\nOrder\n[Connector: Order → Pay]\n");
}

#[test]
fn pages_choose_slides_and_the_others_are_not_read() {
    let bytes = presentation("<damaged>", &[]);
    let answer = read_with("a.pptx", &bytes, json!({"pages": "2-3"}));
    assert_eq!(answer.ok(), "--- Slide 2 (hidden) ---\ntwo\n\n--- Slide 3 ---\nthree\n");
    assert_has(read_with("a.pptx", &bytes, json!({"pages": "4"})).error(), &["no slide 4", "3"]);
}

/// A deck of one slide that is 100 wide and high, and its layout.
fn laid_out(shapes: &str, layout: &str) -> String {
    let bytes = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "ppt/p.xml")])),
        ("ppt/_rels/p.xml.rels", &links(&[("slide", "1.xml")])),
        ("ppt/_rels/1.xml.rels", &links(&[("slideLayout", "l.xml")])),
        ("ppt/p.xml", r#"<p xmlns:r="r"><sldIdLst><sldId r:id="r0"/></sldIdLst><sldSz cx="100" cy="100"/></p>"#),
        ("ppt/1.xml", &format!("<sld><spTree>{shapes}</spTree></sld>")),
        ("ppt/l.xml", &format!("<sldLayout><spTree>{layout}</spTree></sldLayout>")),
    ]);
    read("a.pptx", &bytes).ok().replace("--- Slide 1 ---\n", "")
}

fn placed(placeholder: &str, at: Option<(i32, i32)>, text: &str) -> String {
    let place = at.map(|(x, y)| format!("<spPr><xfrm><off x='{x}' y='{y}'/><ext cx='10' cy='10'/></xfrm></spPr>"));
    format!(
        "<sp><nvSpPr><nvPr>{placeholder}</nvPr></nvSpPr>{}<txBody><p><r><t>{text}</t></r></p></txBody></sp>",
        place.unwrap_or_default()
    )
}

#[test]
fn shapes_read_as_they_look() {
    let [left, right, title] = ["<ph idx='1'/>", "<ph idx='2'/>", "<ph type='title'/>"];
    let layout =
        placed(left, Some((0, 20)), "") + &placed(right, Some((50, 20)), "") + &placed("", Some((-20, 0)), "Use blue");
    let shapes = [
        placed(right, None, "Right"),
        placed(left, None, "Left"),
        placed(title, None, "Title"),
        placed("", Some((100, 50)), "Spare"),
    ];
    assert_eq!(
        laid_out(&shapes.concat(), &layout),
        "# Title\n- Left\n\n- Right\n[hidden: Spare]\nFrom the layout: [hidden: Use blue]\n"
    );
}

#[test]
fn scattered_boxes_are_no_table_and_two_tables_are_two() {
    let boxes = [(0, 0), (30, 0), (30, 30), (60, 30), (0, 60), (80, 60)].map(|at| placed("", Some(at), "x"));
    assert_eq!(laid_out(&boxes.concat(), ""), format!("x\n\nx\nx\n\nx\n\nx\n\nx\n{DOUBT}"));
    let table = "<graphicFrame><graphic><graphicData><tbl><tr><tc><txBody><p><t>a</t></p></txBody></tc></tr></tbl></graphicData></graphic></graphicFrame>";
    assert_eq!(laid_out(&table.repeat(2), ""), "| a |\n\n| a |\n");
}

#[test]
fn a_column_goes_on_beside_a_tall_shape() {
    let tall = placed("", Some((50, 0)), "Right").replace("cy='10'", "cy='60'");
    let shapes = [placed("", Some((0, 0)), "Left"), tall, placed("", Some((0, 30)), "Under it")];
    assert_eq!(laid_out(&shapes.concat(), ""), "Left\nUnder it\n\nRight\n");
}

#[test]
fn bullets_and_numbers_come_from_the_layout() {
    let style =
        "<txBody><lstStyle><lvl1pPr><buAutoNum type='romanUcPeriod'/></lvl1pPr><lvl2pPr><buNone/></lvl2pPr></lstStyle>";
    let layout = placed("<ph idx='1'/>", None, "").replace("<txBody>", style);
    let more =
        "<p><pPr lvl='1'/><r><t>Why</t></r></p><p><r><t>Pay</t></r></p><p><pPr><buChar/></pPr><r><t>Own</t></r></p>";
    let shape = placed("<ph idx='1'/>", None, "Sign").replace("</txBody>", &format!("{more}</txBody>"));
    assert_eq!(laid_out(&shape, &layout), "I. Sign\n  Why\nII. Pay\n- Own\n");
}

#[test]
fn a_text_follows_its_heading_and_its_number() {
    let each = |left, top, texts: [&str; 2]| [0, 1].map(|row| text_box(0, left, top + 60 * row, texts[row])).concat();
    let texts = each(100, 22, ["What the first one is about", "What the second one is about"]);
    assert_eq!(
        first_slide(&(each(0, 0, ["01", "02"]) + &each(100, 0, ["First", "Second"]) + &texts), &[]),
        "01\nFirst\nWhat the first one is about\n\n02\nSecond\nWhat the second one is about\n"
    );
    let card = |left, text| text_box(0, left, 22, &format!("{text} costs</t></r></p><p><r><t>little"));
    let cards = [text_box(0, 0, 0, "Tea"), text_box(0, 100, 0, "Rum"), card(0, "A cup"), card(100, "A glass")];
    assert_eq!(first_slide(&cards.concat(), &[]), "Tea\nA cup costs\nlittle\n\nRum\nA glass costs\nlittle\n");
}

#[test]
fn a_list_that_is_nested_only_by_its_indents_reads_nested() {
    let item = |(margin, text)| format!("<p><pPr marL='{margin}' indent='-9'><buChar/></pPr><r><t>{text}</t></r></p>");
    let items = [(400_000, "a"), (900_000, "b"), (910_000, "c"), (400_000, "d")].map(item).concat();
    assert_eq!(first_slide(&format!("<sp><txBody>{items}</txBody></sp>"), &[]), "- a\n  - b\n  - c\n- d\n");
}

#[test]
fn of_several_titles_one_heads_the_slide() {
    let title = |at, text| placed("<ph type='title'/>", Some(at), text);
    let shapes = [
        title((0, 30), "Step 1"),
        title((50, 30), "Step 2"),
        title((20, 0), "Plan"),
        placed("", Some((0, 41)), "Build a model"),
    ];
    assert_eq!(laid_out(&shapes.concat(), ""), format!("# Plan\nStep 1\nBuild a model\n\nStep 2\n{DOUBT}"));
    assert_eq!(laid_out(&(placed("", Some((0, 4)), "Next") + &placed("", Some((0, 0)), "First")), ""), "First\nNext\n");
}

#[test]
fn two_titles_side_by_side_head_their_columns() {
    let title = |at, text| placed("<ph type='title'/>", Some(at), text);
    let shapes = [
        title((0, 21), "Plan A"),
        placed("", Some((0, 32)), "It costs</t></r></p><p><r><t>55"),
        title((50, 20), "Plan B"),
        placed("", Some((50, 32)), "It costs</t></r></p><p><r><t>299"),
    ];
    assert_eq!(laid_out(&shapes.concat(), ""), "Plan A\nIt costs\n55\n\nPlan B\nIt costs\n299\n");
}

#[test]
fn a_text_box_that_serves_as_the_title_comes_first() {
    let read = |shapes: &[((i32, i32), &str)]| {
        laid_out(&shapes.iter().map(|(at, text)| placed("", Some(*at), text)).collect::<String>(), "")
    };
    assert_eq!(read(&[((0, 40), "Text"), ((40, 0), "Title")]), format!("Title\n\nText\n{DOUBT}"));
    assert_eq!(read(&[((40, 40), "Text"), ((0, 0), "Title"), ((80, 0), "Logo")]), "Title\n\nText\n\nLogo\n");
}

#[test]
fn boxes_in_a_ring_are_no_table() {
    let ring = [(20, 0), (280, 0), (0, 30), (150, 30), (300, 30), (20, 60), (280, 60)];
    assert_eq!(
        first_slide(&ring.map(|(left, top)| text_box(0, left, top, "x")).concat(), &[]),
        ["x\n"; 7].join("\n") + DOUBT
    );
}

#[test]
fn text_in_the_colour_of_its_slide_is_hidden_unless_something_lies_under_it() {
    let slide = |own: &str, under: &str, layout: &str, look: &str| {
        let text = placed("", Some((20, 20)), "Spare").replace("<r>", &format!("<r><rPr>{look}</rPr>"));
        let master = "<sldMaster><cSld><bg><bgRef idx='1001'><schemeClr val='bg1'/></bgRef></bg></cSld><clrMap bg1='lt1'/></sldMaster>";
        let theme = "<theme><clrScheme><lt1><sysClr lastClr='FFFFFF'/></lt1></clrScheme>\
                     <bgFillStyleLst><solidFill><schemeClr val='phClr'/></solidFill></bgFillStyleLst></theme>";
        let bytes = zip(&[
            ("_rels/.rels", &links(&[("officeDocument", "ppt/p.xml")])),
            ("ppt/_rels/p.xml.rels", &links(&[("slide", "1.xml")])),
            ("ppt/_rels/1.xml.rels", &links(&[("slideLayout", "l.xml")])),
            ("ppt/_rels/l.xml.rels", &links(&[("slideMaster", "m.xml")])),
            ("ppt/_rels/m.xml.rels", &links(&[("theme", "t.xml")])),
            ("ppt/p.xml", r#"<p xmlns:r="r"><sldIdLst><sldId r:id="r0"/></sldIdLst></p>"#),
            ("ppt/1.xml", &format!("<sld><cSld>{own}<spTree>{under}{text}</spTree></cSld></sld>")),
            ("ppt/l.xml", &format!("<sldLayout><cSld><spTree>{layout}</spTree></cSld></sldLayout>")),
            ("ppt/m.xml", master),
            ("ppt/t.xml", theme),
        ]);
        read("a.pptx", &bytes).ok().contains("[hidden: Spare]")
    };
    let fill = |colour| format!("<solidFill>{colour}</solidFill>");
    let [white, themed, black] =
        ["<srgbClr val='ffffff'/>", "<schemeClr val='bg1'/>", "<srgbClr val='000000'/>"].map(fill);
    let card = |at| placed("", Some(at), "").replace("</spPr>", &format!("{black}</spPr>"));
    assert!(slide("", "", "", &white) && slide("", &card((60, 60)), &card((60, 0)), &themed));
    assert!(!slide("", "", "", &black) && !slide("", "", "", &format!("{white}<highlight/>")));
    assert!(!slide("", &card((15, 15)), "", &white) && !slide("", "", &card((15, 15)), &white));
    assert!(!slide(&format!("<bg><bgPr>{black}</bgPr></bg>"), "", "", &white));
}

#[test]
fn a_search_finds_a_phrase_that_was_wrapped_by_hand() {
    let disk = Disk::new();
    disk.write("project/a.pptx", presentation(&text_box(0, 0, 0, "Pay within</t></r><br/><r><t>30 days"), &[]));
    let found = disk.serve(&["project"]).call("grep_files", json!({"path": "a.pptx", "pattern": "within 30"}));
    assert_has(found.ok(), &["Pay within"]);
}

fn sized(left: i32, top: i32, width: i32, height: i32, text: &str) -> String {
    placed("", Some((left, top)), text).replace("cx='10' cy='10'", &format!("cx='{width}' cy='{height}'"))
}

#[test]
fn shapes_come_in_order_however_they_are_stored() {
    let (panel, input, output) =
        (sized(40, 30, 50, 40, "Mock"), sized(45, 40, 40, 9, "Input"), sized(45, 55, 40, 9, "Output"));
    let (legend, first) = (sized(0, 5, 20, 9, "Legend"), sized(45, 5, 40, 9, "First"));
    assert_eq!(
        laid_out(&[panel, output, legend, first, input].concat(), ""),
        format!("Legend\n\nFirst\nMock\n\nInput\nOutput\n{DOUBT}")
    );
    let layers = [sized(40, 10, 50, 30, "Node"), sized(0, 19, 20, 12, "Server")];
    assert_eq!(laid_out(&layers.concat(), ""), "Server\n\nNode\n");
    let columns = [sized(50, 10, 40, 60, "Right"), sized(0, 10, 65, 60, "Left")];
    assert_eq!(laid_out(&columns.concat(), ""), format!("Left\n\nRight\n{DOUBT}"));
}

#[test]
fn a_footer_is_named_and_comes_last() {
    let shapes = [
        placed("", Some((0, 20)), "Left"),
        placed("<ph type='dt'/>", Some((0, 90)), "3 May"),
        placed("", Some((50, 20)), "Right"),
    ];
    assert_eq!(laid_out(&shapes.concat(), ""), "Left\n\nRight\nFooter: 3 May\n");
    assert_eq!(first_slide("", &[("notesSlide", "n.xml")]), "Notes: Smile\n");
}

#[test]
fn a_turned_shape_is_read_where_it_shows() {
    let upright = sized(-15, 45, 60, 10, "Axis").replace("<xfrm>", "<xfrm rot='-5400000'>");
    assert_eq!(laid_out(&(sized(25, 20, 15, 20, "Point") + &upright), ""), "Axis\n\nPoint\n");
}

#[test]
fn neither_a_panel_nor_the_box_above_takes_a_text_from_its_place() {
    let panel = [sized(10, 0, 80, 90, "Run"), sized(15, 20, 70, 9, "In"), sized(15, 60, 70, 9, "Out it goes")];
    assert_eq!(laid_out(&panel.concat(), ""), format!("Run\n\nIn\nOut it goes\n{DOUBT}"));
    let rows = [
        sized(0, 12, 20, 9, "Client"),
        sized(70, 10, 20, 14, "Vue"),
        sized(0, 37, 20, 9, "Server"),
        sized(30, 35, 60, 14, "Node and Express"),
    ];
    assert_eq!(laid_out(&rows.concat(), ""), format!("Client\n\nVue\n\nServer\nNode and Express\n{DOUBT}"));
}

#[test]
fn the_words_on_a_diagrams_arrow_stay_with_their_step() {
    let frame = "<graphicFrame><graphic><graphicData><relIds r:dm='r1'/></graphicData></graphic></graphicFrame>";
    assert_eq!(first_slide(frame, &[("diagramData", "d.xml")]), "[Diagram]\n- Order\n  in 30 days\n- Pay\n");
}

#[test]
fn a_diagram_says_that_it_is_a_cycle() {
    let frame = "<graphicFrame><graphic><graphicData><relIds r:dm='r1'/></graphicData></graphic></graphicFrame>";
    assert_eq!(first_slide(frame, &[("diagramData", "f.xml")]), "[Diagram (cycle)]\n");
}

#[test]
fn the_number_of_a_diagrams_step_comes_before_it() {
    let frame = "<graphicFrame><graphic><graphicData><relIds r:dm='r1'/></graphicData></graphic></graphicFrame>";
    assert_eq!(first_slide(frame, &[("diagramData", "e.xml")]), "[Diagram]\n- 01\n  Order\n- Pay\n");
}

#[test]
fn a_cell_that_is_filled_with_a_picture_is_not_empty() {
    let cells = "<tc><txBody><p><r><t>Beta</t></r></p></txBody></tc><tc><tcPr><blipFill/></tcPr></tc>";
    let table = format!(
        "<graphicFrame><graphic><graphicData><tbl><tr>{cells}</tr></tbl></graphicData></graphic></graphicFrame>"
    );
    assert_eq!(first_slide(&table, &[]), "| Beta | [Picture] |\n");
}

#[test]
fn a_line_in_a_size_of_its_own_is_not_run_into_the_title() {
    let title = |look: &str| {
        let text = format!("<p><r><t>Boxes</t></r></p><p><r>{look}<t>by Ann</t></r></p>");
        first_slide(&format!("<sp><nvSpPr><nvPr><ph type='title'/></nvPr></nvSpPr><txBody>{text}</txBody></sp>"), &[])
    };
    assert_eq!(title(""), "# Boxes by Ann\n");
    assert_eq!(title("<rPr sz='2000'/>"), "Boxes\nby Ann\n");
}
