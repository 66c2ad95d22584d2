//! Putting a plan into a policy's overlay, in the order in which it would be put on the disk.

use std::{collections::HashMap, sync::Arc, time::SystemTime};

use batas_boundary::{Item, Kind, Meta, Overlay, Policy};

use super::{Data, Plan, Step};
use crate::Result;

/// Afterwards `view` shows the tree as the plan leaves it. What it makes is dated `time`.
pub fn lay(view: &mut Policy, plan: &Plan, time: SystemTime) {
    let _ = lay_admitting(view, plan, time, |_, _| Ok(true));
}

/// As [`lay`]. Just before a step takes its name, `admits` is given the view and the step's index, and may leave it out.
pub fn lay_admitting(
    view: &mut Policy,
    plan: &Plan,
    time: SystemTime,
    mut admits: impl FnMut(&mut Policy, usize) -> Result<bool>,
) -> Result<()> {
    let overlay = view.overlay_mut();
    // Worked out first, since a copy is of the file as it is before the plan.
    let items = plan.steps.iter().enumerate().filter(|(_, step)| step.made().is_some() || step.is_rewrite());
    let mut items: HashMap<_, _> = items.map(|(index, step)| (index, item_of(step, overlay, time))).collect();
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_rewrite()) {
        overlay.set(&step.place().path(), items.remove(&index).unwrap_or(Item::Removed));
    }
    let mut moving = HashMap::new();
    for (index, path) in plan.departures() {
        let branch = overlay.take(&path);
        moving.extend(plan.steps[index].is_move.then_some((index, branch)));
    }
    for (index, path) in plan.arrivals() {
        if admits(view, index)? {
            match moving.remove(&index) {
                Some(branch) => view.overlay_mut().put(&path, branch),
                None => view.overlay_mut().set(&path, items.remove(&index).unwrap_or(Item::Removed)),
            }
        }
    }
    Ok(())
}

fn item_of(step: &Step, overlay: &Overlay, time: SystemTime) -> Item {
    let attributes = step.new_attributes.as_deref();
    let meta = |size, usual_mode, identity| {
        let own = step.seen.filter(|_| !step.is_remade()).map(|seen| seen.mode);
        let mode = attributes.map(|given| given.mode).or(own).unwrap_or(usual_mode);
        Meta::unwritten(step.kind, size, mode, attributes.and_then(|given| given.modified).unwrap_or(time), identity)
    };
    match (step.kind, step.new_content()) {
        (Kind::Directory, _) => Item::Folder(meta(0, 0o755, 0)),
        (Kind::Link, _) => Item::Link(meta(0, 0o777, 0), step.link.clone().unwrap_or_default()),
        (_, Some(content)) => match &content.data {
            Data::Disk(original) | Data::CopyOf(original) => overlay.copy_of(&original.path()),
            _ if step.revisions[0].at.is_some() => match overlay.copy_of(&step.place().path()) {
                Item::File(old, bytes) => {
                    let identity = old.inode.rotate_left(1) ^ content.hash.unwrap_or(0) as u64;
                    let whole = content.after(old.size, &*bytes);
                    Item::File(meta(whole.size, old.mode, identity), Arc::new(whole.data))
                }
                other => other,
            },
            // The hash stands for the inode, so that the file's version changes with its content.
            data => Item::File(meta(content.size, 0o644, content.hash.unwrap_or(0) as u64), Arc::new(data.clone())),
        },
        (_, None) => Item::Removed,
    }
}
