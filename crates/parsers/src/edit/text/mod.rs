//! Changes to the text of a Word document or a presentation.
//!
//! The caller has seen only the text, so an edit comes as replacements in that. Four steps lead back to the file:
//!
//! 1. `map` reads the document, and has the renderer's map of where each byte of the text is stored.
//! 2. `plan` pairs old lines with new ones, `words` finds the words that differ, and `rows` does so cell by cell. They
//!    note what has to go from each element and what has to come, or refuse.
//! 3. `markup` writes the parts again. An element in which nothing changes is copied byte for byte.
//! 4. The result is read back, and must store exactly the characters that the plan expects.

mod changes;
mod lines;
mod map;
mod markup;
mod pairing;
mod plan;
mod rows;
mod words;

use std::collections::{BTreeMap, HashMap};

use batas_documents::{Edited, Problem, TextEdit};

use super::rewrite::Rewrite;
use super::{Outcome, exact_part, open, refuse};
use crate::Result;
use crate::office::package::{Package, Source};
use crate::office::xml::{self, attribute, children, find, is_true, setting, switch};
use map::Map;
use markup::Revisions;
use plan::Planner;

pub(super) fn edit(bytes: &[u8], edit: &TextEdit) -> Outcome<Edited> {
    let package = open(bytes)?;
    let root = package.source("")?;
    let main = package.source(root.targets("officeDocument").next().ok_or(Problem::Damaged)?)?;
    let is_word = !main.name.to_ascii_lowercase().starts_with("ppt/");
    let remarks = check_allowed(&package, &main, is_word, edit.tracked_at.is_some())?;

    let map = Map::read(bytes)?;
    let before = map.text[..map.shown_bytes].to_owned();
    let mut parts = BTreeMap::new();
    for part in map.parts() {
        let name = package.name_of(part).ok_or(Problem::Damaged)?;
        parts.insert(part, (exact_part(&package, &name)?, name));
    }
    let trees =
        parts.iter().map(|(part, (source, _))| Ok((*part, xml::parse(source)?))).collect::<Result<BTreeMap<_, _>>>()?;
    let mut planner = Planner {
        map: &map,
        trees: &trees,
        changes: BTreeMap::new(),
        is_word,
        is_tracked: edit.tracked_at.is_some(),
        heading_styles: heading_styles(&main)?,
        is_in_cell: false,
        letters: map.letters(),
        remarks,
    };
    planner.plan(&[edit.replacements.clone(), map.repeated(&edit.replacements)].concat())?;
    let Planner { changes, letters, mut remarks, .. } = planner;

    let (mut rewrite, mut is_changed) = (Rewrite::of(bytes), false);
    let mut revisions = Revisions::new(trees.values(), edit.tracked_at.as_deref());
    for (part, changes) in changes.iter().filter(|(_, changes)| changes.nodes().next().is_some()) {
        let markup = markup::write(&trees[part], changes, is_word, &mut revisions)?;
        let (source, name) = &parts[part];
        is_changed |= markup != *source;
        rewrite.put(name, markup);
    }
    if !is_changed {
        remarks.push("Empty lines, spaces at the ends of lines, and the numbers of a list are not stored text.".into());
        return Ok(Edited { bytes: None, after: before.clone(), before, remarks });
    }
    let new = rewrite.finish()?;
    let Some(mut after) = Map::read(&new).ok().filter(|after| after.letters() == letters) else {
        return refuse(
            "The result did not read back as it should, perhaps since the text is in a symbol font or a field.",
        );
    };
    after.text.truncate(after.shown_bytes);
    remarks.dedup();
    Ok(Edited { bytes: Some(new), before, after: after.text, remarks })
}

/// Refuses what the document's own settings forbid, and gives any remarks on them.
fn check_allowed(package: &Package, main: &Source, is_word: bool, is_tracked: bool) -> Outcome<Vec<String>> {
    const PASSWORD: &str = "It needs a password to be changed. Lift that in Office, or edit a copy that has none.";
    if !is_word {
        let has_password = package.parsed(&main.name, |root| Ok(find(root, &["modifyVerifier"]).is_some()))?;
        return match (has_password, is_tracked) {
            (Some(true), _) => refuse(PASSWORD),
            (_, true) => refuse("Only Word documents have tracked changes. Leave `tracked` out."),
            _ => Ok(Vec::new()),
        };
    }
    let check = |settings: roxmltree::Node| {
        let has_hash = |node: roxmltree::Node| node.attributes().any(|it| it.name().starts_with("hash"));
        let protection = find(settings, &["documentProtection"]).filter(|it| is_true(attribute(*it, "enforcement")));
        match protection.and_then(|protection| attribute(protection, "edit")) {
            _ if find(settings, &["writeProtection"]).is_some_and(has_hash) => refuse(PASSWORD),
            Some("trackedChanges") if !is_tracked => refuse("It allows only tracked changes. Pass tracked: true."),
            Some("readOnly" | "comments" | "forms") => {
                refuse("It is protected against editing. Lift that in Word, under Review, Restrict Editing.")
            }
            _ if !is_tracked && switch(settings, &["trackRevisions"]) == Some(true) => {
                Ok(vec!["Track Changes is on in this document, but only tracked: true makes tracked changes.".into()])
            }
            _ => Ok(Vec::new()),
        }
    };
    main.linked("settings", |settings| Ok(check(settings)))?.unwrap_or(Ok(Vec::new()))
}

fn heading_styles(main: &Source) -> Result<HashMap<usize, String>> {
    let heading = |style: roxmltree::Node| {
        let level = setting(style, &["name"])?.to_ascii_lowercase().strip_prefix("heading ")?.parse().ok()?;
        Some((level, attribute(style, "styleId")?.to_owned()))
    };
    Ok(main.linked("styles", |root| Ok(children(root, "style").filter_map(heading).collect()))?.unwrap_or_default())
}
