//! Moving or deleting a folder takes its contents along, so they are judged too.
//!
//! A folder stays where it is if anything in it is restricted under its old name, or would be under its new one. There
//! is one exception, since nearly every project holds a `.git` or a `.env`: a folder may get another name in the same
//! parent if only the rules of `--safe` match in it, and each entry is as restricted afterwards as before. Both sides
//! are judged with their links, so a rename that would leave a link pointing past its secret is refused.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Denial, Error, Kind, Policy, Result, Slot, Target,
    guard::Guard,
    guard::links::{Link, other_names},
    names::{folded, folded_folder},
    route::Route,
    rules::Restriction,
    safe::Content,
    view::View,
};

/// The old or the new place of an entry, in the policy that it was found in.
#[derive(Clone, Copy)]
struct End<'a> {
    policy: &'a Policy,
    route: &'a Route,
}

impl Policy {
    /// Judges what goes along when a folder or link is moved to `to`, or with no `to` is deleted. `from` may belong to
    /// another policy, and is then judged only as it will be under its new name. `proceed` is asked for each folder
    /// looked into, and stops the search by returning false.
    pub fn check_contents_of(&self, from: &Target, to: Option<&Target>, proceed: &dyn Fn() -> bool) -> Result<()> {
        let Some(kind) = from.meta().map(|meta| meta.kind) else { return Ok(()) };
        let link = (kind == Kind::Link).then(|| from.read_link()).transpose()?;
        to.map_or(Ok(()), |to| to.check_arrival(from))?;
        let to = to.map(|to| End { policy: to.policy, route: &to.found.route });
        self.check_along(kind, link, End { policy: from.policy, route: &from.found.route }, to, proceed)
    }

    /// As [`Self::check_contents_of`], for deleting what is in a slot.
    pub fn check_removable(&self, slot: &Slot, proceed: &dyn Fn() -> bool) -> Result<()> {
        self.check_slots(slot, None, proceed)
    }

    /// Moves an entry without ever overwriting. It is judged before `commit` is asked, so an `Io` error of kind
    /// `CrossesDevices` means that the move is allowed.
    pub fn rename<E: From<Error>>(
        &self,
        from: &Slot,
        to: &Slot,
        proceed: &dyn Fn() -> bool,
        commit: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_slots(from, Some(to), proceed)?;
        commit()?;
        Ok(from.rename_to(to)?)
    }

    fn check_slots(&self, from: &Slot, to: Option<&Slot>, proceed: &dyn Fn() -> bool) -> Result<()> {
        let kind = from.meta()?.ok_or_else(|| Error::NotFound(from.shown()))?.kind;
        let link = (kind == Kind::Link).then(|| from.read_link()).transpose()?;
        let look = |most| Content::at(&from.parent, &from.name, most);
        to.map_or(Ok(()), |to| self.guard.check_found(self.view(), &to.route, look))?;
        let to = to.map(|to| End { policy: self, route: &to.route });
        self.check_along(kind, link, End { policy: self, route: &from.route }, to, proceed)
    }

    fn check_along(
        &self,
        kind: Kind,
        link: Option<PathBuf>,
        from: End,
        to: Option<End>,
        proceed: &dyn Fn() -> bool,
    ) -> Result<()> {
        let guard = &*self.guard;
        let own = Some(from).filter(|from| Arc::ptr_eq(&from.policy.guard, &self.guard));
        let (Some(named), Kind::Directory | Kind::Link) = (own.or(to), kind) else { return Ok(()) };
        let holds = |rule: &str| Err(Denial::Holds { path: named.route.printable(), rule: rule.to_owned() }.into());
        for End { route, .. } in own.into_iter().chain(to) {
            guard.read_only_below(&route.real).map_or(Ok(()), |rule| holds(&rule))?;
            guard.check_leads_to_no_directory(route)?;
        }
        let search = |source: View, folder: &Path| {
            let search = Search {
                guard,
                source,
                folder,
                is_behind_link: link.is_some(),
                is_rename: own.zip(to).is_some_and(|(from, to)| from.route.real.parent() == to.route.real.parent()),
                sides: [
                    own.map(|from| Side::new(guard, from, from.policy.view())),
                    to.map(|to| Side::new(guard, to, to.policy.view().after_move(source, folder, &to.route.real))),
                ],
            };
            search.restriction(proceed).map_err(|cause| named.route.fault(cause))?.map_or(Ok(()), holds)
        };
        let Some(target) = &link else { return search(from.policy.view(), &from.route.real) };
        if to.is_none() && !guard.is_link_to_a_rule(from) {
            return Ok(());
        }
        // A link is judged by what its folder holds. A relative one leads elsewhere once it has moved.
        own.into_iter().chain(to).try_for_each(|end| match end.policy.folder_behind(end.route, target) {
            Some(folder) => search(end.policy.view(), &folder),
            None => Ok(()),
        })
    }
}

impl Guard {
    /// Whether a rule may reach something only by way of this link, as `.config/gh` does through `.config`.
    fn is_link_to_a_rule(&self, End { policy, route }: End) -> bool {
        let (path, links) = (folded(&route.real), self.links_above(policy.view(), &route.real, Restriction::Protected));
        route.real.file_name().is_some_and(|name| self.leads_to_rule(name).is_some())
            || links.iter().any(|link| link.passes_through(&path))
    }
}

/// The folder under its old or its new name.
struct Side<'a> {
    view: View<'a>,
    real: &'a Path,
    /// Its folded spellings, the real one first.
    tops: Vec<String>,
    links_above: Vec<Link>,
}

impl<'a> Side<'a> {
    fn new(guard: &Guard, End { policy, route }: End<'a>, view: View<'a>) -> Self {
        let links_above = guard.links_above(policy.view(), &route.real, Restriction::Protected);
        Self { view, real: &route.real, tops: route.spellings().map(folded_folder).collect(), links_above }
    }
}

/// One look through a folder for a rule that keeps it where it is.
struct Search<'a> {
    guard: &'a Guard,
    /// Where the entries are now.
    source: View<'a>,
    folder: &'a Path,
    /// The folder stays where it is, and so do the links in it.
    is_behind_link: bool,
    is_rename: bool,
    sides: [Option<Side<'a>>; 2],
}

impl<'a> Search<'a> {
    fn restriction(&self, proceed: &dyn Fn() -> bool) -> io::Result<Option<&'a str>> {
        let is_watched = |side: &Side| {
            !side.links_above.is_empty() || side.tops.iter().any(|top| self.guard.may_restrict_below(top))
        };
        if !self.sides.iter().flatten().any(is_watched) {
            return Ok(None);
        }
        let above = self.sides.each_ref().map(|side| side.iter().flat_map(|it| it.links_above.clone()).collect());
        // Each folder comes with whether a rule of `--safe` covers it, and with each side's links above it.
        let mut pending: Vec<(_, _, [Vec<Link>; 2])> = vec![(PathBuf::new(), false, above)];
        while let Some((beneath, is_covered, mut links)) = pending.pop() {
            if !proceed() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let below = |top: &Path| top.iter().chain(&beneath).collect::<PathBuf>();
            let entries = self.source.list(&self.source.folder(&below(self.folder)))?;
            for (side, links) in self.sides.iter().zip(&mut links) {
                let Some(side) = side.as_ref().filter(|_| self.guard.follows_links) else { continue };
                let folder = side.view.folder(&below(side.real));
                if !self.is_behind_link {
                    let notable = self.guard.notable_among(side.view, &folder, &entries);
                    links.extend(self.guard.links_among(side.view, &folder, notable, Restriction::Protected));
                }
                let path = folded_folder(&folder.path);
                links.retain(|link| link.concerns(&path));
            }
            for (name, kind) in entries {
                let entry = beneath.join(name);
                match self.judge(&entry, kind, is_covered, &links) {
                    Ok(is_covered) if kind == Kind::Directory => pending.push((entry, is_covered, links.clone())),
                    Ok(_) => {}
                    Err(rule) => return Ok(Some(rule)),
                }
            }
        }
        Ok(None)
    }

    /// Whether `--safe` covers an entry that may go along, or else the rule that forbids it.
    fn judge(&self, entry: &Path, kind: Kind, is_in_covered: bool, links: &[Vec<Link>; 2]) -> Result<bool, &'a str> {
        let (guard, beneath) = (self.guard, folded(entry));
        let look = |most| match kind {
            Kind::Directory => Content::None,
            _ => Content::starting(self.source.first_bytes(&self.folder.join(entry), most)),
        };
        let safe_rule = |path: &str, is_in_covered| match guard.strongest_safe_rule(path, is_in_covered) {
            denied @ Some((Restriction::Denied, _)) => denied,
            other => {
                guard.content_rule_on(path).and_then(|rule| Some((Restriction::Denied, rule.denying(look)?))).or(other)
            }
        };
        let mut strongest = [None, None];
        for ((side, links), strongest) in self.sides.iter().zip(links).zip(&mut strongest) {
            for (index, top) in side.iter().flat_map(|side| &side.tops).enumerate() {
                let path = [top, "/", &beneath].concat();
                guard.own_rule_at(&path).map_or(Ok(()), Err)?;
                *strongest = safe_rule(&path, is_in_covered).max(*strongest);
                for name in other_names(if index == 0 { links } else { &[] }, &path) {
                    let own = |restriction| guard.own_rule_on(&name, restriction);
                    own(Restriction::Denied).or_else(|| own(Restriction::Protected)).map_or(Ok(()), Err)?;
                    *strongest = safe_rule(&name, true).filter(|_| !guard.allow.lifts(&path, &path)).max(*strongest);
                }
            }
        }
        match strongest {
            [None, None] => Ok(false),
            [Some((old, _)), Some((new, _))] if old == new && self.is_rename => Ok(true),
            [Some((_, rule)), _] | [_, Some((_, rule))] => Err(rule),
        }
    }
}
