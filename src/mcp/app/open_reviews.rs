//! The reviews that one connection has open, each behind a secret that is replaced whenever its revision is.
//!
//! A review runs on threads of its own, which the kernel lets write in the allowed directories. Those that serve tools
//! stay as they are sealed, and never run anything for the page.

use std::sync::{Arc, Weak};

use batas_call::{Error, Result};
use batas_changes::{history::Recorder, review::Review};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{
    auth::{Digest, new_token},
    workspace::{Scope, Workspace},
};

/// Each holds its listing in memory. The page of one that was dropped says that it is over.
const MAX_REVIEWS: usize = 4;

#[derive(Default)]
pub struct OpenReviews {
    /// The one that was used last is last.
    reviews: Mutex<Vec<OpenReview>>,
}

struct OpenReview {
    review: Arc<Review>,
    /// No secret: the model is told it, so that it reaches the page through any chat.
    id: String,
    /// Until another is opened, its page may ask for a new secret.
    is_newest: bool,
    secret: Digest,
    /// What the secret is good for.
    revision: Option<String>,
    threads: Arc<Scope>,
    /// The server's scope at the time. The review ends with it, as when Roots change.
    origin: Weak<Scope>,
}

pub struct Opened {
    pub id: String,
    pub secret: String,
    pub is_of_stage: bool,
    pub files: usize,
}

impl OpenReviews {
    /// `None` if there is nothing to review.
    pub async fn open(&self, workspace: &Arc<Workspace>) -> Result<Option<Opened>> {
        let (origin, is_staging) = (workspace.scope(), workspace.settings.stage);
        let (its_workspace, its_origin) = (Arc::clone(workspace), Arc::clone(&origin));
        let prepare = move || {
            let recorder = Recorder::open(&its_workspace.settings.changes);
            (recorder, its_workspace.documents(), its_workspace.scope_of_the_person(&its_origin))
        };
        let (recorder, documents, threads) = tokio::task::spawn_blocking(prepare).await.map_err(internal)?;
        let opening = threads.spawn(move |scope| Review::in_chat(recorder, &scope.policy, is_staging, documents));
        let Some(review) = opening.await.map_err(internal)?.map_err(internal)?? else { return Ok(None) };

        let opened = Opened {
            id: format!("{:08x}", getrandom::u32().map_err(internal)?),
            secret: new_token().map_err(internal)?,
            is_of_stage: review.is_of_stage(),
            files: review.files_shown(),
        };
        let mut reviews = self.reviews.lock().await;
        if reviews.len() >= MAX_REVIEWS {
            reviews.remove(0);
        }
        let (secret, revision, origin) = (Digest::of(&opened.secret), review.revision(), Arc::downgrade(&origin));
        reviews.iter_mut().for_each(|open| open.is_newest = false);
        reviews.push(OpenReview {
            review: Arc::new(review),
            id: opened.id.clone(),
            is_newest: true,
            secret,
            revision,
            threads,
            origin,
        });
        Ok(Some(opened))
    }

    /// A new secret for a review whose page has none, in place of the last. `None` if the review is over.
    pub async fn resume(&self, workspace: &Workspace, id: &str) -> Result<Option<String>> {
        let (mut reviews, scope) = (self.reviews.lock().await, Arc::downgrade(&workspace.scope()));
        let goes_on =
            |open: &&mut OpenReview| open.is_newest && open.origin.ptr_eq(&scope) && !open.review.is_settled();
        let Some(open) = reviews.iter_mut().find(|open| open.id == id).filter(goes_on) else { return Ok(None) };
        let secret = new_token().map_err(internal)?;
        open.secret = Digest::of(&secret);
        Ok(Some(secret))
    }

    /// The answer and, if the secret is used up, the next one. `None` if the secret is not good.
    pub async fn answer(
        &self,
        workspace: &Workspace,
        secret: &str,
        request: String,
    ) -> Result<Option<(Value, Option<String>)>> {
        let (offered, scope) = (Digest::of(secret), Arc::downgrade(&workspace.scope()));
        // While it is off the list its secret opens nothing, and a call that is given up ends it.
        let mut open = {
            let mut reviews = self.reviews.lock().await;
            reviews.retain(|open| open.origin.ptr_eq(&scope));
            let Some(index) = reviews.iter().position(|open| open.secret == offered) else { return Ok(None) };
            reviews.remove(index)
        };
        let review = Arc::clone(&open.review);
        let answering = open.threads.spawn(move |_| review.answer(serde_json::from_str(&request).unwrap_or_default()));
        let answer = answering.await.map_err(internal)?.map_err(internal)?;

        let (revision, mut next) = (open.review.revision(), None);
        if revision != open.revision {
            open.secret = Digest::of(next.insert(new_token().map_err(internal)?));
            open.revision = revision;
        }
        self.reviews.lock().await.push(open);
        Ok(Some((answer, next)))
    }
}

fn internal(cause: impl std::fmt::Display) -> Error {
    tracing::error!("the review failed: {cause}");
    Error::refused("Internal error. The user can run `batas review` in a terminal.")
}
