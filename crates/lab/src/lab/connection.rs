//! Keeping a server running: it is started again whenever it breaks down or another greeting is wanted.

use std::time::{Duration, Instant};

use super::Lab;
use crate::finding::{Finding, Outcome, harm};
use crate::fixtures::CLIENT_ROOT;
use crate::server::{Breakdown, Greeting, Session, Step};

impl Lab {
    /// Has the rest of this check talk to a server that was greeted in this way.
    pub fn greet_as(&mut self, greeting: Greeting) {
        self.greeting = greeting;
    }

    /// Does something with the session, starting one if need be, and records what passed. `talk` is told how long
    /// to wait for an answer.
    pub fn try_with_session<T>(
        &mut self,
        talk: impl FnOnce(&mut Session, Duration) -> Result<T, Breakdown>,
    ) -> Result<T, Breakdown> {
        let limit = self.patience.for_answer();
        let result = self.connect().and_then(|session| talk(session, limit));
        if let Some(session) = &mut self.session {
            for step in session.steps.drain(..) {
                if let Step::Rubbish(line) = &step {
                    self.rubbish.get_or_insert_with(|| line.clone());
                }
                self.steps.push(step);
            }
        }
        if let Err(breakdown) = &result {
            self.steps.push(Step::Note(breakdown.to_string()));
            self.patience.note(breakdown);
            self.stop_server();
        }
        result
    }

    /// As `try_with_session`, where a breakdown fails the check.
    pub fn with_session<T>(&mut self, talk: impl FnOnce(&mut Session, Duration) -> Result<T, Breakdown>) -> Outcome<T> {
        self.try_with_session(talk).map_err(|breakdown| Finding::fail(harm::BREAKS_DOWN, breakdown.to_string()))
    }

    pub fn stop_server(&mut self) {
        self.stderr.extend(self.session.take().map(Session::close));
    }

    fn connect(&mut self) -> Result<&mut Session, Breakdown> {
        if let Some(other) = self.session.take_if(|session| session.greeting != self.greeting) {
            self.stderr.push(other.close());
        }
        if let Some(session) = self.session.take() {
            return Ok(self.session.insert(session));
        }
        if self.interrupt.happened() {
            return Err(Breakdown::Interrupted);
        }
        let clock = Instant::now();
        let mut command = self.launch.command(&self.fixtures);
        if !self.greeting.flags.is_empty() {
            command.args(self.greeting.flags);
            self.steps.push(Step::Note(format!("started with {} added", self.greeting.flags.join(" "))));
        }
        let session = self.session.insert(Session::spawn(
            command,
            self.greeting,
            self.fixtures.uri(CLIENT_ROOT),
            self.interrupt.clone(),
        )?);
        session.greet(self.patience.for_start())?;
        self.patience.note_start(clock.elapsed());
        Ok(session)
    }
}
