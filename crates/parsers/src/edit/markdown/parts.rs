//! The parts of a new Word document besides its body: styles, numbering, and the lists that tie them together.

use std::fmt::Write;

use crate::edit::escaped;
use crate::edit::rewrite::Rewrite;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const WORD: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const TYPES: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml";
const MONOSPACE: &str = r#"<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/><w:sz w:val="20"/>"#;
/// A4, with margins of an inch. Lengths are in twentieths of a point.
const PAGE: &str = r#"<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>"#;
pub(in crate::edit) const TEXT_WIDTH: usize = 11906 - 2 * 1440;
pub(super) const INDENT: usize = 720;
/// Word's lists have no more.
pub(super) const LEVELS: usize = 9;

/// One list, which counts on its own.
pub(super) struct List {
    /// `None` for bullets.
    pub first: Option<u64>,
    pub level: usize,
}

/// A list's id is its index plus 1, and an address's is `link` and its index.
pub(super) fn package(body: &str, lists: &[List], addresses: &[String]) -> Rewrite<'static> {
    let parts = [
        ("document", "document", format!("<w:body>{body}{PAGE}</w:body>")),
        ("styles", "styles", styles()),
        ("numbering", "numbering", numbering(lists)),
        // Without this, Word opens the file in compatibility mode.
        ("settings", "settings", r#"<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"#.to_owned()),
    ];
    let mut types = String::from(
        r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>"#,
    );
    let mut links = String::new();
    for (name, ..) in &parts {
        let main = if *name == "document" { ".main" } else { "" };
        let _ = write!(types, r#"<Override PartName="/word/{name}.xml" ContentType="{TYPES}.{name}{main}+xml"/>"#);
        if main.is_empty() {
            let _ = write!(links, r#"<Relationship Id="{name}" Type="{LINKS}/{name}" Target="{name}.xml"/>"#);
        }
    }
    for (index, address) in addresses.iter().enumerate() {
        let target = escaped(&address.replace(' ', "%20"));
        let _ = write!(
            links,
            r#"<Relationship Id="link{index}" Type="{LINKS}/hyperlink" Target="{target}" TargetMode="External"/>"#
        );
    }
    let list_of =
        |links: &str| format!(r#"{DECLARATION}<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>"#);
    let mut package = Rewrite::empty();
    package
        .put("[Content_Types].xml", format!(r#"{DECLARATION}<Types xmlns="{PACKAGE}/content-types">{types}</Types>"#));
    package.put(
        "_rels/.rels",
        list_of(&format!(r#"<Relationship Id="main" Type="{LINKS}/officeDocument" Target="word/document.xml"/>"#)),
    );
    package.put("word/_rels/document.xml.rels", list_of(&links));
    for (name, root, content) in parts {
        let markup = format!(r#"{DECLARATION}<w:{root} xmlns:w="{WORD}" xmlns:r="{LINKS}">{content}</w:{root}>"#);
        package.put(&format!("word/{name}.xml"), markup);
    }
    package
}

fn styles() -> String {
    let mut styles = String::from(concat!(
        r#"<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/><w:sz w:val="22"/></w:rPr></w:rPrDefault>"#,
        r#"<w:pPrDefault><w:pPr><w:spacing w:after="160" w:line="259" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>"#,
        r#"<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>"#,
    ));
    let mut paragraph = |id: &str, name: &str, settings: &str, look: &str| {
        let _ = write!(
            styles,
            r#"<w:style w:type="paragraph" w:styleId="{id}"><w:name w:val="{name}"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>{settings}</w:pPr><w:rPr>{look}</w:rPr></w:style>"#
        );
    };
    for (outline, size) in [36, 30, 26, 24, 22, 22].into_iter().enumerate() {
        paragraph(
            &format!("Heading{}", outline + 1),
            &format!("heading {}", outline + 1),
            &format!(r#"<w:keepNext/><w:spacing w:before="280" w:after="120"/><w:outlineLvl w:val="{outline}"/>"#),
            &format!(r#"<w:b/><w:sz w:val="{size}"/>"#),
        );
    }
    paragraph("ListParagraph", "List Paragraph", "<w:contextualSpacing/>", "");
    paragraph("Quote", "Quote", &format!(r#"<w:ind w:left="{INDENT}"/>"#), r#"<w:i/><w:color w:val="404040"/>"#);
    paragraph("Code", "Code", r#"<w:shd w:val="clear" w:color="auto" w:fill="F2F2F2"/>"#, MONOSPACE);
    paragraph("TableText", "Table Text", r#"<w:spacing w:before="40" w:after="40"/>"#, "");
    let sides = ["top", "left", "bottom", "right", "insideH", "insideV"];
    let borders =
        sides.map(|side| format!(r#"<w:{side} w:val="single" w:sz="4" w:space="0" w:color="auto"/>"#)).concat();
    let _ = write!(
        styles,
        concat!(
            r#"<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="0563C1"/><w:u w:val="single"/></w:rPr></w:style>"#,
            r#"<w:style w:type="character" w:styleId="InlineCode"><w:name w:val="Inline Code"/><w:rPr>{}</w:rPr></w:style>"#,
            r#"<w:style w:type="table" w:styleId="TableGrid"><w:name w:val="Table Grid"/><w:tblPr><w:tblBorders>{}</w:tblBorders>"#,
            r#"<w:tblCellMar><w:left w:w="108" w:type="dxa"/><w:right w:w="108" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style>"#,
        ),
        MONOSPACE, borders
    );
    styles
}

fn numbering(lists: &[List]) -> String {
    let mut markup = String::new();
    for (kind, format) in ["bullet", "decimal"].into_iter().enumerate() {
        let _ =
            write!(markup, r#"<w:abstractNum w:abstractNumId="{kind}"><w:multiLevelType w:val="hybridMultilevel"/>"#);
        for level in 0..LEVELS {
            let marker =
                if kind == 0 { ["•", "◦", "▪"][level % 3].to_owned() } else { format!("%{}.", level + 1) };
            let _ = write!(
                markup,
                r#"<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{marker}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{}" w:hanging="360"/></w:pPr></w:lvl>"#,
                INDENT * (level + 1)
            );
        }
        markup += "</w:abstractNum>";
    }
    for (id, List { first, level }) in (1..).zip(lists) {
        let start = first.map(|first| {
            format!(r#"<w:lvlOverride w:ilvl="{level}"><w:startOverride w:val="{first}"/></w:lvlOverride>"#)
        });
        let (kind, start) = (usize::from(start.is_some()), start.unwrap_or_default());
        let _ = write!(markup, r#"<w:num w:numId="{id}"><w:abstractNumId w:val="{kind}"/>{start}</w:num>"#);
    }
    markup
}
