//! Git's files under other names.
//!
//! Git takes a folder for its own if a `.git` file points to it, which holds even before it exists, or if it has the
//! right three entries. Its config can name a folder of hooks, a program and further configs.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{Link, Notable};
use crate::{Kind, absolute, guard::Guard, names::folded_folder, rules::Restriction, safe::git_config, view::View};

pub const DOT_GIT: &str = ".git";
pub const HEAD: &str = "HEAD";
/// It names the folder that has `objects`, `refs`, the hooks and the config in this one's place.
const COMMON: &str = "commondir";
/// Enough for `gitdir: ` and the longest path that a system takes.
const POINTER_BYTES: u64 = 4200;
/// Configs can include each other in a circle.
const MAX_CONFIGS: usize = 32;
/// The hooks that run in a developer's own repository.
const HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
                     commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-auto-gc post-rewrite \
                     reference-transaction post-index-change sendemail-validate";

/// A path in a config.
#[derive(Clone)]
pub enum Setting {
    Hooks(PathBuf),
    Program(PathBuf),
    Include(PathBuf),
}

/// `has` says whether a name is there, other than as a folder if asked so.
fn is_repository(has: impl Fn(&str, bool) -> bool) -> bool {
    has(HEAD, true) && (has(COMMON, true) || (has("objects", false) && has("refs", false)))
}

/// The link that makes `folder` a `.git`, if Git would take it for one.
pub fn own_link(view: View, folder: &Path) -> Option<Link> {
    let has =
        |name: &str, is_file: bool| view.kind(&folder.join(name)).is_some_and(|it| !is_file || it != Kind::Directory);
    is_repository(has).then(|| Link { name: folded_folder(folder.join(DOT_GIT)), target: folded_folder(folder) })
}

/// Whether something new at this path would make Git take the folder around it for its own, and obey a config there.
pub fn completes_repository(view: View, path: &Path, ignores_case: impl FnOnce() -> bool) -> bool {
    let Some((folder, new)) = path.parent().zip(path.file_name()) else { return false };
    if ![HEAD, COMMON, "objects", "refs"].iter().any(|mark| new.eq_ignore_ascii_case(mark)) {
        return false;
    }
    let mut others = Vec::new();
    let ignores_case = ignores_case();
    if ignores_case {
        others = view.list(&view.folder(folder)).unwrap_or_default();
    }
    let is = |name: &OsStr, mark: &str| name == mark || (ignores_case && name.eq_ignore_ascii_case(mark));
    is_repository(|mark, is_file| {
        let kinds = others.iter().filter(|(name, _)| is(name, mark)).map(|(_, kind)| *kind);
        is(new, mark) || kinds.chain(view.kind(&folder.join(mark))).any(|kind| !is_file || kind != Kind::Directory)
    })
}

impl Guard {
    pub(super) fn add_git_links(
        &self,
        view: View,
        top: &Path,
        notable: &[Notable],
        least: Restriction,
        links: &mut Vec<Link>,
    ) {
        let named = |mark: &str| notable.iter().find(|entry| entry.name.eq_ignore_ascii_case(mark));
        links.extend(named(HEAD).filter(|_| !top.ends_with(DOT_GIT)).and_then(|_| own_link(view, top)));
        let Some(entry) = named(DOT_GIT) else { return };
        let dot_git = top.join(&entry.name);
        let mut follow = |start: &Path, target: &Path| {
            links.extend(Link::each(view, &dot_git, start, target));
            view.spellings(start, target).pop()
        };
        let own = match entry.kind {
            Kind::Directory => Some(dot_git.clone()),
            Kind::Link => follow(top, entry.name.as_ref()),
            _ => pointer(view, &dot_git, "gitdir:").and_then(|target| follow(top, &target)),
        };
        let Some(own) = own else { return };
        let common = (entry.kind != Kind::Directory).then(|| pointer(view, &own.join(COMMON), "")).flatten();
        let common = common.and_then(|target| follow(&own, &target)).unwrap_or_else(|| own.clone());
        if least == Restriction::Protected {
            let configs = [common.join("config"), own.join("config.worktree")];
            let settings = self.git_settings(view, configs.into(), &dot_git.join("config"), links);
            for setting in settings.iter().chain(&self.outside.git) {
                add_setting(view, top, setting, links);
            }
        }
    }

    /// Those of them that name one place hold outside any repository too.
    pub(super) fn read_users_git_settings(&self, home: &Path, links: &mut Vec<Link>) -> Vec<Setting> {
        let xdg = env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        let (view, main) = (View::disk(), home.join(".gitconfig"));
        let settings = self.git_settings(view, vec![main.clone(), xdg.join("git/config")], &main, links);
        let is_absolute = |it: &Setting| matches!(it, Setting::Hooks(to) | Setting::Program(to) if to.is_absolute());
        let (fixed, relative): (Vec<_>, _) = settings.into_iter().partition(is_absolute);
        fixed.iter().for_each(|setting| add_setting(view, home, setting, links));
        relative
    }

    /// The settings in these configs and in those that they include, each of which becomes a link from `name`.
    fn git_settings(&self, view: View, mut configs: Vec<PathBuf>, name: &Path, links: &mut Vec<Link>) -> Vec<Setting> {
        let mut settings = Vec::new();
        for _ in 0..MAX_CONFIGS {
            let Some(config) = configs.pop() else { break };
            let Some((origin, folder)) = view.origin(&config).zip(config.parent()) else { continue };
            for setting in self.memory.git_configs.get(&origin, || (read_settings(&origin), 0)) {
                if let Setting::Include(path) = &setting {
                    let path = folder.join(path);
                    links.extend(Link::each(view, name, Path::new(""), &path));
                    configs.push(absolute(&path));
                } else {
                    settings.push(setting);
                }
            }
        }
        settings
    }
}

fn add_setting(view: View, top: &Path, setting: &Setting, links: &mut Vec<Link>) {
    let hooks = top.join(DOT_GIT).join("hooks");
    match setting {
        // Of the work tree itself, only what Git would run is a hook.
        Setting::Hooks(folder) if top.starts_with(absolute(&top.join(folder))) => {
            links.extend(HOOKS.split(' ').flat_map(|hook| Link::each(view, &hooks, top, &folder.join(hook))));
        }
        Setting::Hooks(path) | Setting::Program(path) => links.extend(Link::each(view, &hooks, top, path)),
        Setting::Include(_) => {}
    }
}

fn read_settings(config: &Path) -> Vec<Setting> {
    let view = View::disk();
    let real = view.kind(config).and_then(|_| view.spellings(Path::new(""), config).pop());
    let content = real.and_then(|real| view.first_bytes(&real, git_config::MAX_BYTES)).unwrap_or_default();
    let setting = |entry: git_config::Entry| {
        let path = Path::new(&entry.value);
        let path = if path.starts_with("~") { absolute(path) } else { path.to_owned() };
        match (entry.section.as_str(), entry.key.as_str()) {
            _ if entry.value.is_empty() => None,
            ("core", "hookspath") => Some(Setting::Hooks(path)),
            ("core", "fsmonitor") if entry.value.contains('/') => Some(Setting::Program(path)),
            ("include" | "includeif", "path") => Some(Setting::Include(path)),
            _ => None,
        }
    };
    git_config::entries(&String::from_utf8_lossy(&content)).into_iter().filter_map(setting).collect()
}

/// The path that a file names after `start`.
fn pointer(view: View, file: &Path, start: &str) -> Option<PathBuf> {
    let content = view.first_bytes(file, POINTER_BYTES)?;
    let text = String::from_utf8_lossy(&content);
    Some(text.strip_prefix(start)?.trim()).filter(|target| !target.is_empty()).map(PathBuf::from)
}
