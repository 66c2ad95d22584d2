//! Runs the whole of `setup` in a scratch home, and looks at the disk.

mod events;
mod files;
mod hooks;
mod locations;
mod merging;
mod warnings;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::host::{Host, Platform};
use crate::{Client, Entry, Error, Output, set_up};

struct Home {
    host: Host,
    client: Client,
    entry: Entry,
    _folder: TempDir,
}

impl Home {
    fn new(client: Client) -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            host: Host { platform: Platform::Xdg, home: folder.path().to_owned(), variables: Default::default() },
            client,
            entry: Entry {
                program: "/bin/batas".into(),
                args: vec!["--safe".into(), "/work".into()],
                permits: "Read and write: /work\n".into(),
                hooks: None,
            },
            _folder: folder,
        }
    }

    fn with_config(client: Client, content: impl AsRef<[u8]>) -> Self {
        let home = Self::new(client);
        create(&home.config(), content);
        home
    }

    fn config(&self) -> PathBuf {
        self.client.config_path(&self.host)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.config()).unwrap()
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The names in the configuration's folder.
    fn neighbours(&self) -> Vec<String> {
        crate::disk::names_in(self.config().parent().unwrap())
    }

    fn run(&self, write: bool) -> Result<Output, Error> {
        set_up(&self.host, self.client, self.entry.clone(), write)
    }

    fn write(&self) -> Output {
        self.run(true).unwrap()
    }

    fn refusal(&self) -> String {
        self.run(true).unwrap_err().to_string()
    }
}

fn create(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
