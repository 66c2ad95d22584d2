//! Pictures and objects of a .pptx slide among its texts, and what its layout shows. Places are in points.

use super::slide_layout::{
    COVERED, FILL, PARTS, Place, SENTENCE, doubt, drawn, frame, label, line, picture, slide, slide_on, slide_under,
    text,
};
use crate::support::assert_has;

fn equation(place: Place) -> String {
    let data = "<graphic><graphicData><oleObj progId='Equation.3'/></graphicData></graphic>";
    format!("<graphicFrame>{}{data}</graphicFrame>", frame(place))
}

#[test]
fn each_picture_is_read_next_to_its_caption() {
    let pictures = picture([0, 100, 400, 300], "r2") + &picture([450, 100, 400, 300], "r2");
    let read = slide(&[pictures, label(150, 365, "Tea"), label(600, 365, "Rum")]);
    assert_has(&read.replace("\n\n", "\n"), &["[Picture]\nTea\n[Picture]\nRum\n"]);
}

#[test]
fn a_picture_follows_the_number_over_its_corner_and_may_be_a_filled_shape() {
    let filled = |top| drawn([78, top, 115, 100], "rect", "<blipFill/>", "");
    let read = slide(&[filled(142), filled(300), text([53, 111, 20, 36], "1"), text([53, 269, 20, 36], "2")]);
    assert_has(&read.replace("\n\n", "\n"), &["1\n[Picture]\n2\n[Picture]\n"]);
}

#[test]
fn a_small_object_is_read_before_its_line() {
    let objects = equation([0, 100, 50, 30]) + &equation([0, 200, 50, 30]);
    let read = slide(&[objects, text([70, 100, 400, 30], "Area"), text([70, 200, 400, 30], "Volume")]);
    assert_has(&read.replace("\n\n", "\n"), &["shown]\nArea\n[Equation, not shown]\nVolume\n"]);
}

#[test]
fn what_refers_to_a_part_of_a_picture_is_marked() {
    let (screen, remark) = (picture([0, 100, 400, 300], "r2"), text([500, 200, 400, 30], SENTENCE));
    assert_eq!(doubt(&[screen.clone(), remark.clone(), line([200, 230, 280, 60], "", "none")]), PARTS);
    assert_eq!(doubt(&[screen.clone(), remark.clone(), text([100, 200, 30, 30], "B")]), PARTS);
    assert_eq!(doubt(&[screen, remark, line([0, 400, 900, 0], "", "none")]), "");
}

#[test]
fn lines_that_stand_in_a_column_on_a_picture_are_marked() {
    let lines: String = [120, 220, 320].map(|top| text([20, top, 500, 30], SENTENCE)).concat();
    assert_eq!(doubt(&[picture([0, 100, 600, 300], "r2"), lines.clone()]), PARTS);
    assert_eq!(doubt(&[picture([0, 0, 960, 540], "r2"), lines]), "");
}

#[test]
fn pictures_that_each_go_with_a_part_of_a_text_are_marked() {
    let pictures = picture([500, 100, 100, 60], "r2") + &picture([500, 170, 100, 60], "r2");
    assert_eq!(doubt(&[text([0, 100, 400, 300], "Noise\n \n \n \nBlur"), pictures.clone()]), PARTS);
    assert_eq!(doubt(&[text([0, 100, 400, 300], "Noise\nBlur\nGlare\nDust"), pictures]), "");
}

#[test]
fn a_formula_at_the_end_of_a_line_is_marked() {
    let lines = text([0, 100, 600, 300], &format!("Area:\n{SENTENCE}"));
    assert_has(&doubt(&[lines.clone(), equation([80, 100, 100, 25])]), &["between the lines"]);
    assert_eq!(doubt(&[lines, equation([80, 160, 100, 25])]), "");
}

#[test]
fn a_box_with_cut_corners_covers_text_also_on_its_head() {
    let cover = drawn([90, 90, 80, 100], "round2DiagRect", FILL, "").replace("<xfrm>", "<xfrm rot='10800000'>");
    assert_eq!(doubt(&[text([100, 100, 200, 40], "Old price"), cover]), COVERED);
}

#[test]
fn a_layouts_picture_is_named_unless_it_is_a_logo_or_a_background() {
    let with = |place| slide_on(&picture(place, "r2"), &[label(0, 0, "Tea")]);
    assert_has(&with([300, 150, 400, 300]), &["Tea\nFrom the layout: [Picture]\n"]);
    // Google Slides gives every shape a run, and fills shapes with pictures.
    let filled = drawn([460, 50, 500, 400], "rect", "<blipFill/>", " ");
    assert_has(&slide_on(&filled, &[]), &["From the layout: [Picture]"]);
    assert!(!(with([850, 20, 80, 40]) + &with([0, 0, 960, 540])).contains("Picture"));
}

#[test]
fn a_masters_text_that_the_layout_covers_is_left_out() {
    let with = |place| slide_under(&label(50, 50, "Draft"), &drawn(place, "rect", FILL, ""), &[label(0, 300, "Tea")]);
    assert!(!with([0, 0, 960, 540]).contains("Draft"));
    let hatched = drawn([0, 0, 960, 540], "rect", "<pattFill/>", "");
    assert!(!slide_under(&label(50, 50, "Draft"), &hatched, &[]).contains("Draft"));
    assert_has(&with([0, 200, 960, 340]), &["From the layout: Draft"]);
}
