//! An .odp slide is checked against its look as a .pptx slide is. Places are in points.

use super::slide_layout::{COVERED, ORDER, PARTS, Place, SENTENCE, TIED, doubt_in};
use super::slide_text::COLOURS;
use super::{read, zip};
use crate::support::assert_has;

const STYLES: &str = "<d><styles>
    <style name='filled' family='graphic'><graphic-properties fill='solid' fill-color='#102040'/></style>
    <style name='glass' family='graphic' parent-style-name='filled'><graphic-properties opacity='50%'/></style>
    <style name='arrow' family='graphic'><graphic-properties fill='none' marker-end='Arrow'/></style>
    <style name='pale' family='text'><text-properties color='#fbfbfb'/></style>
    <style name='paper' family='drawing-page'><drawing-page-properties fill='solid' fill-color='#ffffff'/></style>
    <style name='small' family='text'><text-properties font-size='12pt'/></style>
    <style name='inset' family='paragraph'><paragraph-properties margin-left='24pt'/></style>
    <style name='red' family='table-cell'><graphic-properties fill='solid' fill-color='#ff0000'/></style>
    <style name='photo' family='drawing-page'><drawing-page-properties fill='bitmap'/></style>
    <list-style name='blank'><list-level-style-bullet level='1' bullet-char=' '/></list-style>
    <list-style name='1'><list-level-style-number level='1' num-format='1' num-suffix=')'/></list-style>
    <list-style name='7'><list-level-style-number level='1' num-format='1' num-suffix=')' start-value='7'/></list-style>
    <list-style name='-'><list-level-style-bullet level='1'/><list-level-style-bullet level='2'/></list-style>
    <page-layout name='P'><page-layout-properties page-width='960pt' page-height='540pt'/></page-layout></styles>
    <master-styles><master-page name='M' page-layout-name='P' style-name='paper'/></master-styles></d>";

fn slide(shapes: &[String]) -> String {
    slide_on("", "", shapes)
}

fn slide_on(master: &str, style: &str, shapes: &[String]) -> String {
    let page = format!("<page master-page-name='M' style-name='{style}'>{}</page>", shapes.concat());
    let bytes = zip(&[
        ("META-INF/manifest.xml", "<m><file-entry full-path='/' media-type='presentation'/></m>"),
        ("content.xml", &format!("<d><body><presentation>{page}</presentation></body></d>")),
        ("styles.xml", &STYLES.replace("/></master-styles>", &format!(">{master}</master-page></master-styles>"))),
    ]);
    read("a.odp", &bytes).ok().replace("--- Slide 1 ---\n", "")
}

fn doubt(shapes: &[String]) -> String {
    doubt_in(&slide(shapes))
}

fn at([x, y, width, height]: Place) -> String {
    format!("x='{x}pt' y='{y}pt' width='{width}pt' height='{height}pt'")
}

fn paragraphs(words: &str) -> String {
    words.lines().map(|line| format!("<p>{line}</p>")).collect()
}

fn text(place: Place, words: &str) -> String {
    format!("<frame {}><text-box>{}</text-box></frame>", at(place), paragraphs(words))
}

fn of_class(class: &str, place: Place, words: &str) -> String {
    text(place, words).replace("<frame", &format!("<frame class='{class}'"))
}

fn label(left: i64, top: i64, words: &str) -> String {
    text([left, top, 100, 30], words)
}

/// Its id is its words.
fn drawn(place: Place, outline: &str, style: &str, words: &str) -> String {
    let content = format!("{}<enhanced-geometry type='{outline}'/>", paragraphs(words));
    format!("<custom-shape id='{words}' style-name='{style}' {}>{content}</custom-shape>", at(place))
}

fn picture(place: Place) -> String {
    format!("<frame {}><image href='a.png'/></frame>", at(place))
}

#[test]
fn plain_slides_have_no_mark() {
    let title = of_class("title", [50, 10, 860, 60], "Tea");
    let column = |left| of_class("outline", [left, 100, 400, 300], &format!("{SENTENCE}\n{SENTENCE}"));
    let rule = "<line x1='50pt' y1='80pt' x2='910pt' y2='80pt'/>".to_owned();
    let footer = of_class("footer", [50, 450, 200, 30], "Draft");
    let read = slide(&[footer, title, rule, column(50), column(500), picture([600, 420, 100, 100])]);
    assert!(read.starts_with("# Tea\n") && !read.contains("Layout") && !read.contains("hidden"), "{read}");
    assert_has(&read, &["[Picture]\nFooter: Draft\n"]);
}

#[test]
fn what_the_lines_do_not_tell_is_marked() {
    let boxes = drawn([0, 100, 100, 30], "rectangle", "filled", "Order")
        + &drawn([300, 100, 100, 30], "rectangle", "filled", "Pay");
    let with = |more: &str| doubt(&[boxes.clone(), more.to_owned()]);
    let ends = "style-name='arrow' x1='100pt' y1='115pt' x2='300pt' y2='115pt'";
    assert_eq!(with(&format!("<connector {ends} start-shape='Order' end-shape='Pay'/>")), "");
    assert_eq!(with(&format!("<connector {ends} start-shape='Order' end-shape='Pay'><p>Now</p></connector>")), TIED);
    assert_eq!(with(&format!("<g><line {ends}/></g>")), TIED);
    assert_eq!(with(&drawn([150, 100, 100, 30], "ooxml-arc", "arrow", "")), TIED);
    assert_eq!(with(&drawn([150, 100, 100, 30], "left-arrow", "filled", "")), TIED);
    assert_eq!(doubt(&[picture([200, 100, 400, 300]), label(220, 120, "North"), label(450, 300, "South")]), PARTS);
    let labels = format!("<g>{}{}</g>", label(0, 100, "Before"), label(400, 100, "After"));
    assert_eq!(doubt(&[labels, text([0, 200, 300, 90], SENTENCE), text([400, 200, 300, 90], SENTENCE)]), ORDER);
}

#[test]
fn text_that_does_not_show_is_hidden() {
    let (price, place) = (text([100, 100, 200, 40], "Old price"), [90, 90, 300, 100]);
    let pale = text([100, 100, 200, 40], "<span style-name='pale'>Old price</span>");
    let card = drawn(place, "rectangle", "filled", "");
    for shapes in [
        price.clone() + &card,
        pale.clone(),
        label(970, 100, "Old price"),
        price.replace("<frame", "<frame display='none'"),
    ] {
        assert_has(&slide(&[shapes]), &["[hidden: Old price]"]);
    }
    let animated = card.replace("id=''", "id='a'") + "<par><set targetElement='a'/></par>";
    for shapes in [card + &pale, price.clone() + &drawn(place, "rectangle", "glass", ""), price.clone() + &animated] {
        assert!(!slide(&[shapes]).contains("hidden"));
    }
    assert_eq!(doubt(&[price, drawn([90, 90, 80, 100], "rectangle", "filled", "")]), COVERED);
}

#[test]
fn groups_turned_shapes_titles_and_hebrew_read_as_they_look() {
    let group = format!("<g>{}</g>", label(0, 100, "First"));
    assert_eq!(slide(&[label(0, 300, "Next"), group]), "First\nNext\n");
    let turned = "<frame width='200pt' height='30pt' transform='rotate (1.5708) translate (0pt 300pt)'>\
                  <text-box><p>Axis</p></text-box></frame>";
    assert_eq!(slide(&[text([100, 100, 300, 200], "Point"), turned.to_owned()]), "Axis\n\nPoint\n");
    assert_eq!(slide(&[of_class("title", [0, 0, 900, 400], "Boil\nPour\nWait")]), "Boil\nPour\nWait\n");
    assert_eq!(slide(&[label(0, 100, "אחרי"), label(500, 100, "לפני")]), "לפני\n\nאחרי\n");
}

#[test]
fn numbers_go_on_through_a_text_box_as_impress_counts_them() {
    let list =
        |style: &str, content: &str| format!("<list style-name='{style}'><list-item>{content}</list-item></list>");
    let item = |style| list(style, "<p>x</p>");
    let lists = [item("1"), list("-", &item("-")), item("1"), item("-"), item("1"), item("7"), item("1")].concat();
    let boxes = [lists, item("1")].map(|content| format!("<frame><text-box>{content}</text-box></frame>"));
    assert_eq!(slide(&boxes), "1) x\n  - x\n2) x\n- x\n1) x\n7) x\n8) x\n1) x\n");
}

#[test]
fn a_subtitle_is_not_run_into_the_title() {
    let title = |words| slide(&[of_class("title", [0, 0, 900, 100], words)]);
    assert_eq!(title("Tea trade\nin Kent"), "# Tea trade in Kent\n");
    assert_eq!(title("Tea trade\n<span style-name='small'>by Ann</span>"), "Tea trade\nby Ann\n");
    assert_eq!(title("Tea trade<line-break/><span style-name='small'>by Ann</span>"), "Tea trade\nby Ann\n");
}

#[test]
fn paragraphs_are_nested_and_parted_as_they_look() {
    let read = |content: &str| slide(&[text([0, 100, 600, 300], "x").replace("<p>x</p>", content)]);
    assert_eq!(read("<p>if a:</p><p style-name='inset'>b()</p><p/><p>c()</p>"), "if a:\n  b()\n\nc()\n");
    let more = "<list><list-header><p>is hot</p></list-header></list>";
    assert_eq!(
        read(&format!("<list style-name='-'><list-item><p>Tea</p>{more}</list-item></list>")),
        "- Tea\n  is hot\n"
    );
    assert_eq!(read("<list style-name='blank'><list-item><p>Tea</p></list-item></list>"), "Tea\n");
}

#[test]
fn a_masters_picture_and_a_slides_background_are_named() {
    let with = |place, style| slide_on(&picture(place), style, &[label(0, 0, "Tea")]);
    assert_eq!(with([300, 150, 400, 300], ""), "Tea\nFrom the layout: [Picture]\n");
    assert_eq!(with([850, 20, 80, 40], "photo"), "[Background picture]\nTea\n");
}

#[test]
fn a_bar_of_filled_cells_is_marked() {
    let with = |style: &str| {
        let cells = format!("<table-cell><p>Build</p></table-cell><table-cell style-name='{style}'/><table-cell/>");
        doubt(&[format!("<frame {}><table><table-row>{cells}</table-row></table></frame>", at([0, 100, 600, 100]))])
    };
    assert_eq!([with("red"), with("")], [COLOURS, ""]);
}
