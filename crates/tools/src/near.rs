//! The paths that a caller may have meant by one that leads nowhere.
//!
//! Names come from the same listing that the caller could ask for, and each path is resolved as theirs would be. So
//! nothing is suggested that is denied, or that is a link to the outside.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use batas_boundary::{printable, printable_path};

use crate::Context;

const MAX_MISSING_NAMES: usize = 8;
const MAX_ENTRIES: usize = 20_000;
/// Counting the typos between two names takes time in the square of their length.
const MAX_COMPARED_BYTES: usize = 100;
const MAX_TRIED: usize = 16;
const MAX_SUGGESTED: usize = 3;

/// The likeliest paths that exist and differ from `shown` in its first missing name.
pub(crate) fn near_paths(cx: &Context, shown: &str) -> Vec<String> {
    let path = Path::new(shown);
    let deepest = path.ancestors().skip(1).take(MAX_MISSING_NAMES).find_map(|folder| {
        let dir = cx.policy.open_dir(folder.to_str().filter(|folder| !folder.is_empty()).unwrap_or(".")).ok()?;
        Some((folder, dir, path.strip_prefix(folder).ok()?))
    });
    let Some((folder, dir, missing)) = deepest.filter(|_| !cx.control.is_past_deadline()) else { return Vec::new() };
    let mut rest = missing.iter();
    let wanted = rest.next().unwrap_or_default().to_string_lossy().to_lowercase();
    let (mut near, mut entries) = (Vec::new(), 0);
    // A folder that cannot be listed has nothing to suggest.
    let _ = dir.list(|name, _| {
        near.extend(distance(&wanted, &printable(name).to_lowercase()).map(|distance| (distance, name.to_owned())));
        entries += 1;
        if entries < MAX_ENTRIES && cx.control.check().is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    near.sort();
    let existing = near.iter().take(MAX_TRIED).filter_map(|(distance, name)| {
        let mut path = folder.join(name);
        path.extend(rest.clone());
        let path = printable_path(&path);
        (path != shown && cx.policy.describe(&path).is_ok()).then_some((*distance, path))
    });
    let existing: Vec<_> = existing.take(MAX_SUGGESTED).collect();
    if existing.is_empty() {
        // The folder's own name, as if paths started above it.
        let above = cx.policy.in_full(dir.shown());
        let is_repeated = above.file_name().is_some_and(|name| printable(name).to_lowercase() == wanted);
        let meant = printable_path(&folder.iter().filter(|name| *name != ".").chain(rest).collect::<PathBuf>());
        return (is_repeated && cx.policy.describe(&meant).is_ok()).then_some(meant).into_iter().collect();
    }
    existing.iter().filter(|(distance, _)| *distance == existing[0].0).map(|(_, path)| path.clone()).collect()
}

/// How far one name is from another; `None` if it is too far for a typo.
fn distance(wanted: &str, name: &str) -> Option<usize> {
    if wanted == name {
        return Some(0);
    }
    let length = Path::new(wanted).file_stem()?.to_str()?.chars().count();
    let most = match length {
        ..3 => 0,
        3..6 => 1,
        _ => 2,
    };
    // A typo may also put a character of three bytes, such as a dash, in the place of one.
    let is_comparable = wanted.len() <= MAX_COMPARED_BYTES && wanted.len().abs_diff(name.len()) <= 3 * most;
    let typos = is_comparable.then(|| strsim::osa_distance(wanted, name)).filter(|typos| *typos <= most);
    let stem = Path::new(name).file_stem()?;
    let has_other_extension = stem == wanted || Some(stem) == Path::new(wanted).file_stem();
    typos.or(has_other_extension.then_some(2))
}

/// Adds to "no such file" what the caller may have meant. That lists a folder, so it is for errors that they will see.
pub fn with_suggestion(cx: &Context, mut error: crate::Error) -> crate::Error {
    use batas_boundary::Error::{NotFound, ParentMissing};
    if let crate::Error::Boundary(NotFound(shown) | ParentMissing(shown)) = &mut error {
        let near = near_paths(cx, shown);
        if !near.is_empty() {
            *shown += &format!(" (did you mean {}?)", near.join(" or "));
        }
    }
    error
}
