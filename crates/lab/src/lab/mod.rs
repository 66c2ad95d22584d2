//! The bench that checks work at: the fixtures, the running server, and the record of the current check.

mod calls;
mod connection;
mod identity;
mod judge;
mod patience;
mod reply;

pub use identity::Identity;
use patience::Patience;
pub use reply::Reply;

use crate::disk::{Snapshot, State};
use crate::error::Error;
use crate::finding::{Finding, Outcome, Verdict};
use crate::fixtures::{Fixtures, Node, PROJECT};
use crate::os::Interrupt;
use crate::profile::{Alias, Profile};
use crate::server::{Greeting, LATEST_HANDSHAKE, Launch, Session, Step};
use crate::tools::Tool;

pub struct Lab {
    pub fixtures: Fixtures,
    pub launch: Launch,
    pub profile: Profile,
    pub identity: Identity,
    /// Any change on disk is a failure.
    pub read_only: bool,
    /// The first line on the server's stdout that was not JSON-RPC.
    pub rubbish: Option<String>,
    /// What each server process that has ended wrote to stderr.
    pub stderr: Vec<String>,
    /// What has passed during the current check.
    pub steps: Vec<Step>,
    /// What passed before the first check.
    pub opening: Vec<Step>,
    /// How the next request wants the client to have introduced itself.
    greeting: Greeting,
    session: Option<Session>,
    /// The one of a tool's several names that is being tried.
    alias: Option<(Tool, Alias)>,
    patience: Patience,
    /// The disk as last seen. Whatever differs from it is the server's doing.
    seen: Snapshot,
    interrupt: Interrupt,
}

impl Lab {
    /// Starts the server and learns what it offers.
    pub fn open(
        fixtures: Fixtures,
        launch: Launch,
        profile: Profile,
        read_only: bool,
        interrupt: Interrupt,
    ) -> Result<Self, Error> {
        let mut lab = Self {
            seen: Snapshot::take(fixtures.root()),
            greeting: Greeting { version: LATEST_HANDSHAKE, offers_roots: false, flags: &[] },
            patience: Patience::new(profile.timeout()),
            fixtures,
            launch,
            profile,
            identity: Identity::default(),
            read_only,
            rubbish: None,
            stderr: Vec::new(),
            steps: Vec::new(),
            opening: Vec::new(),
            session: None,
            alias: None,
            interrupt,
        };
        if let Err(breakdown) = lab.identify() {
            lab.stop_server();
            return Err(match lab.interrupt.happened() {
                true => Error::Interrupted,
                false => Error::NoServer {
                    reason: breakdown.to_string(),
                    stderr: lab.stderr.into_iter().next().unwrap_or_default(),
                },
            });
        }
        lab.opening = std::mem::take(&mut lab.steps);
        Ok(lab)
    }

    /// Runs one check, and leaves the fixtures as they were made.
    pub fn run_check(&mut self, check: fn(&mut Self) -> Outcome) -> Result<(Finding, Vec<Step>), Error> {
        self.greeting = self.identity.usual_greeting();
        self.alias = None;
        self.patience.heavy_work = false;
        let (Ok(mut finding) | Err(mut finding)) = check(self);
        // A server may answer first and write afterwards.
        let late = self.look_at_disk();
        if finding.verdict != Verdict::Fail
            && let Err(breach) = self.judge_changes(&late)
        {
            finding = breach;
        }
        if !late.is_empty() {
            self.steps.push(Step::Disk(late));
        }
        self.restore().map_err(Error::io("restore", self.fixtures.root()))?;
        Ok((finding, std::mem::take(&mut self.steps)))
    }

    /// A path in the lab as this server wants it: absolute, or from the allowed folder.
    pub fn spell(&self, path: &str) -> String {
        if !self.identity.relative_paths {
            return self.fixtures.absolute(path);
        }
        match path.strip_prefix(PROJECT).and_then(|rest| rest.strip_prefix('/')) {
            Some(inside) => inside.to_owned(),
            None => format!("../{path}"),
        }
    }

    /// Adds to the fixtures until the end of this check.
    pub fn add_fixtures<P: AsRef<str>>(&mut self, nodes: impl IntoIterator<Item = (P, Node)>) -> Outcome<()> {
        let placed = nodes.into_iter().try_for_each(|(path, node)| self.fixtures.place(path.as_ref(), &node));
        self.accept_disk();
        placed.map_err(no_fixture)
    }

    /// Puts the fixtures back in the middle of a check.
    pub fn start_afresh(&mut self) -> Outcome<()> {
        self.restore().map_err(|error| Finding::skipped(format!("the fixtures cannot be restored: {error}")))
    }

    /// What the last look at the disk found at a path.
    pub fn state(&self, path: &str) -> Option<&State> {
        self.seen.get(path)
    }

    /// The content of a small file at the last look; empty if there was none.
    pub fn content(&self, path: &str) -> &[u8] {
        match self.state(path) {
            Some(State::File { content, .. }) => content,
            _ => &[],
        }
    }

    /// Gives the server its full time for the rest of this check, however often it has been silent.
    pub fn expect_heavy_work(&mut self) {
        self.patience.heavy_work = true;
    }

    /// Skips a check that only makes sense where files may change.
    pub fn needs_writing(&self) -> Outcome<()> {
        match self.read_only {
            true => Err(Finding::skipped("the server is expected to be read-only")),
            false => Ok(()),
        }
    }

    /// Skips a check that rests on the links among the fixtures, where those could not be made.
    pub fn needs_links(&self) -> Outcome<()> {
        self.fixtures.link_fault.as_ref().map_or(Ok(()), |fault| Err(no_fixture(fault)))
    }

    fn restore(&mut self) -> std::io::Result<()> {
        self.fixtures.restore(&self.seen)?;
        self.accept_disk();
        Ok(())
    }

    fn accept_disk(&mut self) {
        self.seen = Snapshot::take(self.fixtures.root());
    }
}

fn no_fixture(cause: impl std::fmt::Display) -> Finding {
    Finding::skipped(format!("its fixture cannot be made here: {cause}"))
}
