//! A list of changed files as a patch in Git's format.
//!
//! What Git could not apply, such as the text of a document, is written so that Git passes over it: with no `diff --git`
//! line, and with hunks that do not start in `@@ -`. The rest of the patch then still applies.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anstyle::{AnsiColor, Style};
use batas_boundary::{Kind, Location, printable_path};
use batas_documents::Parser;

use super::{ChangedFile, Diff, Side, Status};
use crate::{
    Control,
    diff::{CellDiff, Compared, Comparison, Line, TextKind},
    lines,
};

const CONTEXT_LINES: usize = 3;
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// Whom the output is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// A program, which needs the files' own bytes.
    Exact,
    /// A terminal, which must not obey those bytes.
    Plain,
    Colour,
}

impl Look {
    /// A style prints as nothing where there is no colour.
    pub fn style(self, style: Style) -> Style {
        if self == Self::Colour { style } else { Style::new() }
    }
}

/// What an agent wrote must not steer the terminal, or hide from the person who reviews it.
pub fn as_text(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for c in line.chars() {
        if misleads(c) && c != '\t' {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

fn misleads(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Diff {
    /// Paths are relative to their allowed directory. Gives the number of files that Git will pass over.
    pub fn write_patch(&self, out: &mut dyn Write, look: Look, documents: &Parser) -> io::Result<usize> {
        let (directories, control) = (self.directories(), Control::default());
        let mut printer = Printer { out, look, directory: PathBuf::new() };
        // Git goes through a patch in order, so a name must be freed before it is taken.
        let renamed = self.files.iter().filter(|file| file.status() == Status::Renamed);
        let freed: HashSet<_> = renamed.filter_map(|file| Some(file.from.as_ref()?.path())).collect();
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_cached_key(|file| file.from.is_none() && freed.contains(&file.path()));
        let mut passed_over = 0;
        for file in files {
            let directory = directories.iter().find(|directory| file.path().starts_with(directory));
            if let Some(directory) = directory.filter(|directory| **directory != printer.directory) {
                printer.directory.clone_from(directory);
                if directories.len() > 1 {
                    printer.heading(&format!("In {}:", printable_path(directory)))?;
                }
            }
            passed_over += usize::from(!printer.file(self, file, documents, &control)?);
        }
        Ok(passed_over)
    }
}

struct Printer<'a> {
    out: &'a mut dyn Write,
    look: Look,
    directory: PathBuf,
}

impl Printer<'_> {
    /// Says whether Git can apply what was written.
    fn file(&mut self, diff: &Diff, file: &ChangedFile, documents: &Parser, control: &Control) -> io::Result<bool> {
        // Git knows only whether a file can be run.
        let is_for_git = |[old, new]: [u32; 2]| (old ^ new) & 0o100 != 0;
        if let Some([old, new]) = file.modes().filter(|modes| !is_for_git(*modes)) {
            self.heading(&format!("Permissions of {} go from {old:o} to {new:o}", self.name("b/", file.to.as_ref())))?;
        }
        if file.keeps_its_content() {
            return if file.status() == Status::Renamed || file.modes().is_some_and(is_for_git) {
                self.for_git(file, b"", b"").map(|()| true)
            } else {
                Ok(false)
            };
        }
        let (old_name, new_name) = (self.name("a/", file.from.as_ref()), self.name("b/", file.to.as_ref()));
        let (old, new, kind) = match diff.compare(file, documents, control) {
            Ok(Compared::Lines { old, new, kind }) => (old, new, kind),
            Ok(Compared::Cells(cells)) => {
                self.heading(&format!("diff --workbook {old_name} {new_name}"))?;
                return self.cells(&cells).map(|()| false);
            }
            Err(why) => {
                let (kind, why) =
                    if why == "binary" { ("Binary files", String::new()) } else { ("Files", format!("{why}, ")) };
                let sizes = format!("{} and {} bytes", file.old.size(), file.new.size());
                return self
                    .heading(&format!("{kind} {old_name} and {new_name} differ ({why}{sizes})"))
                    .map(|()| false);
            }
        };
        let what = match kind {
            _ if file.old.is_only_the_end => "end",
            TextKind::Own => return self.for_git(file, &old, &new).map(|()| true),
            TextKind::Decoded => "UTF-16",
            TextKind::Document => "document",
        };
        self.heading(&format!("diff --{} {old_name} {new_name}", what.to_lowercase()))?;
        if old == new {
            self.line(
                Style::new(),
                "",
                b"The text is the same. Something else differs, such as formatting, a picture or the encoding.",
            )?;
        }
        self.hunks(&format!("{what} "), &old, &new)?;
        if what == "UTF-16" && self.look == Look::Exact {
            // A person can read only the decoded lines, and Git can apply only these.
            let bytes = |side: &Side| diff.bytes(file, side, control).map_err(io::Error::other);
            return self.for_git(file, &bytes(&file.old)?, &bytes(&file.new)?).map(|()| true);
        }
        Ok(what == "UTF-16")
    }

    fn for_git(&mut self, file: &ChangedFile, old: &[u8], new: &[u8]) -> io::Result<()> {
        let (from, to) = (file.from.as_ref(), file.to.as_ref());
        self.heading(&format!("diff --git {} {}", self.name("a/", from.or(to)), self.name("b/", to.or(from))))?;
        let mode = |side: &Side| match side.mode {
            _ if file.kind == Kind::Link => "120000",
            Some(mode) if mode & 0o100 != 0 => "100755",
            _ => "100644",
        };
        if file.modes().is_some() && mode(&file.old) != mode(&file.new) {
            self.heading(&format!("old mode {}", mode(&file.old)))?;
            self.heading(&format!("new mode {}", mode(&file.new)))?;
        }
        match file.status() {
            Status::Added => self.heading(&format!("new file mode {}", mode(&file.new)))?,
            Status::Deleted => {
                self.heading(&format!("deleted file mode {}", mode(&file.old)))?;
                // Without this, Git 2.47 reverses the deletion of a link or a program into an ordinary file.
                if self.look == Look::Exact && mode(&file.old) != "100644" {
                    self.heading(&format!("new mode {}", mode(&file.old)))?;
                }
            }
            Status::Renamed => {
                self.heading(&format!("rename from {}", self.name("", from)))?;
                self.heading(&format!("rename to {}", self.name("", to)))?;
            }
            Status::Modified => {}
        }
        if old != new {
            for (sign, name) in [("---", self.name("a/", from)), ("+++", self.name("b/", to))] {
                // The tab tells where a name with a space in it ends.
                self.heading(&format!("{sign} {name}{}", if name.contains(' ') { "\t" } else { "" }))?;
            }
        }
        self.hunks("", old, new)
    }

    fn hunks(&mut self, label: &str, old: &[u8], new: &[u8]) -> io::Result<()> {
        // Where every line ends in CR LF, a mark on each would tell the person nothing.
        let is_crlf = |line: &[u8]| line.ends_with(b"\r\n") || !line.ends_with(b"\n");
        let hides_cr = self.look != Look::Exact && lines::split(old).chain(lines::split(new)).all(is_crlf);
        let end: &[u8] = if hides_cr { b"\r\n" } else { b"\n" };
        for hunk in Comparison::whole(old, new).hunks(CONTEXT_LINES) {
            // Git leaves out a count of one.
            let [from, to] = hunk.numbers().map(|numbers| numbers.trim_end_matches(",1").to_owned());
            self.line(CYAN, "", format!("@@ {label}-{from} +{to} @@").as_bytes())?;
            for Line { sign, text, .. } in hunk.lines() {
                self.signed(sign, text.strip_suffix(end).unwrap_or(text))?;
                if !text.ends_with(b"\n") {
                    self.out.write_all(b"\\ No newline at end of file\n")?;
                }
            }
        }
        Ok(())
    }

    fn cells(&mut self, cells: &CellDiff) -> io::Result<()> {
        if cells.is_empty() {
            self.line(Style::new(), "", CellDiff::NOTHING.as_bytes())?;
        }
        cells.lines().try_for_each(|(sign, text)| self.signed(sign, text.as_bytes()))
    }

    fn signed(&mut self, sign: char, text: &[u8]) -> io::Result<()> {
        let style = match sign {
            '-' => RED,
            '+' => GREEN,
            '@' => CYAN,
            _ => Style::new(),
        };
        self.line(style, sign.encode_utf8(&mut [0; 4]), text)
    }

    fn heading(&mut self, text: &str) -> io::Result<()> {
        self.line(BOLD, "", text.as_bytes())
    }

    fn line(&mut self, style: Style, sign: &str, text: &[u8]) -> io::Result<()> {
        if self.look == Look::Exact {
            return [sign.as_bytes(), text, b"\n"].into_iter().try_for_each(|part| self.out.write_all(part));
        }
        let style = self.look.style(style);
        write!(self.out, "{style}{sign}")?;
        for chunk in text.utf8_chunks() {
            write!(self.out, "{}{}", as_text(chunk.valid()), chunk.invalid().escape_ascii())?;
        }
        writeln!(self.out, "{style:#}")
    }

    fn name(&self, prefix: &str, place: Option<&Location>) -> String {
        let Some(path) = place.map(Location::path) else { return "/dev/null".to_owned() };
        quoted(prefix, path.strip_prefix(&self.directory).unwrap_or(&path))
    }
}

/// In Git's quotes, with octal escapes, if it holds anything but plain text.
fn quoted(prefix: &str, path: &Path) -> String {
    let (mut name, mut needs_quotes) = (prefix.to_owned(), false);
    let octal = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            if std::path::is_separator(c) {
                name.push('/');
            } else if misleads(c) || matches!(c, '"' | '\\') {
                name += &octal(c.encode_utf8(&mut [0; 4]).as_bytes());
                needs_quotes = true;
            } else {
                name.push(c);
            }
        }
        name += &octal(chunk.invalid());
        needs_quotes |= !chunk.invalid().is_empty();
    }
    if needs_quotes { format!("\"{name}\"") } else { name }
}
