//! One caller, and the opening of their workspace.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use batas_call::PATIENCE;
use hyper::StatusCode;
use tokio::{sync::Mutex, task::spawn_blocking, time::timeout};

use super::{
    quota::{Quota, RUNNING},
    response::Refusal,
};
use crate::{
    mcp::in_flight::InFlight,
    settings::server::{Account, Limits, NamedUser, ServerConfig},
    workspace::{Shared, Tenant, Workspace},
};

const LEAST_TIME_BETWEEN_LOGGED_FAULTS: Duration = Duration::from_secs(60);

/// What a user keeps when the config is read again. Otherwise calls in flight would go uncounted, could
/// not be cancelled, and would look like another caller's.
pub struct Lasting {
    pub quota: Arc<Quota>,
    pub in_flight: InFlight,
    tenant: Arc<Tenant>,
}

impl Lasting {
    fn new(limits: Limits, before: Option<&User>) -> Self {
        let before = before.map(|user| &user.lasting);
        let quota = before.map(|before| &before.quota).filter(|quota| quota.limits == limits);
        Self {
            quota: quota.map_or_else(|| Arc::new(Quota::new(limits)), Arc::clone),
            in_flight: before.map(|before| before.in_flight.clone()).unwrap_or_default(),
            tenant: before.map_or_else(|| Tenant::new(RUNNING), |before| Arc::clone(&before.tenant)),
        }
    }
}

pub struct User {
    /// As in the audit log, and the owner of the history.
    pub name: String,
    pub lasting: Lasting,
    subject: Option<String>,
    pub account: Arc<Account>,
    workspace: OnceLock<Arc<Workspace>>,
    /// When a failure to open was last logged. Held while opening, so that a stalled mount costs one thread.
    opening: Arc<Mutex<Option<Instant>>>,
}

impl User {
    /// `before` is the same user under the previous config.
    pub fn named(user: &NamedUser, before: Option<&Self>) -> Self {
        Self::new(user.name.clone(), None, Arc::new(user.account.clone()), before)
    }

    pub fn subject(subject: &str, account: Arc<Account>, before: Option<&Self>) -> Self {
        Self::new(format!("oauth:{subject}"), Some(subject.to_owned()), account, before)
    }

    fn new(name: String, subject: Option<String>, account: Arc<Account>, before: Option<&Self>) -> Self {
        let lasting = Lasting::new(account.limits, before);
        Self { name, lasting, subject, account, workspace: OnceLock::new(), opening: Arc::default() }
    }

    /// Blocks. One user's missing folder keeps nobody else out, and is looked for again at their next call.
    pub fn open_now(&self, config: &ServerConfig, shared: &Arc<Shared>) {
        self.open(config, shared, &mut None);
    }

    pub async fn workspace(
        self: &Arc<Self>,
        config: &Arc<ServerConfig>,
        shared: &Arc<Shared>,
    ) -> Result<Arc<Workspace>, Refusal> {
        if self.workspace.get().is_none() {
            let (user, config, shared) = (Arc::clone(self), Arc::clone(config), Arc::clone(shared));
            let opening = async {
                let mut logged = Arc::clone(&self.opening).lock_owned().await;
                spawn_blocking(move || user.open(&config, &shared, &mut logged)).await
            };
            timeout(PATIENCE, opening).await.ok().and_then(Result::ok).ok_or_else(|| {
                Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, "Your folders could not be opened in time.")
            })?;
        }
        self.workspace.get().cloned().ok_or_else(|| {
            Refusal::new(
                StatusCode::FORBIDDEN,
                "You have no usable folder on this server. Its log tells the operator why.",
            )
        })
    }

    fn open(&self, config: &ServerConfig, shared: &Arc<Shared>, logged: &mut Option<Instant>) {
        if self.workspace.get().is_some() {
            return;
        }
        match self.account.open(&self.name, self.subject.as_deref(), &config.writable) {
            Ok((settings, policies)) => {
                let (shared, tenant) = (Arc::clone(shared), Arc::clone(&self.lasting.tenant));
                self.workspace.get_or_init(|| Arc::new(Workspace::new(settings, policies, shared, tenant)));
            }
            Err(cause) if logged.is_none_or(|logged| logged.elapsed() >= LEAST_TIME_BETWEEN_LOGGED_FAULTS) => {
                tracing::warn!(event = "no-folder", user = self.name.as_str(), "{cause}");
                *logged = Some(Instant::now());
            }
            Err(_) => {}
        }
    }
}
