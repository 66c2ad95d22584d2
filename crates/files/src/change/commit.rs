//! Where a tool's plan goes.

use crate::{
    Context, Result,
    apply::{Actor, Cause, Done, Locked, apply},
    plan::Plan,
};

pub fn cause(cx: &Context, tool: &str) -> Cause {
    Cause::new(tool, cx.caller.client(), cx.changes.connection)
}

pub fn commit(cx: &Context, cause: Cause, plan: Plan, held: Option<&Locked>) -> Result<Done> {
    if cx.changes.is_staging() {
        return crate::stage::add(cx, &cause, plan);
    }
    apply(Actor::of(cx), &cause, plan, held)
}
