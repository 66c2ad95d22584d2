//! One reading of the config, in force until the next replaces it whole.

use std::{collections::HashMap, net::SocketAddr, path::PathBuf, sync::Arc};

use batas_boundary::{printable_path, wall::Extras};
use hyper::{StatusCode, header::WWW_AUTHENTICATE};

use super::{hosts::Hosts, response::Refusal, subjects::Subjects, user::User};
use crate::{
    auth::{Digest, Rejection},
    failure::Failure,
    settings::{Flags, Sandbox, server::ServerConfig},
    workspace::Shared,
};

pub struct Site {
    pub config: Arc<ServerConfig>,
    pub(super) hosts: Hosts,
    pub(super) subjects: Option<Subjects>,
    pub(super) process: Arc<Process>,
    by_token: HashMap<Digest, Arc<User>>,
}

/// What no reload changes.
pub(super) struct Process {
    pub shared: Arc<Shared>,
    address: SocketAddr,
    /// What the strict sandbox lets through.
    reach: Option<Extras>,
}

impl Site {
    /// Starts no thread, so that the process can still be sealed whole.
    pub fn first(config: ServerConfig, address: SocketAddr) -> Result<Self, Failure> {
        let shared = Arc::new(Shared::new(&config.process)?);
        let reach = (config.process.sandbox == Sandbox::Strict).then(|| {
            config.create_state_dir();
            config.reach()
        });
        Ok(Self::new(config, Arc::new(Process { shared, address, reach }), None))
    }

    /// Where the process must be sealed, if it must.
    pub fn strict_reach(&self) -> Option<&Extras> {
        self.process.reach.as_ref()
    }

    /// Blocks.
    pub(super) fn reloaded(&self, flags: &Flags) -> Result<Self, Failure> {
        let config = ServerConfig::load(flags)?;
        let (old, new) = (&self.config.process, &config.process);
        if (old.sandbox, &old.audit, &old.changes.state_dir) != (new.sandbox, &new.audit, &new.changes.state_dir) {
            return Err(Failure::usage("a change of `sandbox`, `audit` or `state-dir` takes a restart"));
        }
        if let Some(dir) = self.strict_reach().and_then(|sealed| first_beyond(config.reach(), sealed)) {
            let dir = printable_path(&dir);
            return Err(Failure::usage(format!("{dir} is outside the strict sandbox, so it takes a restart")));
        }
        Ok(Self::new(config, Arc::clone(&self.process), Some(self)))
    }

    fn new(config: ServerConfig, process: Arc<Process>, old: Option<&Self>) -> Self {
        let old_users = old.into_iter().flat_map(|old| old.by_token.values());
        let old_users: HashMap<_, _> = old_users.map(|user| (&user.name, &**user)).collect();
        let mut by_token = HashMap::new();
        for named in &config.users {
            let user = Arc::new(User::named(named, old_users.get(&named.name).copied()));
            user.open_now(&config, &process.shared);
            by_token.extend(named.tokens.iter().map(|token| (*token, Arc::clone(&user))));
        }
        let subjects =
            config.oauth.as_ref().map(|oauth| Subjects::new(oauth, old.and_then(|old| old.subjects.as_ref())));
        Self { hosts: Hosts::new(&config, process.address), config: Arc::new(config), subjects, process, by_token }
    }

    pub(super) async fn identify(&self, token: Option<&str>) -> Result<Arc<User>, Refusal> {
        let Some(token) = token else {
            return Err(self.challenge(
                StatusCode::UNAUTHORIZED,
                None,
                "Send a token, as `Authorization: Bearer TOKEN`.",
            ));
        };
        let digest = Digest::of(token);
        let invalid = |reason| self.challenge(StatusCode::UNAUTHORIZED, Some("invalid_token"), reason);
        if let Some(user) = self.by_token.get(&digest) {
            return Ok(Arc::clone(user));
        }
        let subjects = self.subjects.as_ref().ok_or_else(|| invalid("The token is not known."))?;
        match subjects.verifier.subject(token, digest).await {
            Ok(subject) => subjects.user(subject),
            Err(Rejection::Invalid(reason)) => Err(invalid(reason)),
            Err(Rejection::LacksScope) => {
                Err(self.challenge(StatusCode::FORBIDDEN, Some("insufficient_scope"), "The token lacks a scope."))
            }
            Err(Rejection::NoKeys) => {
                Err(Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, "The identity provider's keys cannot be read."))
            }
        }
    }

    pub(super) async fn keep_up(&self) {
        if let Some(subjects) = &self.subjects {
            subjects.forget_idle();
            Arc::clone(&subjects.verifier).refresh().await;
        }
    }

    fn challenge(&self, status: StatusCode, error: Option<&str>, reason: &'static str) -> Refusal {
        let mut parameters = vec![("realm", "batas".to_owned())];
        if let Some(error) = error {
            parameters.extend([("error", error.to_owned()), ("error_description", reason.to_owned())]);
        }
        parameters.extend(self.subjects.iter().flat_map(Subjects::challenge_parameters));
        let parameters: Vec<_> = parameters.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
        Refusal::new(status, reason).with_header(WWW_AUTHENTICATE, &format!("Bearer {}", parameters.join(", ")))
    }
}

fn first_beyond(wanted: Extras, sealed: &Extras) -> Option<PathBuf> {
    let is_in = |dir: &PathBuf, allowed: &[PathBuf]| allowed.iter().any(|outer| dir.starts_with(outer));
    let unreadable = wanted.read.into_iter().find(|dir| !is_in(dir, &sealed.read) && !is_in(dir, &sealed.write));
    unreadable.or_else(|| wanted.write.into_iter().find(|dir| !is_in(dir, &sealed.write)))
}
