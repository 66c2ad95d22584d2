//! Makes a PDF of one page, with whatever a test needs beside its content.

use crate::documents::read;
use crate::support::Answer;

/// Text in 10-point Helvetica.
pub fn at(x: impl Into<f64>, y: impl Into<f64>, text: &str) -> String {
    format!("BT /F 10 Tf {} {} Td ({text}) Tj ET\n", x.into(), y.into())
}

pub fn rule(from: (i32, i32), to: (i32, i32)) -> String {
    format!("{} {} m {} {} l S\n", from.0, from.1, to.0, to.1)
}

pub fn picture(x: i32, y: i32, width: i32, height: i32) -> String {
    format!("q {width} 0 0 {height} {x} {y} cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n")
}

pub fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>\nstream\n{data}\nendstream", data.len())
}

/// The page is 600 by 800 points. The strings are entries for the dictionaries of those names.
#[derive(Default)]
pub struct File<'a> {
    pub content: &'a str,
    pub page: &'a str,
    pub catalog: &'a str,
    pub fonts: &'a str,
    pub resources: &'a str,
    /// They are numbered from 5.
    pub objects: &'a [&'a str],
}

impl File<'_> {
    pub fn read(&self) -> Answer {
        let Self { content, page, catalog, fonts, resources, .. } = self;
        let resources = format!("/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>{fonts}>>{resources}");
        let first = [
            format!("<</Type/Catalog/Pages 2 0 R{catalog}>>"),
            "<</Type/Pages/Count 1/Kids[3 0 R]>>".to_owned(),
            format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<<{resources}>>{page}>>"),
            stream("", content),
        ];
        let (mut body, mut table) = ("%PDF-1.7\n".to_owned(), String::new());
        for (index, object) in first.iter().map(String::as_str).chain(self.objects.iter().copied()).enumerate() {
            table += &format!("{:010} 00000 n \n", body.len());
            body += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
        }
        let (size, start) = (self.objects.len() + 5, body.len());
        let end = format!("trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n");
        read("a.pdf", format!("{body}xref\n0 {size}\n0000000000 65535 f \n{table}{end}").as_bytes())
    }

    /// The lines of the page that are not empty.
    pub fn lines(&self) -> Vec<String> {
        self.read().ok().lines().skip(1).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }
}

pub fn lines(content: &str) -> Vec<String> {
    File { content, ..File::default() }.lines()
}
