//! Finds, among very many areas, those that overlap a given one.
//!
//! The areas are sorted so that neighbours are alike, and a binary tree holds the bounds of each run of them. A
//! search enters only the branches whose bounds it overlaps. What it finds is taken out and the bounds shrink, so
//! 200,000 running totals that each read all the rows above are found once each, and not once for every row.

use batas_documents::model::{Address, Area};

const LEAF_AREAS: usize = 8;

/// An [`Area`] in 12 bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bounds {
    left: u16,
    right: u16,
    top: u32,
    bottom: u32,
}

impl Bounds {
    /// It overlaps nothing, and adds nothing to a union.
    const NONE: Self = Self { left: u16::MAX, right: 0, top: u32::MAX, bottom: 0 };

    pub(crate) fn of(Area { first, last }: Area) -> Self {
        Self { left: first.column as u16, right: last.column as u16, top: first.row as u32, bottom: last.row as u32 }
    }

    pub(crate) fn area(self) -> Area {
        Area {
            first: Address { row: self.top as usize, column: self.left.into() },
            last: Address { row: self.bottom as usize, column: self.right.into() },
        }
    }

    fn overlaps(self, other: Self) -> bool {
        self.left <= other.right && other.left <= self.right && self.top <= other.bottom && other.top <= self.bottom
    }

    fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            right: self.right.max(other.right),
            top: self.top.min(other.top),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

/// Each area comes with a number, which says whose it is.
pub(crate) struct Areas {
    entries: Vec<(Bounds, u32)>,
    /// The root is at 1, the children of `n` are at `2n` and `2n + 1`, and the second half are the leaves.
    tree: Vec<Bounds>,
}

impl Areas {
    pub(crate) fn new(mut entries: Vec<(Bounds, u32)>) -> Self {
        entries.sort_unstable();
        let leaves = entries.len().div_ceil(LEAF_AREAS).next_power_of_two();
        let mut tree = vec![Bounds::NONE; 2 * leaves];
        for (index, (bounds, _)) in entries.iter().enumerate() {
            let leaf = &mut tree[leaves + index / LEAF_AREAS];
            *leaf = leaf.union(*bounds);
        }
        for node in (1..leaves).rev() {
            tree[node] = tree[2 * node].union(tree[2 * node + 1]);
        }
        Self { entries, tree }
    }

    /// Takes out the areas that overlap `area`, and adds their numbers to `found`.
    pub(crate) fn take_overlapping(&mut self, area: Area, found: &mut Vec<u32>) {
        self.take_below(1, Bounds::of(area), found);
    }

    fn take_below(&mut self, node: usize, wanted: Bounds, found: &mut Vec<u32>) {
        if !self.tree[node].overlaps(wanted) {
            return;
        }
        let Some(leaf) = node.checked_sub(self.tree.len() / 2) else {
            self.take_below(2 * node, wanted, found);
            self.take_below(2 * node + 1, wanted, found);
            self.tree[node] = self.tree[2 * node].union(self.tree[2 * node + 1]);
            return;
        };
        self.tree[node] = Bounds::NONE;
        for (bounds, owner) in self.entries[leaf * LEAF_AREAS..].iter_mut().take(LEAF_AREAS) {
            if bounds.overlaps(wanted) {
                found.push(*owner);
                *bounds = Bounds::NONE;
            }
            self.tree[node] = self.tree[node].union(*bounds);
        }
    }
}
