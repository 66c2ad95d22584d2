//! The boxes of comments. They are drawn in VML, which Excel does not always write as well-formed XML.

use super::Reshaping;
use crate::edit::Outcome;
use crate::office::sheets::xlsx::tags::{Tag, characters, spliced, tags};

pub(super) fn adjusted(markup: &str, reshaping: Reshaping) -> Outcome<String> {
    let (all, mut splices): (Vec<Tag>, _) = (tags(markup).collect(), Vec::new());
    let content = |index: usize| all[index].end()..all.get(index + 1).map_or(markup.len(), |next| next.start);
    for (index, _) in all.iter().enumerate().filter(|(_, tag)| !tag.is_end() && tag.name().starts_with("Fmla")) {
        let formula = characters(&markup[content(index)]);
        if reshaping.reworded(&formula) != formula {
            return reshaping.cannot_adjust(&format!("a form control that is linked to {}", formula.trim()));
        }
    }
    let Some(shift) = reshaping.shift() else { return Ok(markup.to_owned()) };
    let (own_line, mut start) = (if shift.is_of_rows { "Row" } else { "Column" }, 0);
    for (end, tag) in all.iter().enumerate().filter(|(_, tag)| tag.name() == "shape") {
        if !tag.is_end() {
            start = end;
            continue;
        }
        let find = |name| (start..end).find(|index| !all[*index].is_end() && all[*index].name() == name).map(content);
        let Some((place, old)) =
            find(own_line).and_then(|it| Some((it.clone(), markup[it].trim().parse::<usize>().ok()?)))
        else {
            continue;
        };
        let Some(new) = shift.line(old) else {
            splices.push((all[start].start..tag.end(), String::new()));
            continue;
        };
        splices.push((place, new.to_string()));
        // Two corners, each a column, an offset, a row and an offset.
        if let Some(place) = find("Anchor").filter(|_| new != old) {
            let number = |(index, text): (usize, &str)| match text.trim().parse::<usize>() {
                Ok(line) if index % 4 == 2 * usize::from(shift.is_of_rows) => {
                    line.saturating_add(new).saturating_sub(old).to_string()
                }
                _ => text.trim().to_owned(),
            };
            let numbers: Vec<_> = markup[place.clone()].split(',').enumerate().map(number).collect();
            splices.push((place, numbers.join(", ")));
        }
        start = end;
    }
    Ok(spliced(markup, splices))
}
