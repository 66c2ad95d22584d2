//! Checking OAuth access tokens, which are JWTs signed by one identity provider.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use hyper::Uri;
use jsonwebtoken::{Header, Validation, errors::ErrorKind, get_current_timestamp};
use serde_json::Value;
use tokio::{sync::Semaphore, task::spawn_blocking};

use super::{Digest, KeySource, keys::Key};

/// How far ahead of ours the provider's clock may be. Expiry gets no such grace.
const CLOCK_SKEW_SECONDS: u64 = 30;
/// Anyone can send a token with an unknown key, so that may not cause a fetch each time.
const LEAST_TIME_BETWEEN_FETCHES: Duration = Duration::from_secs(5);
const MAX_REMEMBERED_TOKENS: usize = 10_000;
const MAX_KEYS_TRIED: usize = 8;
const MAX_SUBJECT_BYTES: usize = 255;

/// Anyone can send a signature to be checked. However many do, it takes one processor.
static CHECKING: Semaphore = Semaphore::const_new(1);

#[derive(Clone, PartialEq)]
pub struct Provider {
    pub issuer: String,
    pub audience: String,
    /// The URL of `/mcp` as clients know it.
    pub resource: Uri,
    pub keys: KeySource,
    /// A token must carry them all.
    pub scopes: Vec<String>,
    /// What a client is told to ask for. Some providers want other names there than they put in the token.
    pub advertised_scopes: Vec<String>,
    /// The claim that says who the user is.
    pub subject_claim: String,
}

#[derive(Clone, Copy)]
pub enum Rejection {
    /// The reason never repeats any part of the token.
    Invalid(&'static str),
    LacksScope,
    /// The provider's keys have never been fetched, so the token may well be good.
    NoKeys,
}

const UNKNOWN: Rejection = Rejection::Invalid("The token is not known.");
const EXPIRED: Rejection = Rejection::Invalid("The token has expired.");
const LACKS_CLAIM: Rejection = Rejection::Invalid("The token needs the claims iss, aud and exp, and a subject.");
const OTHER_KIND: Rejection = Rejection::Invalid("The token is not an access token.");
const NOT_SIGNED: Rejection = Rejection::Invalid("The token is not signed with a key of the issuer.");

pub struct Verifier {
    pub provider: Provider,
    keys: Mutex<Option<Arc<FetchedKeys>>>,
    /// When a token last caused a fetch. Held during every fetch.
    last_prompted: tokio::sync::Mutex<Option<Instant>>,
}

/// The keys of one fetch. What they have proved is forgotten with them.
struct FetchedKeys {
    list: Vec<Key>,
    proved: Mutex<HashMap<Digest, Claims>>,
}

#[derive(Clone)]
struct Claims {
    subject: Arc<str>,
    expiry: u64,
}

impl Verifier {
    pub fn new(provider: Provider) -> Self {
        Self { provider, keys: Mutex::default(), last_prompted: tokio::sync::Mutex::default() }
    }

    /// The subject of a valid token.
    pub async fn subject(self: &Arc<Self>, token: &str, digest: Digest) -> Result<Arc<str>, Rejection> {
        let remembered = self.keys().and_then(|keys| locked(&keys.proved).get(&digest).cloned());
        let claims = match remembered {
            Some(claims) => claims,
            None => Box::pin(self.prove(token, digest)).await?,
        };
        if claims.expiry > get_current_timestamp() { Ok(claims.subject) } else { Err(EXPIRED) }
    }

    /// Fetches the keys anew. If that fails, the old ones stay.
    pub async fn refresh(self: Arc<Self>) {
        let _alone = self.last_prompted.lock().await;
        self.fetch().await;
    }

    fn keys(&self) -> Option<Arc<FetchedKeys>> {
        locked(&self.keys).clone()
    }

    async fn prove(self: &Arc<Self>, token: &str, digest: Digest) -> Result<Claims, Rejection> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| UNKNOWN)?;
        if header.crit.is_some() {
            return Err(Rejection::Invalid("The token needs an extension that this server lacks."));
        }
        if header.typ.as_deref().is_some_and(is_for_another_purpose) {
            return Err(OTHER_KIND);
        }
        if !self.keys().is_some_and(|keys| keys.list.iter().any(|key| key.suits(&header))) {
            // A task of its own, so that the fetch is not lost if this client hangs up.
            let _ = tokio::spawn(Arc::clone(self).look_for_new_key()).await;
        }
        let keys = self.keys().ok_or(Rejection::NoKeys)?;
        let (verifier, token, permit) = (Arc::clone(self), token.to_owned(), CHECKING.acquire().await);
        let checking = spawn_blocking(move || {
            let _permit = permit;
            let claims = verifier.provider.check(&token, &header, &keys.list)?;
            let mut proved = locked(&keys.proved);
            if proved.len() >= MAX_REMEMBERED_TOKENS {
                proved.clear();
            }
            proved.insert(digest, claims.clone());
            Ok(claims)
        });
        checking.await.unwrap_or(Err(NOT_SIGNED))
    }

    async fn look_for_new_key(self: Arc<Self>) {
        let mut last = self.last_prompted.lock().await;
        if last.is_none_or(|last| last.elapsed() >= LEAST_TIME_BETWEEN_FETCHES) {
            self.fetch().await;
            *last = Some(Instant::now());
        }
    }

    async fn fetch(&self) {
        let source = self.provider.keys.clone();
        match spawn_blocking(move || source.load()).await.unwrap_or_else(|error| Err(error.to_string())) {
            Ok(list) => {
                tracing::info!(event = "keys", keys = list.len(), "read the identity provider's keys");
                *locked(&self.keys) = Some(Arc::new(FetchedKeys { list, proved: Mutex::default() }));
            }
            Err(cause) => tracing::error!(event = "keys-failed", "cannot read the identity provider's keys: {cause}"),
        }
    }
}

impl Provider {
    fn check(&self, token: &str, header: &Header, keys: &[Key]) -> Result<Claims, Rejection> {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW_SECONDS);

        let suitable = keys.iter().filter(|key| key.suits(header)).take(MAX_KEYS_TRIED);
        let mut outcomes = suitable.map(|key| {
            jsonwebtoken::decode::<Value>(token, &key.public, &validation).map_err(|error| claim_fault(error.kind()))
        });
        let signed = outcomes.find(|outcome| !matches!(outcome, Err(None))).ok_or(NOT_SIGNED)?;
        let payload = signed.map_err(|fault| fault.unwrap_or(NOT_SIGNED))?.claims;
        // A logout token, or any other report of an event, need not say so in its header.
        if payload.get("events").is_some() {
            return Err(OTHER_KIND);
        }
        let subject = payload[&self.subject_claim].as_str().ok_or(LACKS_CLAIM)?;
        let expiry = payload["exp"].as_f64().ok_or(LACKS_CLAIM)?;
        if self.subject_claim == "email" && (payload["email_verified"] == false || payload["email_verified"] == "false")
        {
            return Err(Rejection::Invalid("The token's email address has not been verified."));
        }
        if subject.len() > MAX_SUBJECT_BYTES {
            return Err(Rejection::Invalid("The token's subject is longer than 255 bytes."));
        }
        // Microsoft's and Okta's name for it is `scp`, and Okta's is a list.
        let lists = [&payload["scope"], &payload["scp"]].into_iter();
        let texts = lists.flat_map(|list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
        let granted: Vec<_> = texts.filter_map(Value::as_str).flat_map(str::split_whitespace).collect();
        if !self.scopes.iter().all(|scope| granted.contains(&scope.as_str())) {
            return Err(Rejection::LacksScope);
        }
        Ok(Claims { subject: subject.into(), expiry: expiry as u64 })
    }
}

/// A provider signs other tokens with the same keys, and marks them with a type such as `logout+jwt`.
/// An access token has `at+jwt`, or a type that says nothing.
fn is_for_another_purpose(typ: &str) -> bool {
    let typ = typ.to_ascii_lowercase();
    typ.ends_with("+jwt") && typ.strip_prefix("application/").unwrap_or(&typ) != "at+jwt"
}

/// `None` if the fault is not in the claims, so that another key may do.
fn claim_fault(kind: &ErrorKind) -> Option<Rejection> {
    Some(match kind {
        ErrorKind::ExpiredSignature => EXPIRED,
        ErrorKind::ImmatureSignature => Rejection::Invalid("The token is not valid yet."),
        ErrorKind::InvalidIssuer => Rejection::Invalid("The token is from another issuer."),
        ErrorKind::InvalidAudience => Rejection::Invalid("The token is for another audience."),
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) | ErrorKind::Json(_) => LACKS_CLAIM,
        _ => return None,
    })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
