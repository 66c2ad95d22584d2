//! One user's settings, scope, history and audit identity, and the running of their calls.
//! Nothing here knows of MCP.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod run;
pub mod sandbox;
mod scope;
mod tenant;

use std::{
    io,
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock},
};

use batas_boundary::{
    Policy,
    wall::{self, WallError},
};
use batas_call::{Control, Form, PATIENCE};
use batas_changes::{history::Recorder, stage::Stage};
use batas_documents::Parser;
use batas_search::Indexes;
use batas_tools::{Caller, Context};
pub use run::Request;
use sandbox::Wall;
pub use scope::Scope;
pub use tenant::Tenant;
use tokio::time::timeout;

use crate::{
    audit::{Audit, Entry},
    failure::Failure,
    settings::{Policies, Sandbox, Settings},
};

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

    fn wall(&self, recorder: &Recorder, is_staging: bool) -> Option<Wall> {
        let extras = sandbox::extras(self.parser_files.as_ref()?, recorder.folder());
        Some(Wall { extras, is_read_only: is_staging })
    }
}

pub struct Workspace {
    pub settings: Settings,
    shared: Arc<Shared>,
    recorder: Recorder,
    stage: Option<Stage>,
    tenant: Arc<Tenant>,
    scope: RwLock<Arc<Scope>>,
}

impl Workspace {
    /// Starts no thread, so that the process can still be sealed whole.
    pub fn new(settings: Settings, policies: Policies, shared: Arc<Shared>, tenant: Arc<Tenant>) -> Self {
        let recorder = Recorder::open(&settings.changes);
        if settings.stage {
            // Now, since the threads that serve a stage cannot write in the folders.
            recorder.recover(&policies.files);
        }
        let mut scope =
            Scope::new(policies.files, policies.notes.map(Arc::new), None, shared.wall(&recorder, settings.stage));
        scope.cache.indexes = indexes(&settings, &recorder, &scope.policy);
        let stage = settings.stage.then(Stage::default);
        let workspace = Self { settings, shared, recorder, stage, tenant, scope: RwLock::new(Arc::new(scope)) };
        let _ = workspace.record(&Entry::boundary("start", &workspace.scope().policy));
        workspace
    }

    pub fn scope(&self) -> Arc<Scope> {
        Arc::clone(&self.scope.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn wall(&self) -> Wall {
        self.shared.wall(&self.recorder, self.settings.stage).unwrap_or_default()
    }

    /// A scope for this user on other policies. It opens files, so it may block.
    pub fn new_scope(&self, policy: Policy, notes: Option<Arc<Policy>>, roots_remark: Option<String>) -> Arc<Scope> {
        if self.settings.stage && self.settings.sandbox != Sandbox::Strict {
            self.recorder.recover(&policy);
        }
        let mut scope = Scope::new(policy, notes, roots_remark, self.shared.wall(&self.recorder, self.settings.stage));
        scope.cache.indexes = indexes(&self.settings, &self.recorder, &scope.policy);
        Arc::new(scope)
    }

    /// The same policy on threads that may write even under `--stage`, for what the person decides in a review.
    /// It opens files, so it may block.
    pub fn scope_of_the_person(&self, scope: &Scope) -> Arc<Scope> {
        let wall = self.shared.wall(&self.recorder, false);
        Arc::new(Scope::new(scope.policy.clone(), None, None, wall))
    }

    /// A parser with a cache of its own.
    pub fn documents(&self) -> Parser {
        Parser::new(sandbox::own_program())
    }

    pub fn set_scope(&self, scope: Arc<Scope>) {
        *self.scope.write().unwrap_or_else(PoisonError::into_inner) = scope;
    }

    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    pub fn has_history(&self) -> bool {
        self.recorder.has_history()
    }

    pub fn is_audited(&self) -> bool {
        self.shared.audit.is_some()
    }

    pub fn record(&self, entry: &Entry) -> io::Result<()> {
        self.shared.audit.as_ref().map_or(Ok(()), |audit| audit.record(self.settings.changes.user.as_deref(), entry))
    }

    pub fn admit(&self) -> io::Result<()> {
        self.shared.audit.as_ref().map_or(Ok(()), Audit::admit)
    }

    /// Settles what a killed process left behind now, rather than at the first call.
    pub async fn recover(self: Arc<Self>) {
        let scope = self.scope();
        if scope.recovered.get().is_none() {
            let _ = timeout(PATIENCE, scope.spawn(move |scope| self.recover_in(scope))).await;
        }
    }

    fn recover_in(&self, scope: &Scope) {
        scope.recovered.get_or_init(|| {
            if !self.settings.stage {
                self.recorder.recover(&scope.policy);
            }
        });
    }

    fn context<'a>(
        &'a self,
        scope: &'a Scope,
        control: &'a Arc<Control>,
        caller: &'a Caller,
        reply_bytes: usize,
    ) -> Context<'a> {
        Context {
            policy: &scope.policy,
            control,
            reply_bytes,
            form: Form::Agent,
            makes_parents: false,
            caller,
            recorder: &self.recorder,
            stage: self.stage.as_ref(),
            documents: &self.shared.documents,
            cache: &scope.cache,
        }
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
}

fn indexes(settings: &Settings, recorder: &Recorder, policy: &Policy) -> Option<Indexes> {
    recorder.folder().filter(|_| settings.index).map(|own| Indexes::new(own, policy))
}

/// A workspace on `project` in a temporary folder, with room for so many jobs at once.
#[cfg(test)]
pub fn for_tests(threads: usize) -> (tempfile::TempDir, Arc<Workspace>) {
    for_tests_with(threads, |_| {})
}

#[cfg(test)]
fn for_tests_with(threads: usize, adjust: fn(&mut crate::settings::Options)) -> (tempfile::TempDir, Arc<Workspace>) {
    let top = tempfile::tempdir().unwrap();
    let project = top.path().join("project");
    std::fs::create_dir(&project).unwrap();
    let mut options = crate::settings::Options {
        dirs: vec![project.clone()],
        notes: Some(project),
        state_dir: Some(top.path().join("state")),
        sandbox: Some(Sandbox::Off),
        ..Default::default()
    };
    adjust(&mut options);
    let settings = Settings::new(options, None).unwrap();
    let (policies, shared) = (settings.policies().unwrap(), Arc::new(Shared::new(&settings).unwrap()));
    (top, Arc::new(Workspace::new(settings, policies, shared, Tenant::new(threads))))
}
