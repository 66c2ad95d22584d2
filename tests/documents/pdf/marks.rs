use super::draw::{File, at, lines, picture, rule};

const HIDDEN: &str = "[Hidden text, which the page does not show: secret]";

#[test]
fn pictures_and_charts_leave_a_mark_where_they_stand() {
    let around = |figure: &str| lines(&(at(50, 700, "Above") + &at(50, 400, "Below") + figure));
    assert_eq!(around(&picture(50, 450, 200, 200)), ["Above", "[Picture]", "Below"]);
    let bars = "50 450 30 100 re f 90 450 30 150 re f 130 450 30 60 re f";
    for chart in [bars, "50 450 m 100 600 l 150 500 l 200 640 l S"] {
        assert_eq!(around(chart), ["Above", "[Chart or drawing]", "Below"]);
    }
    let decoration = rule((50, 600), (500, 600)) + "0.9 g 40 690 300 30 re f 0 g ";
    assert_eq!(lines(&(decoration + &at(50, 700, "Heading"))), ["Heading"]);
}

#[test]
fn a_picture_comes_with_its_alternative_text() {
    let figure =
        |entries| at(50, 700, "Sales") + &format!("/Figure<<{entries}>>BDC {} EMC", picture(50, 450, 200, 200));
    assert_eq!(lines(&figure("/Alt(Up by half)")), ["Sales", "[Picture: Up by half]"]);
    let tagged = File {
        content: &figure("/MCID 1"),
        page: "/StructParents 7",
        catalog: "/StructTreeRoot<</ParentTree<</Kids[<</Limits[0 9]/Nums[0[] 7[null 5 0 R]]>>]>>>>",
        objects: &["<</S/Figure/Alt(Up by half)>>"],
        ..File::default()
    };
    assert_eq!(tagged.lines(), ["Sales", "[Picture: Up by half]"]);
}

#[test]
fn a_scan_says_so_whether_it_has_a_stamp_or_recognised_text() {
    let scan = picture(0, 0, 600, 800);
    let stamped = lines(&(scan.clone() + &at(50, 20, "Received 1 May")));
    assert_eq!(stamped, ["[A picture fills this page, as in a scan. Any text in it is not shown.]", "Received 1 May"]);
    let recognised = lines(&(scan + "3 Tr " + &at(50, 700, "Dear Sir")));
    assert_eq!(recognised, ["[Scanned image. Its text was recognised by a program, and may be wrong.]", "Dear Sir"]);
}

#[test]
fn text_that_the_page_does_not_show_is_set_apart() {
    let secret = at(50, 600, "secret");
    let ways = [
        format!("3 Tr {secret}"),
        format!("1 g {secret}"),
        format!("{secret} 1 g 40 590 100 30 re f"),
        format!("0 0 10 10 re W n {secret}"),
        at(50, 900, "secret"),
    ];
    for way in ways {
        assert_eq!(lines(&(at(50, 700, "Shown") + &way)), ["Shown", HIDDEN], "{way}");
    }
    assert_eq!(lines(&format!("40 590 100 30 re f 1 g {secret}")), ["secret"]);
}

#[test]
fn a_black_box_leaves_a_mark_in_its_line() {
    let (start, end, bar) = (at(50, 700, "Paid to"), at(125, 700, "in May"), "85 697 36 12 re f ");
    assert_eq!(lines(&format!("{start}{bar}{end}")), ["Paid to [Black box] in May"]);
    let covered = format!("{start}{}{end}{bar}", at(87, 700, "secret"));
    assert_eq!(lines(&covered), ["Paid to [Black box] in May", HIDDEN]);
}

#[test]
fn boxes_that_are_only_drawn_show_their_ticks() {
    let boxes = "50 699 9 9 re S 50 679 9 9 re S 51 683 m 54 680 l 58 687 l S ";
    assert_eq!(lines(&(boxes.to_owned() + &at(64, 700, "Yes") + &at(64, 680, "No"))), ["☐ Yes", "☒ No"]);
}

#[test]
fn what_no_page_shows_is_named() {
    let file = File {
        content: &format!("{} /OC/L BDC {} EMC", at(50, 700, "Shown"), at(50, 600, "Answer")),
        resources: "/Properties<</L 5 0 R>>",
        catalog: "/Names<</EmbeddedFiles 6 0 R>>/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>/AcroForm<</XFA[]>>",
        // The tree of names leads back to itself.
        objects: &["<</Type/OCG/Name(Answers)>>", "<</Kids[6 0 R<</Names[(a)<</F(costs.xlsx)>>]>>]>>"],
        ..File::default()
    };
    let expected = [
        "[Attached file, not shown: costs.xlsx]",
        "[Hidden layer, not shown: Answers]",
        "[XFA form, not shown: it may hold fields and values that these pages lack.]",
        "Shown",
    ];
    assert_eq!(file.lines(), expected);
}

#[test]
fn the_narrow_signs_of_text_over_outlined_letters_are_not_hidden() {
    let outlines = "54 700 m 62 708 l 70 700 l 62 699 l f\n".to_owned();
    let read = lines(&(outlines + "3 Tr " + &at(50, 700, "\\(218\\)")));
    assert_eq!(read, ["(218)"]);
}

#[test]
fn text_behind_a_picture_of_the_whole_page_is_that_of_a_scan() {
    let (text, scan) = (at(50, 700, "Dear Ann"), picture(0, 0, 600, 800));
    assert!(lines(&(text.clone() + &scan))[0].starts_with("[Scanned image."));
    assert!(!lines(&(scan + &text))[0].starts_with("[Scanned image."));
}

#[test]
fn signs_in_rows_that_follow_one_another_stay_in_their_own() {
    let tick = |y: i32| format!("200 {} m 203 {y} l 210 {} l S\n", y + 4, y + 10);
    let read = lines(&[at(50, 702, "First"), at(50, 690, "Second"), tick(701), tick(689)].concat());
    assert_eq!(read, ["| First | [Symbol] |", "| Second | [Symbol] |"]);
}
