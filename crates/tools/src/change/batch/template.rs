//! A destination with placeholders, such as `Sorted/{taken:%Y/%m}/{name}`.
//!
//! The folders before the first placeholder are resolved once, as any path is. What is filled in only ever leads down
//! from there.

use std::{
    ffi::{OsStr, OsString},
    path::{Component, Path, PathBuf, is_separator},
};

use jiff::{ZonedDateTime, fmt::strtime};

use crate::{Error, Result, clip};

const DEFAULT_FORMAT: &str = "%Y-%m-%d";
const MAX_DIGITS: usize = 20;
const MAX_BYTES: usize = 4096;

pub struct Template<'a> {
    pub folder: &'a str,
    pieces: Vec<Piece<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    Name,
    Stem,
    Extension,
    Folder,
    Number { digits: usize },
    Modified(&'a str),
    Taken(&'a str),
}

/// What is known of one file.
pub struct Values<'a> {
    /// From the folder that was searched.
    pub path: &'a Path,
    pub number: usize,
    pub modified: &'a ZonedDateTime,
    pub taken: Option<&'a ZonedDateTime>,
}

impl<'a> Template<'a> {
    pub fn parse(destination: &'a str) -> Result<Self> {
        if destination.len() > MAX_BYTES {
            return Err(Error::refused("With `pattern`, `destination` takes at most 4096 bytes."));
        }
        let fixed = &destination[..destination.find(['{', '}']).unwrap_or(destination.len())];
        let (folder, mut rest) = destination.split_at(fixed.rfind(is_separator).map_or(0, |slash| slash + 1));
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let (piece, length) = match rest.find(['{', '}']) {
                Some(0) if rest.starts_with("{{") || rest.starts_with("}}") => (Piece::Text(&rest[..1]), 2),
                Some(0) => {
                    let length = rest.find('}').map_or(rest.len(), |end| end + 1);
                    (Piece::of(&rest[..length])?, length)
                }
                end => (Piece::Text(&rest[..end.unwrap_or(rest.len())]), end.unwrap_or(rest.len())),
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        if destination.ends_with(is_separator) {
            pieces.push(Piece::Name);
        }
        if !Self::ends_in_file_name(&pieces) {
            return Err(Error::refused(
                "`destination` gives the files no name. To put them into that folder, end it with / or /{name}.",
            ));
        }
        Ok(Self { folder: if folder.is_empty() { "." } else { folder }, pieces })
    }

    /// `Sorted/{taken:%Y}` is meant as a folder, and would turn a photo into a file called `2024`.
    fn ends_in_file_name(pieces: &[Piece]) -> bool {
        for piece in pieces.iter().rev() {
            match piece {
                Piece::Text(text) if text.rsplit(is_separator).next().is_some_and(|end| end.contains('.')) => {
                    return true;
                }
                Piece::Text(text) if text.contains(is_separator) => return false,
                Piece::Name | Piece::Stem | Piece::Extension | Piece::Number { .. } => return true,
                _ => {}
            }
        }
        false
    }

    pub fn needs_taken(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Taken(_)))
    }

    /// The path below [`Self::folder`].
    pub fn filled(&self, values: &Values) -> Result<PathBuf> {
        let (path, mut filled) = (values.path, OsString::new());
        for (index, piece) in self.pieces.iter().enumerate() {
            let lacks_extension = self.pieces.get(index + 1) == Some(&Piece::Extension) && path.extension().is_none();
            match *piece {
                Piece::Text(text) => filled.push(text.strip_suffix('.').filter(|_| lacks_extension).unwrap_or(text)),
                Piece::Name => filled.push(path.file_name().unwrap_or_default()),
                Piece::Stem => filled.push(path.file_stem().unwrap_or_default()),
                Piece::Extension => filled.push(path.extension().unwrap_or_default()),
                Piece::Folder => filled.push(path.parent().map_or(OsStr::new(""), Path::as_os_str)),
                Piece::Number { digits } => filled.push(format!("{:0digits$}", values.number)),
                Piece::Modified(format) => filled.push(formatted(format, values.modified)?),
                Piece::Taken(format) => filled.push(formatted(format, values.taken.unwrap_or(values.modified))?),
            }
        }
        // An empty `{dir}` leaves a slash at the start, or two together.
        let names = Path::new(&filled).components().filter(|it| !matches!(it, Component::RootDir | Component::CurDir));
        let below: PathBuf = names.collect();
        if below.file_name().is_none() || !below.components().all(|name| matches!(name, Component::Normal(_))) {
            return Err(Error::refused("After a placeholder, `destination` can only name what is further down."));
        }
        Ok(below)
    }
}

impl<'a> Piece<'a> {
    fn of(placeholder: &'a str) -> Result<Self> {
        let inside = placeholder.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        let (name, format) = inside.split_once(':').map_or((inside, None), |(name, format)| (name, Some(format)));
        let digits = format.map_or(Some(1), |format| format.trim_end_matches('d').parse().ok());
        let piece = match (name, format, digits) {
            ("name", None, _) => Self::Name,
            ("stem", None, _) => Self::Stem,
            ("ext", None, _) => Self::Extension,
            ("dir", None, _) => Self::Folder,
            ("n", _, Some(digits @ ..=MAX_DIGITS)) => Self::Number { digits },
            ("modified", ..) => Self::Modified(format.unwrap_or(DEFAULT_FORMAT)),
            ("taken", ..) => Self::Taken(format.unwrap_or(DEFAULT_FORMAT)),
            _ => {
                return Err(Error::refused(format!(
                    "{} is no placeholder. There are {{name}}, {{stem}}, {{ext}}, {{dir}}, {{n}}, {{n:03}}, \
                     {{modified:%Y}} and {{taken:%Y/%m}}. For a brace itself, write two.",
                    clip(placeholder, 60)
                )));
            }
        };
        if let Self::Modified(format) | Self::Taken(format) = piece {
            formatted(format, &ZonedDateTime::default())?;
        }
        Ok(piece)
    }
}

/// `YYYY` would be valid, and would give every file the same folder.
fn formatted(format: &str, time: &ZonedDateTime) -> Result<String> {
    strtime::format(format, time).ok().filter(|_| format.contains('%')).ok_or_else(|| {
        Error::refused(format!("{:?} is no format for a time. Write one such as %Y/%m or %Y-%m-%d.", clip(format, 60)))
    })
}
