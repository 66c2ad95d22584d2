//! Slides whose look says more than their lines, and text that is covered. Places are in points.

use std::io::{Cursor, Write};

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};

use super::{links, read, zip};
use crate::support::assert_has;

pub(super) const ORDER: &str = "the order of its texts may not tell which belong together";
pub(super) const TIED: &str = "lines or arrows tie its texts together";
pub(super) const PARTS: &str = "labels or shapes refer to parts of a picture, chart, table or text";
pub(super) const COVERED: &str = "a picture or shape may cover some of its text";
const FAINT: &str = "some of its text may not show against what is behind it";
pub(super) const FILL: &str = "<solidFill><srgbClr val='FFFFFF'/></solidFill>";
pub(super) const SENTENCE: &str = "A sentence that says what happened then";

/// The picture `r1` is opaque, and `r2` is not.
pub(super) fn slide(shapes: &[String]) -> String {
    slide_on("", shapes)
}

pub(super) fn slide_on(layout: &str, shapes: &[String]) -> String {
    slide_under("", layout, shapes)
}

pub(super) fn slide_under(master: &str, layout: &str, shapes: &[String]) -> String {
    let markup = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "ppt/p.xml")])),
        ("ppt/_rels/p.xml.rels", &links(&[("slide", "1.xml")])),
        ("ppt/_rels/1.xml.rels", &links(&[("slideLayout", "l.xml"), ("image", "255.png"), ("image", "9.png")])),
        ("ppt/_rels/l.xml.rels", &links(&[("slideMaster", "m.xml")])),
        ("ppt/_rels/m.xml.rels", &links(&[("theme", "t.xml")])),
        ("ppt/p.xml", "<p xmlns:r='r'><sldIdLst><sldId r:id='r0'/></sldIdLst><sldSz cx='12192000' cy='6858000'/></p>"),
        ("ppt/1.xml", &format!("<sld xmlns:r='r'><cSld><spTree>{}</spTree></cSld></sld>", shapes.concat())),
        ("ppt/l.xml", &format!("<sldLayout xmlns:r='r'><cSld><spTree>{layout}</spTree></cSld></sldLayout>")),
        (
            "ppt/m.xml",
            &format!("<sldMaster><cSld><bg><bgPr>{FILL}</bgPr></bg><spTree>{master}</spTree></cSld></sldMaster>"),
        ),
        ("ppt/t.xml", &format!("<theme><fillStyleLst>{FILL}</fillStyleLst></theme>")),
    ]);
    let mut archive = zip::ZipWriter::new_append(Cursor::new(markup)).unwrap();
    for alpha in [255, 9] {
        let mut png = Cursor::new(Vec::new());
        let picture = DynamicImage::from(RgbaImage::from_pixel(2, 2, Rgba([0, 0, 0, alpha])));
        picture.write_to(&mut png, ImageFormat::Png).unwrap();
        archive.start_file(format!("ppt/{alpha}.png"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(png.get_ref()).unwrap();
    }
    read("a.pptx", &archive.finish().unwrap().into_inner()).ok().to_owned()
}

pub(super) fn doubt(shapes: &[String]) -> String {
    doubt_in(&slide(shapes))
}

pub(super) fn doubt_in(text: &str) -> String {
    text.lines().filter_map(|line| line.strip_prefix("[Layout not shown: ")?.strip_suffix(']')).collect()
}

/// Left, top, width and height.
pub(super) type Place = [i64; 4];

pub(super) fn frame(place: Place) -> String {
    let [x, y, cx, cy] = place.map(|points| points * 12_700);
    format!("<xfrm><off x='{x}' y='{y}'/><ext cx='{cx}' cy='{cy}'/></xfrm>")
}

fn body(words: &str) -> String {
    let paragraphs: String = words.lines().map(|line| format!("<p><r><t>{line}</t></r></p>")).collect();
    format!("<txBody>{paragraphs}</txBody>")
}

/// Its id is the sum of its left and top.
pub(super) fn drawn(place: Place, outline: &str, paint: &str, words: &str) -> String {
    let look = format!("<spPr>{}<prstGeom prst='{outline}'/>{paint}</spPr>", frame(place));
    format!("<sp><nvSpPr><cNvPr id='{}'/></nvSpPr>{look}{}</sp>", place[0] + place[1], body(words))
}

pub(super) fn text(place: Place, words: &str) -> String {
    drawn(place, "rect", "", words)
}

pub(super) fn label(left: i64, top: i64, words: &str) -> String {
    text([left, top, 100, 30], words)
}

pub(super) fn line(place: Place, ends: &str, head: &str) -> String {
    format!("<cxnSp>{ends}<spPr>{}<ln><tailEnd type='{head}'/></ln></spPr></cxnSp>", frame(place))
}

pub(super) fn picture(place: Place, id: &str) -> String {
    format!(
        "<pic><blipFill><blip r:embed='{id}'/></blipFill><spPr>{}<prstGeom prst='rect'/></spPr></pic>",
        frame(place)
    )
}

pub(super) fn table(place: Place) -> String {
    let rows = format!("<tbl><tr><tc>{}</tc></tr></tbl>", body("Cell"));
    format!("<graphicFrame>{}<graphic><graphicData>{rows}</graphicData></graphic></graphicFrame>", frame(place))
}

/// It is drawn at twice the size of its shapes.
fn doubled(shapes: &str) -> String {
    let scale = "<chOff x='0' y='0'/><chExt cx='6096000' cy='3429000'/></xfrm>";
    format!("<grpSp><grpSpPr>{}</grpSpPr>{shapes}</grpSp>", frame([0, 0, 960, 540]).replace("</xfrm>", scale))
}

#[test]
fn cards_lists_and_grids_have_no_mark_however_many_boxes_they_take() {
    let card = |at: i64| {
        let (left, top) = (at % 3 * 300, 100 + at / 3 * 200);
        drawn([left, top, 280, 180], "rect", FILL, "")
            + &label(left, top, "Heading")
            + &text([left, top + 35, 280, 100], &format!("{SENTENCE}\n{SENTENCE}"))
    };
    assert_eq!(doubt(&[(0..6).map(card).collect(), line([0, 90, 900, 0], "", "none")]), "");
    assert_eq!(doubt(&[(0..12).map(|at| text([50, 40 * at, 600, 30], SENTENCE)).collect()]), "");
    assert_eq!(doubt(&[(0..12).map(|at| label(at % 3 * 200, at / 3 * 50, "7")).collect()]), "");
}

#[test]
fn texts_that_cannot_be_cut_into_rows_and_columns_are_marked() {
    let long = format!("{SENTENCE}. ").repeat(9);
    let wheel = [[0, 0, 400, 100], [420, 0, 200, 300], [220, 320, 400, 100], [0, 120, 200, 300]];
    assert_eq!(doubt(&wheel.map(|place| text(place, &long))), ORDER);
    assert_has(&doubt(&[(0..81).map(|at| label(0, 5 * at, "Town")).collect()]), &["too many shapes"]);
}

#[test]
fn labels_that_are_read_apart_from_their_texts_are_marked() {
    let labels = doubled(&(label(0, 50, "Before") + &label(200, 50, "After")));
    let texts = text([0, 200, 300, 90], SENTENCE) + &text([400, 200, 300, 90], SENTENCE);
    assert_eq!(doubt(&[labels.clone(), texts.clone()]), ORDER);
    assert_eq!(doubt(&[drawn([0, 0, 960, 540], "rect", FILL, ""), labels, texts]), ORDER);
}

#[test]
fn a_timeline_and_a_chart_drawn_by_hand_are_marked() {
    let (under, over) = (text([0, 240, 200, 90], SENTENCE), text([300, 100, 200, 90], SENTENCE));
    assert_eq!(doubt(&[label(0, 200, "Spring"), under, over, label(300, 290, "Autumn")]), ORDER);
    let level = [text([0, 140, 200, 90], SENTENCE), text([300, 100, 200, 90], SENTENCE)].concat();
    assert_eq!(doubt(&[label(0, 100, "Spring"), level, label(300, 290, "Autumn")]), ORDER);
    assert_eq!(
        doubt(&[label(0, 50, "61"), label(0, 300, "2007"), label(150, 150, "52"), label(150, 350, "2017")]),
        ORDER
    );
    let months: String = (1..4).map(|at| label(200 * at, 50, "Month")).collect();
    assert_eq!(doubt(&[months, (2..5).map(|at| label(0, 60 * at, "Task")).collect()]), ORDER);
}

#[test]
fn a_panel_whose_end_the_lines_do_not_show_is_marked() {
    let inside = [drawn([0, 0, 500, 300], "rect", FILL, "Server"), label(20, 100, "Proxy"), label(20, 200, "Store")];
    assert_eq!(doubt(&[inside.concat(), label(20, 400, "Client")]), ORDER);
}

#[test]
fn a_line_that_the_reading_does_not_give_is_marked() {
    let boxes = drawn([0, 100, 100, 30], "rect", FILL, "Order") + &drawn([300, 100, 100, 30], "rect", FILL, "Pay");
    let with = |more: &[String]| doubt(&[boxes.clone(), more.concat()]);
    let glued = line([100, 115, 200, 0], "<stCxn id='100'/><endCxn id='400'/>", "arrow");
    assert_eq!(with(std::slice::from_ref(&glued)), "");
    assert_eq!(with(&[glued.clone(), label(170, 85, "If in stock")]), TIED);
    assert_eq!(with(&[glued, label(0, 300, "Pay")]), TIED);
    assert_eq!(with(&[line([150, 115, 100, 0], "", "arrow")]), TIED);
    assert_eq!(with(&[line([100, 115, 200, 0], "", "none")]), TIED);
    assert_eq!(with(&[drawn([150, 100, 100, 30], "leftArrow", FILL, "")]), TIED);
}

#[test]
fn what_refers_to_a_part_of_something_else_is_marked() {
    let place = [200, 100, 400, 300];
    assert_eq!(doubt(&[picture(place, "r1"), label(220, 120, "North"), label(450, 300, "South")]), PARTS);
    assert_eq!(doubt(&[table(place), drawn([300, 200, 150, 20], "rect", FILL, "")]), PARTS);
    assert_eq!(doubt(&[table(place), label(220, 70, "2025"), label(450, 70, "2026")]), PARTS);
    assert_eq!(doubt(&[text([0, 100, 200, 90], "Drinks\nTea\nRum"), text([300, 100, 200, 90], "2\n9")]), PARTS);
    assert_eq!(doubt(&[table(place), label(220, 410, "Table 1")]), "");
}

#[test]
fn text_under_something_opaque_is_hidden() {
    let (price, place) = (text([100, 100, 200, 40], "Old price"), [90, 90, 300, 100]);
    let themed = drawn(place, "rect", "", "").replace("</spPr>", "</spPr><style><fillRef idx='1'/></style>");
    let grouped = doubled(&drawn([45, 45, 150, 50], "rect", FILL, ""));
    for cover in [drawn(place, "rect", FILL, "New price"), picture(place, "r1"), themed, grouped] {
        assert_has(&slide(&[price.clone(), cover.clone()]), &["[hidden: Old price]"]);
        assert!(!slide(&[cover, price.clone()]).contains("hidden"));
    }
}

#[test]
fn text_that_may_show_is_not_hidden() {
    let (price, place) = (text([100, 100, 200, 40], "Old price"), [90, 90, 300, 100]);
    let tinted =
        drawn(place, "rect", "<solidFill><srgbClr val='FFFFFF'><alpha val='50000'/></srgbClr></solidFill>", "");
    let animated = drawn(place, "rect", FILL, "") + "<timing><spTgt spid='180'/></timing>";
    for cover in
        [tinted, animated, picture(place, "r2"), drawn(place, "rect", "<noFill/>", ""), drawn(place, "donut", FILL, "")]
    {
        let read = slide(&[price.clone(), cover]);
        assert!(!read.contains("hidden") && !read.contains("Layout"), "{read}");
    }
    let half = slide(&[price, picture([90, 90, 80, 100], "r1")]);
    assert_has(&half, &["\nOld price\n", COVERED]);
    let overflowing = slide(&[text([100, 100, 200, 40], &"Line\n".repeat(9)), picture(place, "r1")]);
    assert!(!overflowing.contains("hidden") && overflowing.contains(COVERED), "{overflowing}");
}

#[test]
fn points_on_a_line_and_bars_are_marked() {
    let labels: String = (0..3).map(|at| label(0, 100 + 50 * at, "Tea")).collect();
    let points: String = (0..3).map(|at| drawn([110, 105 + 50 * at, 20, 20], "ellipse", FILL, "")).collect();
    assert_eq!(doubt(&[labels.clone(), points.clone()]), "");
    assert_has(&doubt(&[labels.clone(), points, line([120, 50, 0, 400], "", "none")]), &["points on a line"]);
    let bars = |step: i64| (0..3).map(|at| drawn([150, 100 + 50 * at, 90 + step * at, 20], "rect", FILL, "")).collect();
    assert_eq!(doubt(&[labels.clone(), bars(0)]), "");
    assert_has(&doubt(&[labels, bars(60)]), &["bars"]);
}

#[test]
fn the_texts_on_a_card_are_read_together() {
    let card = |left: i64, name: &str| {
        drawn([left, 100, 280, 300], "rect", FILL, "")
            + &label(left, 100, name)
            + &text([left, 140, 280, 90], "It is\ngood")
    };
    let shapes = [card(0, "Tea"), card(300, "Rum"), label(180, 360, "Winner"), text([0, 420, 600, 30], SENTENCE)];
    let read = format!("Tea\nIt is\ngood\nWinner\n\nRum\nIt is\ngood\n\n{SENTENCE}\n");
    assert_has(&slide(&shapes), &[&format!("---\n{read}[Drawing: 2 ")]);
}

#[test]
fn headings_that_form_a_grid_are_not_silently_parted_from_their_texts() {
    let column = |left: i64, name: &str| {
        let words = text([left, 180, 280, 90], &format!("{SENTENCE}\nto {name}"));
        text([left, 100, 280, 30], "New") + &text([left, 140, 280, 30], name) + &words
    };
    let columns = column(0, "Tea") + &column(300, "Rum");
    assert_eq!(doubt(std::slice::from_ref(&columns)), ORDER);
    let panels = [0, 300].map(|left| drawn([left, 90, 280, 200], "rect", FILL, "")).concat();
    assert_has(&slide(&[panels, columns]), &[&format!("to Tea\n\nNew\nRum\n{SENTENCE}\nto Rum\n[Drawing")]);
}

#[test]
fn a_box_in_the_empty_lines_of_a_text_is_marked() {
    let steps = text([0, 100, 600, 400], &format!("{SENTENCE}\n\n\n{SENTENCE}"));
    assert_has(&doubt(&[steps.clone(), label(50, 130, "make")]), &["between the lines"]);
    assert_has(&doubt(&[steps.clone(), picture([50, 130, 200, 30], "r2")]), &["between the lines"]);
    assert_eq!(doubt(&[steps.clone(), picture([50, 200, 200, 30], "r2"), picture([620, 130, 200, 30], "r2")]), "");
    assert_eq!(doubt(&[steps, label(50, 300, "make")]), "");
}

#[test]
fn text_that_runs_onto_the_slide_from_beside_it_is_not_hidden() {
    let names = text([0, 541, 300, 30], "Ann\nBob\nEve");
    assert_has(&slide(std::slice::from_ref(&names)), &["[hidden: Ann"]);
    assert!(!slide(&[names.replace("<txBody>", "<txBody><bodyPr anchor='b'/>")]).contains("hidden"));
}

pub(super) fn title(words: &str) -> String {
    text([0, 0, 900, 400], words).replace("</nvSpPr>", "<nvPr><ph type='title'/></nvPr></nvSpPr>")
}

#[test]
fn a_list_in_the_place_of_the_title_is_no_title() {
    let read = |shape: String| slide(&[shape]).replace("--- Slide 1 ---\n", "");
    assert_eq!(read(title("Tea and\nrum")), "# Tea and rum\n");
    assert_eq!(read(title("Boil\nPour\nWait")), "Boil\nPour\nWait\n");
    assert_eq!(read(title("Boil</t></r><br/><r><t>Pour</t></r><br/><r><t>Wait")), "Boil\nPour\nWait\n");
    assert_eq!(read(title("- Boil\n- Pour")), "- Boil\n- Pour\n");
    let items = title("Tea\nBoil\nPour").replace("</p><p>", "</p><p><pPr><buChar/></pPr>");
    assert_eq!(read(items), "# Tea\n- Boil\n- Pour\n");
}

#[test]
fn a_line_between_the_words_of_one_text_is_marked() {
    let words = text([100, 100, 600, 300], &"Request            Reply            Receipt\n".repeat(4));
    let with = |more: String| doubt(&[words.clone(), more]);
    assert_eq!(with(line([180, 135, 60, 0], "", "arrow")), TIED);
    assert_eq!(with(line([180, 135, 60, 0], "", "none")), TIED);
    assert_eq!(with(line([180, 110, 60, 50], "", "none")), TIED);
    assert_eq!(with(drawn([180, 125, 60, 20], "rightArrow", FILL, "")), TIED);
    assert_eq!(with(drawn([180, 125, 90, 24], "ellipse", "<ln><solidFill/></ln>", "")), PARTS);
    // Rules over it and through it, and an arrow far from its words.
    assert_eq!(with(line([100, 100, 80, 0], "", "none") + &line([100, 147, 600, 0], "", "none")), "");
    assert_eq!(with(line([600, 350, 60, 0], "", "arrow")), "");
}

#[test]
fn text_in_nearly_the_colour_behind_it_is_hidden() {
    let fill =
        |colour: &str, change: &str| format!("<solidFill><srgbClr val='{colour}'>{change}</srgbClr></solidFill>");
    let written = |paint: &str| text([100, 100, 200, 40], "Spare").replace("<r>", &format!("<r><rPr>{paint}</rPr>"));
    let is_hidden = |shapes: &[String]| slide(shapes).contains("[hidden: Spare]");
    for paint in [fill("FAFBF8", ""), fill("FFFFFF", "<lumMod val='95000'/>"), fill("000000", "<alpha val='2000'/>")] {
        assert!(is_hidden(&[written(&paint)]), "{paint}");
    }
    for paint in [fill("D0D0D0", ""), fill("FFFFFF", "<lumMod val='50000'/>"), fill("FFFF00", "")] {
        assert!(!is_hidden(&[written(&paint)]), "{paint}");
    }
    let card = drawn([50, 50, 400, 200], "rect", &fill("102040", ""), "");
    assert!(is_hidden(&[card.clone(), written(&fill("142444", ""))]));
    assert!(!is_hidden(&[card, written(FILL)]));
    let style = format!("<txBody><lstStyle><lvl1pPr><defRPr>{FILL}</defRPr></lvl1pPr></lstStyle>");
    assert!(is_hidden(&[written("").replace("<txBody>", &style)]));
    let answer = written(FILL).replace("<p>", "<p><r><t>Answer: </t></r>");
    assert_has(&slide(&[answer]), &["\nAnswer: [hidden: Spare]\n"]);
}

#[test]
fn a_slide_in_hebrew_or_arabic_is_read_from_the_right() {
    let columns = [list([0, 100, 400, 300], "אחרי\nהשינוי"), list([500, 100, 400, 300], "לפני\nהשינוי")];
    assert_eq!(slide(&columns), "--- Slide 1 ---\n- לפני\n- השינוי\n\n- אחרי\n- השינוי\n");
    let grid = [label(0, 100, "12"), label(200, 100, "شاي"), label(0, 150, "30"), label(200, 150, "قهوة")];
    assert_eq!(slide(&grid), "--- Slide 1 ---\n| شاي | 12 |\n| قهوة | 30 |\n");
    // Nothing tells from which side a row in the other script is meant.
    let hebrew: String = (0..3).map(|at| text([0, 50 * at, 900, 40], "כך נראה התהליך כולו מתחילתו ועד סופו")).collect();
    assert_eq!(doubt(&[hebrew, label(0, 300, "Input"), label(300, 300, "Output")]), ORDER);
}

#[test]
fn a_title_that_was_moved_under_the_text_is_read_there() {
    let low = title("It follows that tea is best").replace(&frame([0, 0, 900, 400]), &frame([0, 400, 900, 90]));
    let above = text([0, 50, 900, 90], SENTENCE);
    assert_has(&slide(&[low.clone(), above.clone()]), &[&format!("---\n{SENTENCE}\nIt follows")]);
    assert_has(&slide(&[low.replace("<r>", "<r><rPr sz='4000'/>"), above]), &["---\n# It follows"]);
    assert_has(&slide(&[low, label(0, 50, "Part 1")]), &["---\n# It follows"]);
}

#[test]
fn a_picture_under_another_is_hidden() {
    let place = [100, 100, 300, 200];
    assert_has(&slide(&[picture(place, "r1"), picture(place, "r1")]), &["---\n[hidden: [Picture]]\n[Picture]\n"]);
    assert!(
        !slide(&[picture(place, "r1"), picture(place, "r2"), picture([100, 100, 200, 200], "r1")]).contains("hidden")
    );
}

#[test]
fn labels_that_are_spread_over_a_drawing_are_marked() {
    let screen = drawn([200, 100, 400, 300], "rect", FILL, "").replace("<prstGeom prst='rect'/>", "<custGeom/>");
    assert_eq!(doubt(&[screen, label(220, 120, "Good"), label(450, 120, "Bad")]), PARTS);
}

#[test]
fn a_picture_between_a_heading_and_its_text_stays_there() {
    let shapes =
        [text([0, 50, 600, 400], "Before"), picture([0, 100, 600, 200], "r2"), text([0, 320, 600, 300], SENTENCE)];
    assert_has(&slide(&shapes), &[&format!("Before\n[Picture]\n{SENTENCE}")]);
    assert_has(&slide(&[text([20, 50, 600, 400], "Before"), shapes[1].clone()]), &["Before\n[Picture]"]);
}

#[test]
fn a_diagram_that_is_put_together_from_pictures_is_marked() {
    let labels = label(0, 200, "Source") + &label(600, 200, "Package");
    let pictures = |count| (0..count).map(|at| picture([100 * at, 100, 90, 90], "r2")).collect();
    assert_eq!(doubt(&[pictures(7), labels.clone()]), PARTS);
    assert_eq!(doubt(&[pictures(3), labels]), "");
}

#[test]
fn small_print_at_the_foot_comes_last_and_is_no_row_of_a_table() {
    let small = |left, top, words| label(left, top, words).replace("<r>", "<r><rPr sz='1000'/>");
    let foot = small(0, 490, "Acme") + &small(600, 490, "12");
    let row = label(0, 200, "Demo") + &label(600, 200, "Link");
    assert_eq!(slide(&[foot.clone(), row]), "--- Slide 1 ---\nDemo\n\nLink\nAcme\n12\n");
    assert_has(&slide(&[small(0, 465, "Zeta"), small(600, 465, "9"), foot]), &["| Zeta | 9 |\n| Acme | 12 |\n"]);
}

#[test]
fn an_icon_is_read_with_its_line_and_a_picture_with_the_box_that_it_lies_on() {
    let icons: String = (0..2).map(|at| picture([50, 100 + 50 * at, 30, 30], "r2")).collect();
    let names = label(90, 100, "Save") + &label(90, 150, "Load");
    assert_has(&slide(&[icons.clone(), names]), &["[Picture]\nSave\n\n[Picture]\nLoad\n"]);
    let boxes = drawn([0, 0, 900, 300], "rect", FILL, "App") + &drawn([100, 400, 400, 90], "rect", FILL, "Store");
    assert_has(&slide(&[boxes, picture([700, 150, 100, 100], "r2")]), &["App\n[Picture]\n\nStore\n"]);
    // They cannot be put between the lines of one text.
    assert_eq!(doubt(&[icons, text([90, 100, 300, 200], "Save\nPrint\nLoad\nQuit")]), PARTS);
}

#[test]
fn labels_along_the_edge_of_one_picture_are_marked_but_a_caption_is_not() {
    let chart = picture([200, 100, 400, 300], "r2");
    assert_eq!(doubt(&[chart.clone(), label(220, 402, "Before"), label(450, 402, "After")]), PARTS);
    assert_eq!(doubt(&[chart, label(220, 402, "Figure 1")]), "");
    let list = text([0, 100, 900, 400], &format!("{SENTENCE}, {SENTENCE}\n\nTea\nRum"));
    assert_eq!(doubt(&[list, picture([500, 150, 200, 200], "r2"), picture([600, 130, 90, 60], "r2")]), "");
}

fn list(place: Place, words: &str) -> String {
    text(place, words).replace("<p>", "<p><pPr><buChar/></pPr>")
}

#[test]
fn separate_boxes_do_not_run_on() {
    let (left, right) = (list([0, 100, 300, 200], "Tea\nRum"), list([400, 100, 300, 200], "Cup\nMug"));
    assert_eq!(slide(&[left.clone(), right]), "--- Slide 1 ---\n- Tea\n- Rum\n\n- Cup\n- Mug\n");
    assert_has(&slide(&[left, list([0, 320, 300, 90], "Cup\nMug")]), &["- Rum\n\n- Cup"]);
    let captioned = |left, words| picture([left, 100, 200, 200], "r2") + &text([left, 305, 200, 30], words);
    let read = slide(&[captioned(0, "Tea"), captioned(400, "Rum")]);
    assert_eq!(read, "--- Slide 1 ---\n[Picture]\nTea\n\n[Picture]\nRum\n");
}

#[test]
fn a_loose_line_among_headed_columns_is_marked() {
    let column = |left, name| label(left, 100, name) + &list([left, 135, 300, 200], &format!("{SENTENCE}\nRum"));
    let columns = column(0, "Goals") + &column(500, "Rules");
    assert_eq!(doubt(std::slice::from_ref(&columns)), "");
    assert_eq!(doubt(&[columns.clone(), text([0, 400, 900, 30], SENTENCE)]), "");
    assert_eq!(doubt(&[columns, text([310, 85, 180, 60], "A line that is about them both")]), ORDER);
}

#[test]
fn remarks_beside_some_lines_of_another_box_are_marked() {
    let sum = text([0, 100, 200, 300], "one\ntwo\nthree\nfour\nfive\nsix");
    assert_eq!(doubt(&[sum.clone(), text([300, 170, 400, 90], "shift it left\nshift it again")]), ORDER);
    assert_eq!(doubt(&[sum.clone(), text([300, 100, 400, 90], "shift it left\nshift it again")]), ORDER);
    assert_eq!(doubt(&[sum, label(300, 170, "Note this")]), ORDER);
    let captioned = picture([500, 100, 300, 90], "r2") + &text([500, 195, 300, 30], "A tea garden");
    assert_eq!(doubt(&[list([0, 100, 400, 300], &"Tea\n".repeat(8)), captioned]), "");
}

#[test]
fn captions_that_happen_to_form_a_grid_are_marked() {
    let row = |top| label(0, top, "Tea") + &label(400, top, "Rum");
    assert_eq!(doubt(&[row(100), row(140)]), "");
    assert_eq!(doubt(&[row(100), row(400)]), ORDER);
    let pictures = picture([0, 135, 100, 40], "r2") + &picture([400, 135, 100, 40], "r2");
    assert_eq!(doubt(&[row(100), pictures, row(180)]), ORDER);
}

#[test]
fn a_picture_in_the_spaces_of_a_line_is_marked() {
    let formula = picture([400, 100, 60, 24], "r2");
    let line = |room: &str| text([0, 100, 900, 200], &format!("{SENTENCE}{room}and so on to the end"));
    assert_has(&doubt(&[line("          "), formula.clone()]), &["between the lines"]);
    assert_eq!(doubt(&[line(" "), formula]), "");
}

#[test]
fn text_that_seems_lost_against_its_layout_is_marked() {
    let dark = "<solidFill><srgbClr val='102040'/></solidFill>";
    let written = |paint: &str| text([100, 100, 700, 40], "Spare").replace("<r>", &format!("<r><rPr>{paint}</rPr>"));
    let band = drawn([0, 50, 960, 200], "rect", dark, "");
    assert_has(&slide_on(&band, &[written(dark)]), &[FAINT]);
    assert_eq!(doubt_in(&slide_on(&band, &[written(FILL)])), "");
    // A picture that only touches the frame does not bring out white on white.
    assert_eq!(doubt(&[picture([700, 50, 200, 200], "r1"), written(FILL)]), FAINT);
    assert_eq!(doubt(&[picture([0, 50, 900, 200], "r1"), written(FILL)]), "");
}

#[test]
fn labels_that_are_strewn_around_a_picture_are_marked() {
    let chart = picture([300, 100, 300, 300], "r2");
    assert_eq!(doubt(&[chart.clone(), label(220, 150, "Send"), label(600, 300, "Fetch")]), ORDER);
    assert_eq!(doubt(&[chart, text([0, 50, 500, 30], SENTENCE), label(600, 420, "Source: us")]), "");
}

#[test]
fn a_line_beside_a_stack_is_not_taken_for_the_label_of_a_part() {
    let large = label(0, 180, "Agenda").replace("<r>", "<r><rPr sz='3000'/>");
    let items: String = (0..5).map(|at| list([400, 100 + 40 * at, 300, 30], "An item")).collect();
    assert_eq!(doubt(&[items, large]), ORDER);
    let words = text([400, 100, 300, 120], &format!("{SENTENCE}. ").repeat(4));
    assert_eq!(doubt(&[label(0, 100, "Why"), words.clone()]), "");
    assert_eq!(doubt(&[label(0, 190, "Back"), words]), ORDER);
}

#[test]
fn a_title_in_two_boxes_is_not_silently_parted() {
    let bold = |left, words| label(left, 70, words).replace("<r>", "<r><rPr b='1'/>");
    let first = bold(0, "Apps") + &label(0, 105, "General");
    assert_eq!(doubt(&[first, bold(150, "Billing")]), ORDER);
}

#[test]
fn a_picture_stays_with_the_text_on_its_right() {
    let row = |top, words| picture([0, top, 200, 90], "r2") + &text([210, top, 400, 90], words);
    assert_has(&slide(&[row(100, "Tea\nis hot"), row(200, "Rum\nis not")]), &["is hot\n\n[Picture]\nRum"]);
}

#[test]
fn words_that_lead_into_the_title_are_marked() {
    let end = title("simple").replace(&frame([0, 0, 900, 400]), &frame([300, 70, 300, 30]));
    assert_eq!(doubt(&[end.clone(), label(200, 70, "Our tea is")]), ORDER);
    assert_eq!(doubt(&[end, label(0, 70, "Acme")]), "");
}

#[test]
fn an_arrow_between_pictures_is_marked() {
    let pictures = picture([0, 100, 200, 200], "r2") + &picture([400, 100, 200, 200], "r2");
    assert_eq!(doubt(&[pictures.clone(), line([210, 200, 180, 0], "", "arrow")]), TIED);
    assert_eq!(doubt(&[pictures, line([0, 310, 600, 0], "", "none")]), "");
}
