//! The identity provider's users. There may be any number, so only recent ones are kept.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use hyper::StatusCode;
use serde_json::json;

use super::{response::Refusal, user::User};
use crate::{
    auth::Verifier,
    settings::server::{Account, OAuth},
};

pub const METADATA: &str = "/.well-known/oauth-protected-resource";
const MAX_KEPT: usize = 1000;
/// As long as the pause that ends a job in history, so that forgetting a user never splits one.
const IDLE: Duration = Duration::from_secs(15 * 60);

pub struct Subjects {
    pub verifier: Arc<Verifier>,
    account: Arc<Account>,
    /// Shared with earlier and later readings of the config.
    recent: Arc<Mutex<HashMap<Arc<str>, Recent>>>,
}

struct Recent {
    user: Arc<User>,
    seen: Instant,
}

impl Recent {
    /// Forgetting a user with calls in flight would reset their limits.
    fn is_at_rest(&self) -> bool {
        Arc::strong_count(&self.user) == 1 && self.user.lasting.quota.is_idle()
    }
}

impl Subjects {
    pub fn new(oauth: &OAuth, old: Option<&Self>) -> Self {
        // The keys are kept, so that a reload does not depend on the provider being up.
        let kept = old.map(|old| &old.verifier).filter(|verifier| verifier.provider == oauth.provider);
        let verifier = kept.map_or_else(|| Arc::new(Verifier::new(oauth.provider.clone())), Arc::clone);
        let recent = old.map(|old| Arc::clone(&old.recent)).unwrap_or_default();
        Self { verifier, account: Arc::new(oauth.account.clone()), recent }
    }

    pub fn user(&self, subject: Arc<str>) -> Result<Arc<User>, Refusal> {
        let mut recent = self.recent();
        if recent.len() >= MAX_KEPT && !recent.contains_key(&subject) {
            let oldest = recent.iter().filter(|(_, kept)| kept.is_at_rest()).min_by_key(|(_, kept)| kept.seen);
            let oldest = oldest.map(|(subject, _)| Arc::clone(subject)).ok_or_else(|| {
                Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, "The server is busy with 1,000 other users.")
            })?;
            recent.remove(&oldest);
        }
        let user = match recent.get(&subject).map(|kept| &kept.user) {
            Some(user) if Arc::ptr_eq(&user.account, &self.account) => Arc::clone(user),
            before => Arc::new(User::subject(&subject, Arc::clone(&self.account), before.map(|user| &**user))),
        };
        recent.insert(subject, Recent { user: Arc::clone(&user), seen: Instant::now() });
        Ok(user)
    }

    pub fn forget_idle(&self) {
        self.recent().retain(|_, kept| kept.seen.elapsed() < IDLE || !kept.is_at_rest());
    }

    /// The protected-resource metadata of RFC 9728.
    pub fn metadata(&self) -> String {
        let provider = &self.verifier.provider;
        let resource = provider.resource.to_string();
        let mut metadata = json!({
            // The parser adds a slash to a bare host, and clients compare this as text.
            "resource": if resource.strip_suffix('/') == Some(&provider.audience) { &provider.audience } else { &resource },
            "authorization_servers": [provider.issuer],
            "bearer_methods_supported": ["header"],
        });
        if !provider.advertised_scopes.is_empty() {
            metadata["scopes_supported"] = json!(provider.advertised_scopes);
        }
        metadata.to_string()
    }

    /// What a client needs from `WWW-Authenticate` to get a token.
    pub fn challenge_parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let (url, scopes) = (&self.verifier.provider.resource, &self.verifier.provider.advertised_scopes);
        let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.authority().map_or("", |host| host.as_str()));
        let path = if url.path() == "/" { "" } else { url.path() };
        let scope = (!scopes.is_empty()).then(|| ("scope", scopes.join(" ")));
        [("resource_metadata", format!("{scheme}://{host}{METADATA}{path}"))].into_iter().chain(scope)
    }

    fn recent(&self) -> MutexGuard<'_, HashMap<Arc<str>, Recent>> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::settings::{Flags, Options, server::ServerConfig};

    #[test]
    fn only_so_many_are_kept_and_never_at_the_cost_of_a_busy_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("batas.toml");
        let oauth = "[oauth]\nissuer = 'i'\naudience = 'http://localhost/mcp'\njwks = 'http://localhost/unused'\ndirs = '{sub}'";
        fs::write(&path, oauth).unwrap();
        let config = ServerConfig::load(&Flags { config: Some(path), options: Options::default() }).unwrap();
        let subjects = Subjects::new(config.oauth.as_ref().unwrap(), None);
        let user = |number: usize| subjects.user(number.to_string().into());

        let in_flight = user(0).ok().unwrap().lasting.quota.admit();
        (1..3 * MAX_KEPT).for_each(|number| assert!(user(number).is_ok()));
        assert_eq!(subjects.recent().len(), MAX_KEPT);
        assert!(subjects.recent().contains_key("0"));

        drop(in_flight);
        let _busy: Vec<_> = (0..MAX_KEPT).map(|number| user(number).ok().unwrap()).collect();
        assert_eq!(user(MAX_KEPT).err().map(|refusal| refusal.status), Some(StatusCode::SERVICE_UNAVAILABLE));
    }
}
