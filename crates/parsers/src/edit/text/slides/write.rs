//! The parts of new slides and notes. They hold only placeholders, so that they look as their layout says.

use batas_documents::Problem;
use roxmltree::Node;

use super::{Deck, Slide, order};
use crate::edit::parts::{DECLARATION, Parts, reachable};
use crate::edit::text::Draft;
use crate::edit::{Outcome, escaped, refuse, tags};
use crate::office::drawing::canvas::Canvas;
use crate::office::package::{Package, key};
use crate::office::xml::{self, attribute, children, descendants, find};

const COLOURS: &str = r#"<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>"#;
const USUAL_SIZE: (f64, f64) = (9_144_000.0, 6_858_000.0);
const NOTES_PLACEHOLDER: &str = r#" type="body" idx="1""#;

struct Writer<'a> {
    parts: Parts<'a>,
    main: &'a str,
    namespaces: String,
    notes_master: Option<String>,
}

/// The attributes that name its placeholders.
struct Layout {
    part: String,
    title: Option<String>,
    body: Option<String>,
    /// Less is better for a title with text under it.
    misfit: usize,
}

impl Deck<'_> {
    pub(in crate::edit::text) fn write(&self, draft: &Draft) -> Outcome<Vec<u8>> {
        let parts = Parts::open(&draft.bytes)?;
        let (main, links) = (parts.package.source(&draft.main)?, parts.namespace("officeDocument", "relationships"));
        let [a, p] = ["drawingml", "presentationml"].map(|family| parts.namespace(family, "main"));
        let ids = parts.package.parsed(&draft.main, |root| {
            let entries = find(root, &["sldIdLst"]).into_iter().flat_map(|list| children(list, "sldId"));
            Ok(entries.filter_map(xml::link_id).map(str::to_owned).collect::<Vec<_>>())
        })?;
        let ids = ids.unwrap_or_default();
        let olds = ids.iter().map(|id| main.target(id).ok_or(Problem::Damaged)).collect::<Result<Vec<_>, _>>()?;
        let notes_master = main.targets("notesMaster").next().map(str::to_owned);
        let mut writer =
            Writer { parts, main: &draft.main, namespaces: format!(r#"xmlns:a="{a}" xmlns:p="{p}""#), notes_master };

        let (mut entries, mut neighbour) = (Vec::new(), olds.first().copied());
        for slide in &self.slides {
            let part = match slide.old {
                Some(old) => (*neighbour.insert(olds.get(old).ok_or(Problem::Damaged)?)).to_owned(),
                None => writer.slide(slide, neighbour)?,
            };
            entries.push(match slide.old {
                Some(old) => Ok(old),
                None => Err(writer.parts.link(writer.main, "slide", &part)?),
            });
            if !slide.notes.is_empty() {
                writer.notes(&part, &slide.notes)?;
            }
        }
        if !entries.iter().cloned().eq((0..olds.len()).map(Ok)) {
            writer.parts.change(writer.main, |root| order::changes(root, &entries, &links))?;
        }
        let gone: Vec<_> = (0..olds.len()).filter(|index| !entries.contains(&Ok(*index))).collect();
        gone.iter().try_for_each(|index| writer.parts.unlink(writer.main, &ids[*index]))?;
        let new = writer.parts.finish()?;
        let kept = reachable(&Package::open(&new)?)?;
        match gone.into_iter().find(|index| kept.contains(&key(olds[*index]))) {
            Some(index) => {
                refuse(format!("Another slide links to slide {}. Remove that link in PowerPoint first.", index + 1))
            }
            None => Ok(new),
        }
    }
}

impl Writer<'_> {
    fn slide(&mut self, slide: &Slide, neighbour: Option<&str>) -> Outcome<String> {
        let title = slide.lines.first().and_then(|line| line.strip_prefix("# "));
        let lines = &slide.lines[usize::from(title.is_some())..];
        let Layout { part: layout, title: title_holder, body: body_holder, .. } =
            self.layout(neighbour, !lines.is_empty())?;
        // Where the layout has no placeholder, the shape needs a place of its own.
        let size = self.parts.package.parsed(self.main, |root| Ok(Canvas::of(root).size))?.flatten();
        let (width, height) = size.unwrap_or(USUAL_SIZE);
        let own_place = |holder: &Option<String>, top: f64, share: f64| match holder {
            Some(_) => String::new(),
            None => place(0.05 * width, top * height, 0.9 * width, share * height),
        };
        let mut shapes = String::new();
        if let Some(title) = title {
            let holder = title_holder.as_deref().unwrap_or(r#" type="title""#);
            shapes += &shape(2, holder, &own_place(&title_holder, 0.05, 0.17), &paragraph("", title));
        }
        if !lines.is_empty() {
            let holder = body_holder.as_deref().unwrap_or(r#" type="body" idx="4294967295""#);
            let items: String = lines.iter().map(|line| item(line, !holder.contains("type="))).collect();
            shapes += &shape(3, holder, &own_place(&body_holder, 0.25, 0.65), &items);
        }
        let markup = self.root("sld", if slide.is_hidden { r#" show="0""# } else { "" }, &shapes, "");
        let part = self.parts.add("ppt/slides/slide", "presentationml.slide", markup)?;
        self.parts.link(&part, "slideLayout", &layout)?;
        Ok(part)
    }

    /// The plainest of the layouts that go with the slide before.
    fn layout(&self, neighbour: Option<&str>, needs_body: bool) -> Outcome<Layout> {
        let package = &self.parts.package;
        let first = |from: &str, kind| Some(package.source(from).ok()?.targets(kind).next()?.to_owned());
        let used = neighbour.and_then(|slide| first(slide, "slideLayout"));
        let master =
            used.as_deref().and_then(|layout| first(layout, "slideMaster")).or_else(|| first(self.main, "slideMaster"));
        let master = package.source(&master.unwrap_or_default())?;
        let mut layouts = Vec::new();
        for part in used.as_deref().into_iter().chain(master.targets("slideLayout")) {
            layouts.extend(package.parsed(part, |root| Ok(Layout::of(part, root, needs_body)))?);
        }
        let lacks =
            |layout: &Layout| usize::from(layout.title.is_none()) + usize::from(layout.body.is_none() && needs_body);
        let best = layouts.into_iter().min_by_key(|layout| (lacks(layout), layout.misfit));
        best.map_or_else(|| refuse("It has no layout for a new slide. Add the slide in PowerPoint."), Ok)
    }

    fn notes(&mut self, slide: &str, lines: &[&str]) -> Outcome<()> {
        let paragraphs: String = lines.iter().map(|line| paragraph("", line)).collect();
        if let Some(part) = self.parts.package.source(slide)?.targets("notesSlide").next() {
            let declared =
                |markup: &str, tag: &str| markup.replace(&format!("<{tag}>"), &format!("<{tag} {}>", self.namespaces));
            let (paragraphs, shape) =
                (declared(&paragraphs, "a:p"), declared(&shape(99, NOTES_PLACEHOLDER, "", &paragraphs), "p:sp"));
            return self.parts.change(part, |root| {
                let is_body = |shape: &Node| {
                    find(*shape, &["nvSpPr", "nvPr", "ph"]).and_then(|it| attribute(it, "type")) == Some("body")
                };
                Ok(vec![match descendants(root, "sp").filter(is_body).find_map(|shape| find(shape, &["txBody"])) {
                    Some(body) => {
                        (body.range(), tags::around(body, &(tags::children_without(body, &["p"]) + &paragraphs)))
                    }
                    None => {
                        let last = find(root, &["cSld", "spTree", "grpSpPr"]).ok_or(Problem::Damaged)?.range().end;
                        (last..last, shape)
                    }
                }])
            });
        }
        let master = self.notes_master()?;
        let shapes = shape(2, r#" type="sldImg""#, "", "") + &shape(3, NOTES_PLACEHOLDER, "", &paragraphs);
        let part = self.parts.add(
            "ppt/notesSlides/notesSlide",
            "presentationml.notesSlide",
            self.root("notes", "", &shapes, ""),
        )?;
        self.parts.link(&part, "notesMaster", &master)?;
        self.parts.link(&part, "slide", slide)?;
        self.parts.link(slide, "notesSlide", &part).map(drop)
    }

    /// A presentation gets one with its first notes.
    fn notes_master(&mut self) -> Outcome<String> {
        if let Some(master) = &self.notes_master {
            return Ok(master.clone());
        }
        let place = |top, height| place(685_800.0, top, 5_486_400.0, height);
        let shapes = shape(2, r#" type="sldImg" idx="2""#, &place(1_143_000.0, 3_086_100.0), "")
            + &shape(3, NOTES_PLACEHOLDER, &place(4_400_550.0, 3_600_450.0), "<a:p/>");
        let markup = self.root("notesMaster", "", &shapes, COLOURS);
        let master = self.parts.add("ppt/notesMasters/notesMaster", "presentationml.notesMaster", markup)?;
        // Each master has a theme of its own.
        if let Some(theme) = self.parts.package.source(self.main)?.targets("theme").next() {
            let (markup, pictures) = (self.parts.markup(theme)?, self.parts.package.source(theme)?);
            let copy = self.parts.add("ppt/theme/theme", "theme", markup)?;
            self.parts.link(&master, "theme", &copy)?;
            if pictures.all_targets().next().is_some() {
                self.parts.copy_links(theme, &copy)?;
            }
        }
        let (link, links) = (
            self.parts.link(self.main, "notesMaster", &master)?,
            self.parts.namespace("officeDocument", "relationships"),
        );
        self.parts.change(self.main, |root| {
            let (p, at) = (
                tags::prefix(root),
                find(root, &["sldMasterIdLst"]).map_or(tags::inside(root).start, |it| it.range().end),
            );
            Ok(vec![(
                at..at,
                format!(
                    r#"<{p}notesMasterIdLst><{p}notesMasterId xmlns:r="{links}" r:id="{link}"/></{p}notesMasterIdLst>"#
                ),
            )])
        })?;
        Ok(self.notes_master.insert(master).clone())
    }

    fn root(&self, name: &str, attributes: &str, shapes: &str, after: &str) -> String {
        let group = r#"<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>"#;
        format!(
            "{DECLARATION}<p:{name} {}{attributes}><p:cSld><p:spTree>{group}{shapes}</p:spTree></p:cSld>{after}</p:{name}>",
            self.namespaces
        )
    }
}

impl Layout {
    fn of(part: &str, root: Node, needs_body: bool) -> Self {
        let kind = |holder: &Node| attribute(*holder, "type").unwrap_or("obj").to_owned();
        let holders: Vec<_> =
            descendants(root, "ph").filter(|it| !matches!(&*kind(it), "dt" | "ftr" | "sldNum")).collect();
        let named = |wanted: &str| {
            let holder = holders.iter().find(|it| kind(it) == wanted && attribute(**it, "orient").is_none())?;
            let index =
                attribute(*holder, "idx").map(|index| format!(r#" idx="{}""#, escaped(index))).unwrap_or_default();
            Some(if wanted == "obj" { index } else { format!(r#" type="{wanted}"{index}"#) })
        };
        let is_plain = named("obj").is_some() || !needs_body;
        let misfit = 2 * holders.len() + usize::from(!is_plain);
        Self { part: part.to_owned(), title: named("title"), body: named("obj").or_else(|| named("body")), misfit }
    }
}

fn shape(id: usize, placeholder: &str, place: &str, paragraphs: &str) -> String {
    let text = if paragraphs.is_empty() {
        String::new()
    } else {
        format!("<p:txBody><a:bodyPr/><a:lstStyle/>{paragraphs}</p:txBody>")
    };
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="{id}" name="Placeholder {id}"/><p:cNvSpPr><a:spLocks noGrp="1"/></p:cNvSpPr><p:nvPr><p:ph{placeholder}/></p:nvPr></p:nvSpPr><p:spPr>{place}</p:spPr>{text}</p:sp>"#
    )
}

fn place(left: f64, top: f64, width: f64, height: f64) -> String {
    format!(
        r#"<a:xfrm><a:off x="{left:.0}" y="{top:.0}"/><a:ext cx="{width:.0}" cy="{height:.0}"/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>"#
    )
}

fn paragraph(settings: &str, words: &str) -> String {
    format!("<a:p>{settings}<a:r><a:t>{}</a:t></a:r></a:p>", escaped(words))
}

fn item(line: &str, inherits_bullets: bool) -> String {
    let level = ((line.len() - line.trim_start().len()) / 2).min(8);
    let numbered =
        line.trim_start().split_once(". ").filter(|(number, _)| number.len() <= 2 && number.parse::<u8>().is_ok());
    let (bullet, words) = match (line.trim_start().strip_prefix("- "), numbered) {
        (Some(words), _) => (if inherits_bullets { "" } else { r#"<a:buChar char="•"/>"# }, words),
        (_, Some((_, words))) => (r#"<a:buAutoNum type="arabicPeriod"/>"#, words),
        _ => return paragraph(r#"<a:pPr marL="0" indent="0"><a:buNone/></a:pPr>"#, line),
    };
    paragraph(&format!(r#"<a:pPr lvl="{level}">{bullet}</a:pPr>"#), words)
}
