//! Running one call on a sealed thread, and watching it for progress, a stall or a cancellation.

use std::{sync::Arc, time::Duration};

use batas_boundary::Policy;
use batas_call::{Abandoned, Control, Error, PATIENCE, Result};
use batas_tools::{Caller, Context, archive::Naming, archive::Unpacking, log::through_stage};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Scope, Workspace};
use crate::settings::Sandbox;

/// How often a running call is looked at, to report its progress or notice a stall.
const TICK: Duration = Duration::from_millis(200);

/// Who asks for a call, and waits for it.
#[derive(Default)]
pub struct Request {
    pub caller: Caller,
    /// The limit on the reply's text.
    pub reply_bytes: usize,
    /// For the archives that a call reads in.
    pub naming: Naming,
    pub cancelled: CancellationToken,
    /// Is told how much work has been done, but never after a cancellation.
    pub on_progress: Option<Box<dyn Fn(u64) + Send + Sync>>,
}

/// How one try at a job ended.
struct Attempt<T> {
    outcome: Result<T>,
    /// The job ran to its end and never began to commit, so running it again cannot do anything twice.
    is_repeatable: bool,
}

impl<T> Attempt<T> {
    fn given_up(error: Error) -> Self {
        Self { outcome: Err(error), is_repeatable: false }
    }
}

impl Workspace {
    /// Runs `job` on a sealed thread. If it met an allowed directory that has been replaced, the directory
    /// is opened anew, and a job that only read, or that failed before changing anything, is run once more.
    pub async fn run<T, F>(self: &Arc<Self>, request: &Request, only_reads: bool, job: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&Context, &Scope) -> Result<T> + Send + Sync + 'static,
    {
        let (job, scope) = (Arc::new(job), self.scope());
        let first = self.attempt(&scope, request, only_reads, Arc::clone(&job)).await;
        if self.settings.sandbox == Sandbox::Strict || !scope.policies().any(Policy::is_outdated) {
            return first.outcome;
        }
        match self.reopen(scope).await {
            Some(scope) if first.is_repeatable && (only_reads || first.outcome.is_err()) => {
                self.attempt(&scope, request, only_reads, job).await.outcome
            }
            _ => first.outcome,
        }
    }

    async fn attempt<T, F>(
        self: &Arc<Self>,
        scope: &Arc<Scope>,
        request: &Request,
        only_reads: bool,
        job: Arc<F>,
    ) -> Attempt<T>
    where
        T: Send + 'static,
        F: Fn(&Context, &Scope) -> Result<T> + Send + Sync + 'static,
    {
        let refused = |message: &str| Attempt::given_up(Error::refused(message));
        let place = tokio::select! {
            biased;
            () = request.cancelled.cancelled() => return Attempt::given_up(Error::Abandoned),
            place = self.tenant.thread_place() => place,
        };
        let Some(place) = place else {
            return refused("Too many earlier calls are still stuck, as on a stalled mount. Nothing was changed.");
        };
        let control = Arc::new(Control::default());
        let (workspace, its_control) = (Arc::clone(self), Arc::clone(&control));
        let (caller, reply_bytes) = (request.caller.clone(), request.reply_bytes);
        let naming = request.naming.clone();
        let mut running = scope.spawn(move |scope| {
            scope.policies().for_each(batas_boundary::Policy::begin_call);
            workspace.recover_in(scope);
            through_stage(&workspace.context(scope, &its_control, &caller, reply_bytes), only_reads, |cx| {
                let unpacking = || Unpacking::new(cx.documents, cx.control, cx.recorder.folder());
                let reading = only_reads.then(|| unpacking().policy(cx.policy, naming));
                job(&Context { policy: reading.as_ref().unwrap_or(cx.policy), ..*cx }, scope)
            })
        });
        tokio::select! {
            biased;
            finished = &mut running => match finished {
                Ok(Ok(outcome)) => Attempt { outcome, is_repeatable: control.abandon() == Abandoned::Cleanly },
                Ok(Err(cause)) => {
                    tracing::error!("{cause}");
                    refused("The server could not enter its sandbox, so nothing was done. Restart it.")
                }
                Err(_) => refused(&format!("Internal error. {}", consequence(&control))),
            },
            () = cancelled_before_commit(request, &control) => {
                place.keep_for(running, PATIENCE);
                Attempt::given_up(Error::Abandoned)
            }
            () = report_progress_until_stalled(request, &control) => {
                place.keep_for(running, Duration::ZERO);
                refused(&format!(
                    "Timed out: the call made no progress for {} s. The path may be on a stalled mount, or locked by another program. {}",
                    PATIENCE.as_secs(),
                    consequence(&control)
                ))
            }
        }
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
async fn cancelled_before_commit(request: &Request, control: &Control) {
    request.cancelled.cancelled().await;
    if control.abandon() == Abandoned::WhileCommitting {
        std::future::pending::<()>().await;
    }
}

async fn report_progress_until_stalled(request: &Request, control: &Control) {
    let (mut seen, mut since) = (0, Instant::now());
    while since.elapsed() < PATIENCE {
        sleep(TICK).await;
        let progress = control.progress();
        if progress > seen {
            (seen, since) = (progress, Instant::now());
            if let Some(report) = request.on_progress.as_ref().filter(|_| !request.cancelled.is_cancelled()) {
                report(progress);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::workspace::for_tests;

    #[cfg(unix)]
    #[tokio::test]
    async fn a_change_that_failed_part_way_is_never_tried_again() {
        use std::{
            fs,
            sync::atomic::{AtomicUsize, Ordering::SeqCst},
        };

        for (commits, expected_runs) in [(false, 2), (true, 1)] {
            let (top, workspace) = for_tests(1);
            let project = top.path().join("project");
            fs::remove_dir(&project).unwrap();
            fs::create_dir(&project).unwrap();
            let runs = Arc::new(AtomicUsize::new(0));
            let its_runs = Arc::clone(&runs);
            let job = move |cx: &Context, _: &Scope| {
                its_runs.fetch_add(1, SeqCst);
                if commits {
                    cx.control.begin_commit()?;
                }
                batas_tools::read::info(cx, "absent")
            };
            assert!(workspace.run(&Request::default(), false, job).await.is_err());
            assert_eq!(runs.load(SeqCst), expected_runs);
        }
    }

    /// Or else unpacking a large archive would count as a stall, and could not be cancelled.
    #[tokio::test]
    async fn waiting_for_the_child_that_unpacks_counts_as_progress() {
        let (top, workspace) = for_tests(1);
        let mut progress = Vec::new();
        // Neither can be extracted, and only the second is given to a child.
        for content in [&b"no archive"[..], b"\x1F\x8B\x08 damaged"] {
            std::fs::write(top.path().join("project/a.gz"), content).unwrap();
            let job = |cx: &Context, _: &Scope| {
                let steps = r#"{"changes": [{"op": "extract", "path": "a.gz", "destination": "."}]}"#;
                assert!(
                    batas_tools::change::apply_changes(cx, &serde_json::from_str(steps).unwrap(), &|_| true).is_err()
                );
                Ok(cx.control.progress())
            };
            progress.push(workspace.run(&Request::default(), false, job).await.unwrap());
        }
        assert!(progress[1] > progress[0], "{progress:?}");
    }

    #[tokio::test]
    async fn a_cancelled_job_keeps_its_thread_counted_until_it_ends() {
        let (_top, workspace) = for_tests(1);
        let (request, gate) = (Request::default(), Arc::new(Barrier::new(2)));
        let (cancelled, its_gate) = (request.cancelled.clone(), Arc::clone(&gate));
        let stubborn = move |_: &Context, _: &Scope| {
            cancelled.cancel();
            its_gate.wait();
            Ok(())
        };
        assert!(matches!(workspace.run(&request, true, stubborn).await, Err(Error::Abandoned)));
        let has_place = futures_util::FutureExt::now_or_never(workspace.tenant.thread_place()).is_some();
        gate.wait();
        assert!(!has_place);
        workspace.run(&Request::default(), true, |_, _| Ok(())).await.unwrap();
    }

    #[tokio::test]
    async fn a_commit_that_outlasts_its_cancellation_reports_no_progress() {
        let (_top, workspace) = for_tests(1);
        let request =
            Request { on_progress: Some(Box::new(|_| panic!("progress was reported"))), ..Request::default() };
        let cancelled = request.cancelled.clone();
        let committing = move |cx: &Context, _: &Scope| {
            cx.control.begin_commit()?;
            cancelled.cancel();
            cx.control.advance(1)?;
            std::thread::sleep(3 * TICK);
            Ok(())
        };
        workspace.run(&request, false, committing).await.unwrap();
    }
}
