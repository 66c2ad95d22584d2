//! A workbook's diff as lines.

use super::CellDiff;

impl CellDiff {
    /// Said of two workbooks in which nothing that is compared differs.
    pub const NOTHING: &str = "No cell's value, formula or format differs. Something else does, such as a column's width, a chart or a picture.";

    /// Each with its sign, which is `@` for the title of a list.
    pub fn lines(&self) -> impl Iterator<Item = (char, String)> {
        let titles = ["cells", "results that follow from other cells", "formats", "sheets, rows and what lies on them"];
        titles.into_iter().zip(self.lists()).filter(|(_, list)| !list.is_empty()).flat_map(|(title, list)| {
            let lines =
                list.iter().flat_map(|change| [('-', &change.old_name, &change.old), ('+', &change.name, &change.new)]);
            let line = |(sign, name, text): (char, &String, &Option<String>)| {
                Some((sign, format!("{name}: {}", text.as_ref()?).replace('\n', "\\n").replace('\r', "\\r")))
            };
            [('@', format!("@ {title} @@"))].into_iter().chain(lines.filter_map(line))
        })
    }

    /// As many whole lines as fit in `limit`, and whether there are more.
    pub fn print(&self, limit: usize) -> (String, bool) {
        let mut text = if self.is_empty() { format!("{}\n", Self::NOTHING) } else { String::new() };
        for (sign, line) in self.lines() {
            if text.len() + line.len() + 2 > limit {
                return (text, true);
            }
            text += &format!("{sign}{line}\n");
        }
        (text, false)
    }
}
