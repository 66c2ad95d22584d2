//! From the locations in a plan to handles.

use std::{cell::OnceCell, path::Path};

use batas_boundary::{Location, Policy, Rules, Slot, Target};

use crate::Result;

/// The user's folders under a policy, and the shelf: the folder of history's into which a deletion that is too large
/// to save is moved. A plan treats that as any other move, and only this type knows that the shelf has no rules.
pub struct Places<'a> {
    pub policy: &'a Policy,
    shelf: Option<&'a Path>,
    shelf_policy: OnceCell<Option<Policy>>,
}

impl<'a> Places<'a> {
    pub fn new(policy: &'a Policy, shelf: Option<&'a Path>) -> Self {
        Self { policy, shelf, shelf_policy: OnceCell::new() }
    }

    pub fn shelf(&self) -> Option<&'a Path> {
        self.shelf
    }

    pub fn is_shelved(&self, location: &Location) -> bool {
        self.shelf == Some(&location.directory)
    }

    pub fn target(&self, location: &Location) -> Result<Target<'_>> {
        Ok(self.policy_for(location).target_at(location)?)
    }

    pub fn original(&self, location: &Location) -> Result<Target<'_>> {
        Ok(self.policy_for(location).original_at(location)?)
    }

    pub fn slot(&self, location: &Location) -> Result<Slot> {
        Ok(self.policy_for(location).slot_at(location)?)
    }

    /// As the caller may see it.
    pub fn shown(&self, location: &Location) -> String {
        match self.policy.show(location) {
            Some(shown) => shown,
            None if self.is_shelved(location) => "what history keeps of a large deletion".to_owned(),
            None => "a hidden path".to_owned(),
        }
    }

    fn policy_for(&self, location: &Location) -> &Policy {
        let open = || {
            let rules = Rules { dirs: vec![location.directory.clone()], hide_paths: true, ..Rules::default() };
            Some(Policy::new(&rules).ok()?.0)
        };
        self.is_shelved(location).then(|| self.shelf_policy.get_or_init(open).as_ref()).flatten().unwrap_or(self.policy)
    }
}
