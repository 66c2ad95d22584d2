//! The client behind `bench/run`. It blocks on one descriptor and parses replies outside the timed
//! part, so that its own cost does not hide the servers' differences.

mod bare;
mod client;
mod figures;
mod find;
mod scale;
mod search;
mod small;

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Where the programs and the files to work on are.
pub struct Setup {
    batas: PathBuf,
    reference: PathBuf,
    work: PathBuf,
}

impl Setup {
    fn batas(&self, folder: &Path, options: &[&str]) -> Command {
        let mut command = Command::new(&self.batas);
        command.args(options).arg(folder);
        command
    }

    fn reference(&self, folder: &Path) -> Command {
        let mut command = Command::new("node");
        command.arg(&self.reference).arg(folder);
        command
    }

    fn rust_peer(&self, folder: &Path) -> Command {
        let mut command = Command::new("rust-mcp-filesystem");
        command.arg(folder);
        command
    }
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [batas, reference, work, suites @ ..] = &arguments[..] else {
        assert_eq!(arguments, [bare::ARGUMENT], "run bench/run instead");
        return bare::serve();
    };
    let setup = Setup { batas: batas.into(), reference: reference.into(), work: work.into() };
    for suite in suites {
        match suite.as_str() {
            "small" => small::beside_peers(&setup),
            "walls" => small::walls(&setup),
            "search" => search::beside_peers(&setup),
            "find" => find::beside_peers(&setup),
            "find-scale" => find::a_million(&setup),
            "big-file" => scale::big_file(&setup),
            "scale" => scale::ten_times(&setup),
            other => panic!("there is no suite {other}"),
        }
    }
}
