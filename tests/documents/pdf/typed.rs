//! Room that was typed with spaces.

use super::draw::{File, at, lines};

fn typed(text: &[&str]) -> Vec<String> {
    let content: String = text.iter().map(|line| format!("({line}) ' ")).collect();
    let content = format!("BT /C 10 Tf 12 TL 50 700 Td {content} ET");
    File { content: &content, fonts: "/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>", ..File::default() }.lines()
}

#[test]
fn a_program_s_output_keeps_its_columns() {
    let output = ["##          Df Sum  RSS", "## - salary  1 0.3 42.5", "## <none>          42.6"];
    assert_eq!(typed(&output), output);
}

#[test]
fn code_keeps_its_indents_past_an_empty_line() {
    let code = ["def twice(x):", "    if x:", "        y = x", "", "    return add(y, y)"];
    assert_eq!(typed(&code), [code[0], code[1], code[2], code[4]]);
}

#[test]
fn typed_prose_is_read_as_any_other() {
    let prose = ["    The tenant pays.  The land-", "lord mends the roof."];
    assert_eq!(typed(&prose), ["The tenant pays. The landlord", "mends the roof."]);
}

#[test]
fn many_spaces_are_a_tab() {
    assert_eq!(lines(&at(50, 700, "Room 12            30 days")), ["Room 12\t30 days"]);
}
