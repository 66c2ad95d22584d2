//! One user's settings, scope, history and audit identity, and the running of their calls.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock},
    time::Duration,
};

use batas_boundary::{
    Policy,
    wall::{self, Extras, WallError},
};
use batas_documents::Parser;
use batas_files::{Abandoned, Caller, Context, Control, Error, PATIENCE, Result, change::Changes};
use rmcp::{RoleServer, model::ProgressNotificationParam, service::RequestContext};
use tokio::time::{Instant, sleep, timeout};

use super::{sandbox, scope::Scope, tools::Tool};
use crate::{
    audit::{Audit, Entry},
    failure::Failure,
    settings::{Policies, Sandbox, Settings},
};

/// How often a running call is looked at, to report its progress or notice a stall.
const TICK: Duration = Duration::from_millis(200);

/// What all users of one process have in common.
pub struct Shared {
    documents: Parser,
    /// What starting the parser needs; `None` if threads are not sealed.
    parser_files: Option<Vec<PathBuf>>,
    audit: Option<Audit>,
}

impl Shared {
    pub fn new(settings: &Settings) -> Result<Self, Failure> {
        let program = sandbox::own_program();
        let has_wall = settings.sandbox != Sandbox::Off && wall::landlock_abi().is_some();
        if !has_wall && settings.sandbox == Sandbox::Auto {
            tracing::warn!("{}, so the boundary rests on batas's own path handling alone", WallError::Unsupported);
        }
        Ok(Self {
            parser_files: has_wall.then(|| batas_documents::files_needed_to_start(&program)),
            documents: Parser::new(program),
            audit: settings.audit.as_deref().map(Audit::open).transpose()?,
        })
    }

    fn wall(&self, changes: &Changes) -> Option<Extras> {
        self.parser_files.as_ref().map(|files| sandbox::extras(files, changes.folder()))
    }
}

pub struct Workspace {
    pub settings: Settings,
    shared: Arc<Shared>,
    changes: Changes,
    caller: Caller,
    scope: RwLock<Arc<Scope>>,
}

impl Workspace {
    /// Starts no thread, so that the process can still be sealed whole.
    pub fn new(settings: Settings, policies: Policies, shared: Arc<Shared>) -> Self {
        let changes = Changes::open(&settings.changes);
        let scope = Scope::new(policies.files, policies.notes.map(Arc::new), None, shared.wall(&changes));
        let workspace =
            Self { settings, shared, changes, caller: Caller::default(), scope: RwLock::new(Arc::new(scope)) };
        let _ = workspace.record(&Entry::boundary("start", &workspace.scope().policy));
        workspace
    }

    pub(super) fn scope(&self) -> Arc<Scope> {
        Arc::clone(&self.scope.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn extras(&self) -> Extras {
        self.shared.wall(&self.changes).unwrap_or_default()
    }

    /// A scope for this user on other policies. It opens files, so it may block.
    pub(super) fn new_scope(
        &self,
        policy: Policy,
        notes: Option<Arc<Policy>>,
        roots_remark: Option<String>,
    ) -> Arc<Scope> {
        Arc::new(Scope::new(policy, notes, roots_remark, self.shared.wall(&self.changes)))
    }

    pub(super) fn set_scope(&self, scope: Arc<Scope>) {
        *self.scope.write().unwrap_or_else(PoisonError::into_inner) = scope;
    }

    pub(super) fn offers(&self, tool: &Tool) -> bool {
        tool.is_offered(&self.settings, self.changes.has_history())
    }

    pub(super) fn is_audited(&self) -> bool {
        self.shared.audit.is_some()
    }

    pub(super) fn record(&self, entry: &Entry) -> io::Result<()> {
        self.shared.audit.as_ref().map_or(Ok(()), |audit| audit.record(self.settings.changes.user.as_deref(), entry))
    }

    pub(super) fn admit(&self) -> io::Result<()> {
        self.shared.audit.as_ref().map_or(Ok(()), Audit::admit)
    }

    /// Settles what a killed process left behind now, rather than at the first call.
    pub(super) async fn recover(self: Arc<Self>) {
        let scope = self.scope();
        if scope.recovered.get().is_none() {
            let _ = timeout(PATIENCE, scope.spawn(move |scope| self.recover_in(scope))).await;
        }
    }

    fn recover_in(&self, scope: &Scope) {
        scope.recovered.get_or_init(|| self.changes.recover(&scope.policy));
    }

    /// Runs `job` on a sealed thread. If it met an allowed directory that has been replaced, the
    /// directory is opened anew, and a job that failed or only read is run once more.
    pub(super) async fn run<T, F>(
        self: &Arc<Self>,
        request: &RequestContext<RoleServer>,
        only_reads: bool,
        job: F,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&Context, &Scope) -> Result<T> + Send + Sync + 'static,
    {
        if let Some(client) = request.client_info().filter(|_| !only_reads) {
            self.caller.set_client(&client.name);
        }
        let (job, scope) = (Arc::new(job), self.scope());
        let outcome = self.run_in(&scope, request, Arc::clone(&job)).await;
        if self.settings.sandbox == Sandbox::Strict || !scope.policies().any(Policy::is_outdated) {
            return outcome.map_err(Stop::into_error);
        }
        let reopened = self.reopen(scope).await;
        match (outcome, reopened) {
            (Err(Stop::Failed(_)), Some(scope)) => self.run_in(&scope, request, job).await,
            (Ok(_), Some(scope)) if only_reads => self.run_in(&scope, request, job).await,
            (outcome, _) => outcome,
        }
        .map_err(Stop::into_error)
    }

    async fn reopen(self: &Arc<Self>, outdated: Arc<Scope>) -> Option<Arc<Scope>> {
        let (workspace, old) = (Arc::clone(self), Arc::clone(&outdated));
        let reopening = tokio::task::spawn_blocking(move || {
            let notes = old.notes.as_ref().map(|notes| Arc::new(notes.reopened()));
            workspace.new_scope(old.policy.reopened(), notes, old.roots_remark.clone())
        });
        let reopened = timeout(PATIENCE, reopening).await.ok()?.ok()?;
        let mut current = self.scope.write().unwrap_or_else(PoisonError::into_inner);
        if Arc::ptr_eq(&current, &outdated) {
            *current = reopened;
        }
        Some(Arc::clone(&current))
    }

    async fn run_in<T, F>(
        self: &Arc<Self>,
        scope: &Arc<Scope>,
        request: &RequestContext<RoleServer>,
        job: Arc<F>,
    ) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: Fn(&Context, &Scope) -> Result<T> + Send + Sync + 'static,
    {
        if request.ct.is_cancelled() {
            return Err(Stop::GivenUp(Error::Abandoned));
        }
        let control = Arc::new(Control::default());
        let (workspace, its_control) = (Arc::clone(self), Arc::clone(&control));
        let mut running = scope.spawn(move |scope| {
            workspace.recover_in(scope);
            let cx = Context {
                policy: &scope.policy,
                control: &its_control,
                reply_bytes: workspace.settings.reply_bytes,
                agent: workspace.settings.agent,
                caller: &workspace.caller,
                changes: &workspace.changes,
                documents: &workspace.shared.documents,
                cache: &scope.cache,
            };
            job(&cx, scope)
        });
        let given_up = |message: String| Stop::GivenUp(Error::refused(message));
        tokio::select! {
            biased;
            finished = &mut running => match finished {
                Ok(Ok(outcome)) => outcome.map_err(Stop::Failed),
                Ok(Err(cause)) => {
                    tracing::error!("{cause}");
                    Err(given_up("The server could not enter its sandbox, so nothing was done. Restart it.".to_owned()))
                }
                Err(_) => Err(given_up(format!("Internal error. {}", consequence(&control)))),
            },
            () = cancelled_before_commit(request, &control) => Err(Stop::GivenUp(Error::Abandoned)),
            () = report_progress_until_stalled(request, &control) => Err(given_up(format!(
                "Timed out: the call made no progress for {} s. The path may be on a stalled mount, or locked by another program. {}",
                PATIENCE.as_secs(),
                consequence(&control)
            ))),
        }
    }
}

enum Stop {
    /// The job itself returned an error.
    Failed(Error),
    /// The job did not finish, so it must not be run again.
    GivenUp(Error),
}

impl Stop {
    fn into_error(self) -> Error {
        let (Self::Failed(error) | Self::GivenUp(error)) = self;
        error
    }
}

fn consequence(control: &Control) -> &'static str {
    match control.abandon() {
        Abandoned::Cleanly => "Nothing was changed.",
        Abandoned::WhileCommitting => {
            "The change was already committing, so its outcome is unknown: look before you retry."
        }
    }
}

/// A change that is already committing is waited for, so that it keeps its place in the order.
async fn cancelled_before_commit(request: &RequestContext<RoleServer>, control: &Control) {
    request.ct.cancelled().await;
    if control.abandon() == Abandoned::WhileCommitting {
        std::future::pending::<()>().await;
    }
}

async fn report_progress_until_stalled(request: &RequestContext<RoleServer>, control: &Control) {
    let (mut seen, mut since) = (0, Instant::now());
    while since.elapsed() < PATIENCE {
        sleep(TICK).await;
        let progress = control.progress();
        if progress > seen {
            (seen, since) = (progress, Instant::now());
            if let Some(token) = request.meta.get_progress_token() {
                let _ = request.peer.notify_progress(ProgressNotificationParam::new(token, progress as f64)).await;
            }
        }
    }
}
