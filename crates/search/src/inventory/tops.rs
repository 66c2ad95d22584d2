//! The folders that one `find_files` call looks in. Where there are several, a key starts with its folder's number.

use batas_boundary::Dir;

use super::FindFilesArgs;
use crate::{Context, Error, Result, key::Key};

const MAX_FOLDERS: usize = 100;

/// At least one. A folder inside another is left out, or each of its files would be a duplicate of itself.
pub(super) fn open(cx: &Context, args: &FindFilesArgs) -> Result<Vec<Dir>> {
    if args.paths.len() > MAX_FOLDERS {
        return Err(Error::refused("`paths` takes at most 100 folders."));
    }
    let first = (args.paths.is_empty() || !args.path.is_empty()).then_some(args.path);
    let (place, mut tops) = (|top: &Dir| top.location_of("".as_ref()).path(), Vec::new());
    for path in first.iter().chain(&args.paths) {
        let top = cx.policy.open_dir(path)?;
        if !tops.iter().any(|other| place(&top).starts_with(place(other))) {
            tops.retain(|other| !place(other).starts_with(place(&top)));
            tops.push(top);
        }
    }
    Ok(tops)
}

pub(super) fn key_in(tops: &[Dir], index: usize, key: Key) -> Key {
    if tops.len() == 1 { key } else { Key([&[index as u8 + 1, 0], &*key.0].concat()) }
}

/// The reverse of [`key_in`].
pub(super) fn split<'a>(tops: &'a [Dir], key: &Key) -> (&'a Dir, Key) {
    match &*key.0 {
        [number, 0, rest @ ..] if tops.len() > 1 => (&tops[usize::from(*number) - 1], Key(rest.to_vec())),
        _ => (&tops[0], key.clone()),
    }
}
