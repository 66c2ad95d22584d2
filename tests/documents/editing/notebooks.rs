use serde_json::json;

use super::Open;
use crate::support::assert_has;

const NOTEBOOK: &str = r##"{
 "cells": [
  {
   "cell_type": "code",
   "execution_count": 1,
   "outputs": [{"name": "stdout", "output_type": "stream", "text": ["hello\n"]}],
   "source": [
    "# caf\u00e9\n",
    "print(\"hello\")"
   ]
  },
  {"cell_type": "markdown", "source": "Title\r\n![](data:image/png;base64,AAAA)\r\nEnd\r\n"},
  {
   "cell_type": "code",
   "outputs": [],
   "source": []
  }
 ],
 "metadata": {"rate": 1.50},
 "nbformat": 4
}
"##;

#[test]
fn a_source_changes_and_no_other_byte() {
    let mut open = Open::new("a.ipynb", NOTEBOOK.as_bytes(), &["--agent"]);
    assert_has(open.edit("hello", "a\\b").notice(), &["old output"]);
    open.edit("b\")", "b\")\n\nx = \"1\"");
    open.edit("End", "Middle\nEnd");
    open.edit("[not run] ---\n", "[not run] ---\ny = 2\nz = 3\n");
    let expected = NOTEBOOK
        .replace(r#"\"hello\")""#, "\\\"a\\\\b\\\")\\n\",\n    \"\\n\",\n    \"x = \\\"1\\\"\"")
        .replace("End", "Middle\\r\\nEnd")
        .replace("\"source\": []", "\"source\": [\n    \"y = 2\\n\",\n    \"z = 3\"\n   ]");
    assert_eq!(String::from_utf8(open.bytes()).unwrap(), expected);
}

#[test]
fn what_is_no_source_is_refused() {
    let mut open = Open::new("a.ipynb", NOTEBOOK.as_bytes(), &["--agent"]);
    open.refuses("---\nhello", "---\nbye", "not within one cell's source");
    open.refuses("End", "End\n\n--- Cell 9: code ---\nx", "adds or removes no cells");
    open.refuses("![]", "![a]", "pasted picture");
    open.refuses("\"rate\"", "\"speed\"", "view: \"raw\"");
}

#[test]
fn the_view_is_raw_unless_asked_for_and_a_broken_notebook_is_named() {
    let mut open = Open::new("a.ipynb", NOTEBOOK.as_bytes(), &[]);
    open.edit_with(&[("café", "tea")], json!({"view": "text"})).ok();
    assert_has(open.edit("# tea", "\"").notice(), &["no longer a valid notebook"]);

    let mut open = Open::new("a.ipynb", NOTEBOOK.as_bytes(), &["--agent"]);
    let replace = json!({"path": ".", "pattern": "Title", "replacement": "\"", "expectedCount": 1});
    assert_has(open.server.call("replace_in_files", replace).notice(), &["no longer a valid notebook"]);
    open.edit("\"\"\\r", "\"Title\\r");
    assert_eq!(open.bytes(), NOTEBOOK.as_bytes(), "a broken notebook is mended raw");
}
