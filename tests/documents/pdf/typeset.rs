//! A page's own text is set by batas, and that of a form by the library. Both must read alike.

use super::draw::{File, at, lines, stream};

fn lines_in_form(content: &str) -> Vec<String> {
    let form = stream("/Subtype/Form/BBox[0 0 600 800]", content);
    File { content: "/X Do", resources: "/XObject<</X 5 0 R>>", objects: &[&form], ..File::default() }.lines()
}

#[test]
fn every_way_to_place_text_reads_as_it_does_in_a_form() {
    let cases: [(&str, &[&str]); 10] = [
        ("12 TL (one) Tj T* (two) Tj (three) '", &["one", "two", "three"]),
        ("(one) Tj 0 -12 TD (two) Tj T* (three) Tj", &["one", "two", "three"]),
        ("12 TL (one) Tj 0 0 (two) \"", &["one", "two"]),
        ("[(o) 20 (ne) -400 (two)] TJ", &["one two"]),
        ("40 Tw (one two) Tj", &["one\ttwo"]),
        ("6 Tc (ab) Tj", &["a b"]),
        ("50 Tz (two) Tj 12 0 Td (three) Tj", &["two three"]),
        ("(one) Tj -12 Ts (two) Tj", &["one", "two"]),
        ("q 6 Tc Q (one) Tj", &["one"]),
        ("2 Tr (one) Tj ( two) Tj", &["one two"]),
    ];
    for (text, expected) in cases {
        let content = format!("BT /F 10 Tf 1 0 0 1 50 700 Tm {text} ET");
        assert_eq!(lines(&content), expected, "{text}");
        assert_eq!(lines_in_form(&content), expected, "{text}");
    }
}

#[test]
fn text_keeps_its_colour_and_its_turn_among_the_shapes() {
    let (covered, white, shown) = (at(50, 700, "covered"), at(50, 600, "white"), at(50, 500, "shown"));
    let content = format!("{covered} 1 g 0 0 600 800 re f {white} 0 g {shown}");
    assert_eq!(lines(&content), ["shown", "[Hidden text, which the page does not show: covered white]"]);
    assert_eq!(lines_in_form(&content), lines(&content));
}

#[test]
fn text_after_a_hidden_layer_is_its_own() {
    let content = format!("/OC /L BDC {} EMC {}", at(50, 700, "hidden"), at(50, 600, "shown"));
    let file = File {
        content: &content,
        catalog: "/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>",
        resources: "/Properties<</L 5 0 R>>",
        objects: &["<</Type/OCG/Name(L)>>"],
        ..File::default()
    };
    assert_eq!(file.lines(), ["[Hidden layer, not shown: L]", "shown"]);
}

#[test]
fn a_graphics_state_may_choose_the_font() {
    let file = File {
        content: "BT /F 1 Tf /G gs 50 700 Td (one) Tj 16.7 0 Td (self) Tj ET",
        resources: "/ExtGState<</G<</Font[5 0 R 10]>>>>",
        objects: &["<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"],
        ..File::default()
    };
    assert_eq!(file.lines(), ["oneself"]);
}
