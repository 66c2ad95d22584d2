//! The policy in force and the threads that are sealed to it. Both are replaced together.

use std::{
    cell::Cell,
    sync::{Arc, OnceLock},
    time::Duration,
};

use batas_boundary::{
    Policy,
    wall::{Seal, WallError},
};
use batas_search::Cache;
use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
};

use super::sandbox::Wall;

const IDLE_THREAD_LIFETIME: Duration = Duration::from_secs(5);

pub struct Scope {
    pub policy: Policy,
    pub notes: Option<Arc<Policy>>,
    /// How the client's Roots have moved the boundary, in a sentence.
    pub roots_remark: Option<String>,
    pub cache: Cache,
    /// Set once what a killed process left behind in these directories has been settled.
    pub recovered: OnceLock<()>,
    /// `None` if there is no kernel wall.
    seal: Option<Result<Seal, WallError>>,
    /// Used only for its blocking pool, which starts threads on demand and retires idle ones.
    pool: Option<Runtime>,
}

impl Scope {
    /// `wall` is `None` if threads are not to be sealed.
    pub fn new(policy: Policy, notes: Option<Arc<Policy>>, roots_remark: Option<String>, wall: Option<Wall>) -> Self {
        let pool =
            Builder::new_current_thread().thread_name("batas-files").thread_keep_alive(IDLE_THREAD_LIFETIME).build();
        let pool = Some(pool.expect("a runtime without drivers needs nothing from the system"));
        let mut scope =
            Self { policy, notes, roots_remark, cache: Cache::default(), recovered: OnceLock::new(), seal: None, pool };
        scope.seal = wall.map(|wall| wall.seal(&scope.policies().collect::<Vec<_>>()));
        scope
    }

    pub fn policies(&self) -> impl Iterator<Item = &Policy> {
        [&self.policy].into_iter().chain(self.notes.as_deref())
    }

    /// Runs `job` on a thread sealed to this scope, or not at all. The calling thread must not be
    /// sealed to another scope, since a new thread would inherit that seal too.
    pub fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> JoinHandle<Result<T, String>> {
        let scope = Arc::clone(self);
        let pool = self.pool.as_ref().expect("the pool is taken only on drop");
        pool.spawn_blocking(move || scope.seal_this_thread().map(|()| job(&scope)))
    }

    fn seal_this_thread(&self) -> Result<(), String> {
        thread_local!(static IS_SEALED: Cell<bool> = const { Cell::new(false) });
        if let Some(seal) = self.seal.as_ref().filter(|_| !IS_SEALED.get()) {
            seal.as_ref().map_err(ToString::to_string)?.apply().map_err(|error| error.to_string())?;
            IS_SEALED.set(true);
        }
        Ok(())
    }
}

impl Drop for Scope {
    /// An ordinary drop would wait for threads that a stalled mount may hold for ever.
    fn drop(&mut self) {
        if let Some(pool) = self.pool.take() {
            pool.shutdown_background();
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use batas_boundary::{Rules, wall::landlock_abi};

    use super::*;

    #[tokio::test]
    async fn a_job_that_bypasses_the_handles_meets_the_kernel() {
        if landlock_abi().is_none() {
            return batas_testing::cannot_run("this kernel has no Landlock");
        }
        let (inside, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (policy, _) = Policy::new(&Rules { dirs: vec![inside.path().into()], ..Rules::default() }).unwrap();
        let scope = Arc::new(Scope::new(policy, None, None, Some(Wall::default())));
        for folder in [&inside, &outside] {
            let file = folder.path().join("made");
            let _ = scope.spawn(|_| fs::write(file, "x")).await.unwrap().unwrap();
        }
        assert!(inside.path().join("made").exists());
        assert!(!outside.path().join("made").exists());
    }

    #[tokio::test]
    async fn under_a_stage_the_kernel_lets_a_job_read_the_folder_and_not_change_it() {
        if landlock_abi().is_none() {
            return batas_testing::cannot_run("this kernel has no Landlock");
        }
        let (top, workspace) = crate::workspace::for_tests_with(1, |options| {
            (options.stage, options.sandbox) = (true, None);
        });
        let (old, new) = (top.path().join("project/old"), top.path().join("project/new"));
        fs::write(&old, "old").unwrap();
        let paths = (old.clone(), new.clone());
        let job = move |_: &Scope| {
            let (old, new) = paths;
            let _ = (fs::write(&old, "x"), fs::write(&new, "x"), fs::rename(&old, &new), fs::remove_file(&old));
            fs::read_to_string(old)
        };
        assert_eq!(workspace.scope().spawn(job).await.unwrap().unwrap().unwrap(), "old");
        assert!(old.exists() && !new.exists());

        // What the person decides in a review may write there and nowhere else, and leaves the tools' threads as they were.
        let (person, outside) = (workspace.scope_of_the_person(&workspace.scope()), top.path().join("outside"));
        for (scope, path, may_write) in
            [(&person, &old, true), (&person, &outside, false), (&workspace.scope(), &new, false)]
        {
            let path = path.clone();
            assert_eq!(scope.spawn(|_| fs::write(path, "x")).await.unwrap().unwrap().is_ok(), may_write);
        }
    }
}
