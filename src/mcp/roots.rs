//! A client's Roots, which are deprecated since 2026-07-28. Nothing outside this file knows how they work.
//!
//! A client that shook hands is sent `roots/list`, at the start and whenever it says that its Roots have
//! changed. From 2026-07-28 on the server sends no requests and hears of no changes. It answers each
//! call with the question instead, and the client repeats the call with its Roots.

#![expect(deprecated, reason = "clients still send Roots")]

use std::{
    path::Path,
    pin::pin,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use batas_boundary::{Directory, Policy, printable_path};
use batas_call::{PATIENCE, clip};
use rmcp::{
    ErrorData, Peer, RoleServer, ServiceError,
    model::{
        InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult, ProtocolVersion, RequestMetaObject,
        ServerResult,
    },
};
use serde_json::Value;
use tokio::{task::spawn_blocking, time::timeout};
use tokio_util::sync::CancellationToken;

use super::order::Order;
use crate::{audit::Entry, settings::RootsMode, uri, workspace::Workspace};

/// How long calls wait for the client to name its Roots. A later answer still applies when it comes.
const ANSWER_TIME: Duration = Duration::from_secs(5);
/// Each Root holds a descriptor.
const MAX_ROOTS: usize = 256;
/// Our name for the question, under which the client answers it.
const QUESTION: &str = "roots";

/// Where a call stands in the round trip of 2026-07-28.
pub enum RoundTrip {
    NotNeeded,
    /// The call is not run, and this is its result.
    Ask(Box<ServerResult>),
    /// The call came with the URIs of its Roots.
    Named(Vec<String>),
}

pub struct Roots {
    workspace: Arc<Workspace>,
    peer: Peer<RoleServer>,
    order: Order,
    started_with: Vec<Directory>,
    /// Whether an update is waiting that has not asked the client yet, and so will learn the newest Roots.
    is_queued: AtomicBool,
    /// Ends the wait for a late answer to the previous question.
    superseded: Mutex<CancellationToken>,
    have_been_in_force: AtomicBool,
    /// What the newest call came with, which is in force by the turn of the next.
    last_named: Mutex<Option<Vec<String>>>,
}

impl Roots {
    pub fn new(workspace: Arc<Workspace>, peer: Peer<RoleServer>, order: Order) -> Self {
        Self {
            started_with: workspace.scope().policy.directories(),
            workspace,
            peer,
            order,
            is_queued: AtomicBool::new(false),
            superseded: Mutex::default(),
            have_been_in_force: AtomicBool::new(false),
            last_named: Mutex::default(),
        }
    }

    /// Whether this client has Roots, and they matter.
    pub fn apply_here(&self) -> bool {
        self.are_offered() && self.workspace.settings.roots != RootsMode::Ignore
    }

    fn are_offered(&self) -> bool {
        self.peer.peer_info().is_some_and(|client| client.capabilities.roots.is_some())
    }

    /// In this version Roots never widen what the operator named. They count only where they are to
    /// confine it, or where nothing was named.
    pub fn round_trip(&self, meta: &RequestMetaObject, responses: Option<Value>) -> Result<RoundTrip, ErrorData> {
        let settings = &self.workspace.settings;
        let matter = match settings.roots {
            RootsMode::Confine => true,
            RootsMode::Replace | RootsMode::Merge => !settings.has_directories,
            RootsMode::Ignore => false,
        };
        let is_needed = matter
            && meta.protocol_version() == Some(ProtocolVersion::V_2026_07_28)
            && meta.client_capabilities().is_some_and(|client| client.roots.is_some());
        if !is_needed {
            return Ok(RoundTrip::NotNeeded);
        }
        let Some(answer) = responses.and_then(|mut responses| responses.get_mut(QUESTION).map(Value::take)) else {
            let questions = [(QUESTION.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()))];
            let result = InputRequiredResult::from_input_requests(questions.into());
            return Ok(RoundTrip::Ask(Box::new(ServerResult::InputRequiredResult(result))));
        };
        let answer = serde_json::from_value(answer)
            .map_err(|_| ErrorData::invalid_params("inputResponses.roots is not a result of roots/list", None))?;
        Ok(RoundTrip::Named(uris_in(answer)))
    }

    /// Takes a place in the order at once, unless these are the Roots of the call before. The future applies them.
    pub fn update_to(self: &Arc<Self>, uris: Vec<String>) -> Option<impl Future<Output = ()> + use<>> {
        let mut last_named = self.last_named.lock().unwrap_or_else(PoisonError::into_inner);
        if last_named.as_ref() == Some(&uris) {
            return None;
        }
        *last_named = Some(uris.clone());
        let (roots, turn) = (Arc::clone(self), self.order.alone());
        Some(async move {
            let _turn = turn.await;
            roots.apply(uris).await;
        })
    }

    /// Takes a place in the order at once, as a change does. The future asks the client and applies its answer.
    pub fn update(self: &Arc<Self>) -> Option<impl Future<Output = ()> + use<>> {
        if self.are_offered() && !self.apply_here() {
            self.workspace.scope().policy.mention_ignored_roots();
        }
        if !self.apply_here() || self.is_queued.swap(true, Ordering::Relaxed) {
            return None;
        }
        let (roots, turn) = (Arc::clone(self), self.order.alone());
        Some(async move {
            let turn = turn.await;
            roots.is_queued.store(false, Ordering::Relaxed);
            let superseded = CancellationToken::new();
            std::mem::replace(
                &mut *roots.superseded.lock().unwrap_or_else(PoisonError::into_inner),
                superseded.clone(),
            )
            .cancel();
            let mut answer = pin!(roots.peer.list_roots());
            if let Ok(answer) = timeout(ANSWER_TIME, &mut answer).await {
                return roots.apply_answer(answer).await;
            }
            tracing::warn!("the client has not answered roots/list; the allowed directories stay as they are");
            drop(turn);
            let late = async { (answer.await, roots.order.alone().await) };
            if let Some((answer, _turn)) = superseded.run_until_cancelled(late).await {
                roots.apply_answer(answer).await;
            }
        })
    }

    async fn apply_answer(self: &Arc<Self>, answer: Result<ListRootsResult, ServiceError>) {
        match answer {
            Ok(answer) => {
                *self.last_named.lock().unwrap_or_else(PoisonError::into_inner) = None;
                self.apply(uris_in(answer)).await;
            }
            Err(error) => {
                let error = error.to_string();
                tracing::warn!("roots/list failed ({:?}); the allowed directories stay as they are", clip(&error, 200));
            }
        }
    }

    async fn apply(self: &Arc<Self>, uris: Vec<String>) {
        // Roots are opened off the sealed threads, and a stalled one counts as no Roots at all.
        let roots = Arc::clone(self);
        let opening = spawn_blocking(move || roots.policy_for(uris.iter().filter_map(|uri| directory(uri)).collect()));
        let chosen =
            timeout(PATIENCE, opening).await.ok().and_then(Result::ok).unwrap_or_else(|| self.policy_for(Vec::new()));
        if let Some((policy, remark)) = chosen {
            self.have_been_in_force.store(true, Ordering::Relaxed);
            self.workspace.set_scope(self.workspace.new_scope(policy, self.workspace.scope().notes.clone(), remark));
        }
        let scope = self.workspace.scope();
        let _ = self.workspace.record(&Entry::boundary("roots", &scope.policy));
        let now = describe(&scope.policy.directories());
        match &scope.roots_remark {
            Some(remark) => {
                tracing::warn!("{remark} Started with: {}. Now allowed: {now}", describe(&self.started_with))
            }
            None => tracing::info!("allowed directories, after the client named its Roots: {now}"),
        }
        Arc::clone(&self.workspace).recover().await;
    }

    /// `None` if the directories stay: until some Root has been in force, having none revokes nothing.
    fn policy_for(&self, roots: Vec<Directory>) -> Option<(Policy, Option<String>)> {
        let mode = self.workspace.settings.roots;
        let roots = if mode == RootsMode::Confine { overlap(&roots, &self.started_with) } else { roots };
        if roots.is_empty() && !self.have_been_in_force.load(Ordering::Relaxed) {
            return None;
        }
        let directories = if mode == RootsMode::Merge { [self.started_with.clone(), roots].concat() } else { roots };
        let policy = self.workspace.scope().policy.with_directories(directories);
        let remark = remark(&self.started_with, &policy.directories());
        Some((policy, remark.map(str::to_owned)))
    }
}

fn uris_in(answer: ListRootsResult) -> Vec<String> {
    answer.roots.into_iter().take(MAX_ROOTS).map(|root| root.uri).collect()
}

fn directory(uri: &str) -> Option<Directory> {
    let path = uri::root_path(uri).map_err(str::to_owned);
    let resolved = path.and_then(|path| Directory::resolve(Path::new(&path)).map_err(|error| error.to_string()));
    resolved.inspect_err(|reason| tracing::warn!("skipping the Root {:?}: {reason}", clip(uri, 500))).ok()
}

fn overlap(roots: &[Directory], limits: &[Directory]) -> Vec<Directory> {
    let within = |root: &Directory| -> Vec<Directory> {
        if covers(limits, root) {
            return vec![root.clone()];
        }
        let inner: Vec<_> = limits.iter().filter(|limit| limit.real.starts_with(&root.real)).cloned().collect();
        if inner.is_empty() {
            tracing::warn!(
                "ignoring the Root {}: it is outside the directories that Roots are confined to",
                printable_path(&root.given)
            );
        }
        inner
    };
    roots.iter().flat_map(within).collect()
}

fn covers(directories: &[Directory], other: &Directory) -> bool {
    directories.iter().any(|directory| other.real.starts_with(&directory.real))
}

fn remark(before: &[Directory], now: &[Directory]) -> Option<&'static str> {
    let is_wider = !now.iter().all(|directory| covers(before, directory));
    let has_lost = !before.iter().all(|directory| covers(now, directory));
    match (is_wider, has_lost) {
        _ if now.is_empty() => Some("The client's Roots name no usable directory, so all access is revoked."),
        _ if before.is_empty() => None,
        (true, true) => Some("The client's Roots replaced the command-line directories."),
        (true, false) => Some("The client's Roots widened access beyond the command-line directories."),
        (false, true) => Some("The client's Roots narrowed the command-line directories."),
        (false, false) => None,
    }
}

pub fn describe(directories: &[Directory]) -> String {
    if directories.is_empty() {
        return "none".to_owned();
    }
    directories.iter().map(|directory| printable_path(&directory.given)).collect::<Vec<_>>().join(", ")
}
