//! The order of blocks by their places alone: column by column, and each from the top down.

use hayro_interpret::kurbo::Rect;

/// The numbers of `rects` in that order.
pub(super) fn order(rects: &[Rect]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut pending = vec![(0..rects.len()).collect::<Vec<_>>()];
    while let Some(mut members) = pending.pop() {
        let mut parts = columns(rects, &members);
        if parts.len() == 1 {
            parts = tiers(rects, &members);
        }
        if parts.len() > 1 {
            pending.extend(parts.into_iter().rev());
        } else {
            members.sort_by(|a, b| rects[*a].y0.total_cmp(&rects[*b].y0));
            order.extend(members);
        }
    }
    order
}

fn columns(rects: &[Rect], members: &[usize]) -> Vec<Vec<usize>> {
    parted(members, |id| (rects[id].x0, rects[id].x1))
}

/// The parts that stand one under another. Columns whose paragraphs happen to end level stay in one.
fn tiers(rects: &[Rect], members: &[usize]) -> Vec<Vec<usize>> {
    let mut tiers: Vec<Vec<usize>> = Vec::new();
    for part in parted(members, |id| (rects[id].y0, rects[id].y1)) {
        let goes_on = |tier: &&mut Vec<usize>| {
            columns(rects, tier).len() > 1 && columns(rects, &[tier.as_slice(), &part].concat()).len() > 1
        };
        match tiers.last_mut().filter(goes_on) {
            Some(tier) => tier.extend(part),
            None => tiers.push(part),
        }
    }
    tiers
}

/// Parts `members` at each point of an axis that none of them reaches over.
fn parted(members: &[usize], reach: impl Fn(usize) -> (f64, f64)) -> Vec<Vec<usize>> {
    let mut members = members.to_vec();
    members.sort_by(|a, b| reach(*a).0.total_cmp(&reach(*b).0));
    let (mut parts, mut end) = (Vec::<Vec<usize>>::new(), f64::MIN);
    for id in members {
        match parts.last_mut().filter(|_| reach(id).0 < end) {
            Some(part) => part.push(id),
            None => parts.push(vec![id]),
        }
        end = end.max(reach(id).1);
    }
    parts
}
