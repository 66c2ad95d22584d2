//! New content for many files as one change.

use batas_boundary::{Location, Meta};

use super::{
    commit::{cause, commit},
    revise::read_to_edit,
    spool::Spool,
};
use crate::{
    Context, Reply, Result,
    apply::{Done, changed_meanwhile},
    edit::syntax::Syntax,
    plan::{Content, Plan, Stamp, Step},
};

/// How many files that a change leaves invalid are named.
const BROKEN_NAMED: usize = 3;

/// A file to rewrite, as it was when it was chosen.
#[derive(Clone, Debug)]
pub struct Planned {
    pub location: Location,
    pub meta: Meta,
}

/// Rewrites `files` as one entry in history, under the name `tool`. `produce` is given each file's
/// index and bytes in turn, and gives its new bytes.
///
/// Nothing is changed if any file is not as planned, is a document, is over
/// [`MAX_EDIT_BYTES`](super::MAX_EDIT_BYTES) or fails. The reply has no text yet.
pub fn rewrite_all(
    cx: &Context,
    tool: &str,
    files: &[Planned],
    mut produce: impl FnMut(usize, &[u8]) -> Result<Vec<u8>>,
) -> Result<Reply> {
    let (policy, mut spool, mut plan) = (cx.policy.for_many_paths(), Spool::new(cx.recorder), Plan::default());
    let mut broken = Vec::new();
    for (index, Planned { location, meta }) in files.iter().enumerate() {
        cx.control.advance(1)?;
        let target = policy.target_at(location)?;
        let file = target.open_file()?;
        if Stamp::of(file.meta()) != Stamp::of(meta) {
            return Err(changed_meanwhile(&target.shown()));
        }
        let old = read_to_edit(cx, file)?;
        let new = produce(index, &old)?;
        if new != old {
            let syntax =
                Syntax::of(target.name(), old.len().max(new.len()) as u64).filter(|_| broken.len() < BROKEN_NAMED);
            broken.extend(syntax.and_then(|syntax| syntax.broken(&target.shown(), &old, &new)));
            let mut content = Content::of(new);
            spool.keep(&mut content)?;
            plan.steps.push(Step::rewrite(location.clone(), meta, content));
        }
    }
    let reply = Done { version: None, ..commit(cx, cause(cx, tool), plan, None)? }.reply("");
    Ok(broken.into_iter().fold(reply, Reply::notice))
}
