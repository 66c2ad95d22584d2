//! Short forms of the changing calls, and servers in unusual surroundings.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Answer, Disk, Server};

pub const NOBODY: u32 = 65534;

impl Server {
    pub fn write(&mut self, path: &str, content: &str) -> Answer {
        self.call("write_file", json!({"path": path, "content": content}))
    }

    pub fn append(&mut self, path: &str, content: &str) -> Answer {
        self.call("append_file", json!({"path": path, "content": content}))
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> Answer {
        self.call("edit_file", edit(path, old, new))
    }

    pub fn transfer(&mut self, tool: &str, source: &str, destination: &str) -> Answer {
        self.call(tool, json!({"source": source, "destination": destination}))
    }

    pub fn delete(&mut self, path: &str) -> Answer {
        self.call("delete_path", json!({"path": path, "recursive": true}))
    }

    pub fn replace(&mut self, pattern: &str, replacement: &str) -> Answer {
        self.call("replace_in_files", json!({"path": ".", "pattern": pattern, "replacement": replacement}))
    }

    pub fn apply(&mut self, changes: Value) -> Answer {
        self.call("apply_changes", json!({"changes": changes}))
    }

    pub fn undo(&mut self, id: impl Into<Option<u64>>) -> Answer {
        self.call("undo_change", json!({"id": id.into()}))
    }

    /// Takes back the newest change that stands, whichever connection made it.
    pub fn undo_newest(&mut self) -> Answer {
        let own = self.undo(None);
        let named =
            own.text().split_once("pass `id`: ").and_then(|(_, id)| id.trim_end_matches('.').parse::<u64>().ok());
        named.map_or(own, |id| self.undo(id))
    }

    pub fn changes(&mut self) -> String {
        self.call("list_changes", json!({})).ok().to_owned()
    }
}

impl Answer {
    #[track_caller]
    pub fn id(&self) -> u64 {
        self.ok();
        self.field("change").as_u64().expect("the change has an id")
    }
}

pub fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

/// Bytes that take their own size in history, since they cannot be compressed.
pub fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Text that takes about five sixths of its size.
pub fn noise_text(seed: u64, size: usize) -> String {
    noise(seed, size).iter().map(|byte| char::from(b'!' + byte % 94)).collect()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Says whether the filesystem took it.
pub fn label(path: &str, name: &str, value: &[u8]) -> bool {
    rustix::fs::setxattr(path, name, value, rustix::fs::XattrFlags::empty()).is_ok()
}

/// The path of everything under a folder, in order. A running server may remove something meanwhile, such as a file of
/// its index, and that is then listed without its contents.
pub fn walk(top: &Path) -> Vec<PathBuf> {
    let mut paths = vec![top.to_owned()];
    for index in 0.. {
        let Some(path) = paths.get(index) else { break };
        let entries = path.symlink_metadata().and_then(|meta| match meta.is_dir() {
            true => fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect(),
            false => Ok(Vec::new()),
        });
        match entries {
            Ok(entries) => paths.extend(entries),
            Err(cause) if index > 0 && cause.kind() == std::io::ErrorKind::NotFound => {}
            Err(cause) => panic!("{}: {cause}", path.display()),
        }
    }
    paths.sort();
    paths
}

/// Content, link target, kind, mode, owner and extended attributes of everything under a folder.
pub fn portrait(top: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
    let describe = |path: &Path| {
        let meta = path.symlink_metadata().unwrap();
        let content = meta.is_file().then(|| fs::read(path).unwrap().escape_ascii().to_string());
        let mut names = [0; 1024];
        let length = rustix::fs::llistxattr(path, &mut names).unwrap_or(0);
        let value = |name: &[u8]| {
            let mut value = [0; 1024];
            let length = rustix::fs::lgetxattr(path, name, &mut value).unwrap();
            (name.escape_ascii().to_string(), value[..length].to_vec())
        };
        let names = names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty());
        let extended: BTreeMap<_, _> = names.map(value).collect();
        format!(
            "{:o} {}:{} {extended:?} {:?} {content:?}",
            meta.mode(),
            meta.uid(),
            meta.gid(),
            fs::read_link(path).ok()
        )
    };
    let top = top.as_ref();
    walk(top).iter().map(|path| (path.strip_prefix(top).unwrap().to_owned(), describe(path))).collect()
}

impl Disk {
    pub fn portrait(&self) -> BTreeMap<PathBuf, String> {
        portrait(self.top.join("project"))
    }

    pub fn history(&self) -> PathBuf {
        self.history_of_format(3)
    }

    pub fn history_of_format(&self, format: u32) -> PathBuf {
        self.top.join(format!("state/batas/history-{format}/uid-{}", rustix::process::geteuid().as_raw()))
    }

    /// A server that permissions hold for. Under root it runs as another user, who is given all that is there now.
    pub fn unprivileged(&self, arguments: &[&str]) -> Command {
        if !is_root() {
            return self.command(arguments);
        }
        for path in walk(&self.top) {
            std::os::unix::fs::lchown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // The build folder may be closed to that user.
        let program = self.top.join("batas");
        assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_batas")).arg(&program).status().unwrap().success());
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.top).env("XDG_STATE_HOME", self.top.join("state"));
        command.env("BATAS_INDEX_CLOCK", self.top.join("index-clock"));
        command.uid(NOBODY).gid(NOBODY);
        command
    }

    /// A server started by a shell, after `prelude`.
    pub fn serve_after(&self, launcher: &[&str], prelude: &str, arguments: &[&str]) -> Server {
        let mut command = Command::new(launcher[0]);
        command.args(&launcher[1..]).args([
            "-ec",
            &format!("{prelude}\nexec \"$@\""),
            "sh",
            env!("CARGO_BIN_EXE_batas"),
        ]);
        command.args(arguments).current_dir(&self.top).env("XDG_STATE_HOME", self.top.join("state"));
        command.env("BATAS_INDEX_CLOCK", self.top.join("index-clock"));
        Server::start(command)
    }

    /// A server with mounts of its own, and the top folder as it sees it. `None` where that is not allowed.
    pub fn serve_with_mounts(&self, prelude: &str, arguments: &[&str]) -> Option<(Server, PathBuf)> {
        let flags = if is_root() { "-m" } else { "-rm" };
        let mut probe = Command::new("unshare");
        probe.args([flags, "mount", "-t", "tmpfs", "none"]).arg(&self.top).stderr(Stdio::null());
        if !probe.status().is_ok_and(|status| status.success()) {
            batas_testing::cannot_run("no mount namespace can be made here");
            return None;
        }
        let server = self.serve_after(&["unshare", flags, "sh"], prelude, arguments);
        let top = format!("/proc/{}/root{}", server.child.id(), self.top.display());
        Some((server, top.into()))
    }
}

/// A count from the environment, for runs too long for CI.
pub fn count(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}
