//! Who may talk to the review's server.
//!
//! Any program on the machine, and any web page in the browser, can reach a loopback port. So every request must be
//! addressed to this very port, which defeats DNS rebinding, and all but the one for the page itself must come from the
//! page and carry a secret. The link is seen by the terminal and in the browser's command line, so its secret is good only
//! for fetching a second one, once. That one is not a cookie, since a browser sends those to every port of a host.

use std::{
    net::SocketAddr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use hyper::{
    HeaderMap,
    header::{AUTHORIZATION, HOST, HeaderName, ORIGIN},
};

use crate::auth::{Digest, new_token};

pub struct Access {
    host: String,
    /// The link's secret, until it is used.
    invitation: Mutex<Option<Digest>>,
    secret: String,
}

impl Access {
    /// Also gives the link.
    pub fn new(address: SocketAddr) -> Result<(Self, String), getrandom::Error> {
        let (invitation, secret) = (new_token()?, new_token()?);
        let access = Self { host: address.to_string(), invitation: Mutex::new(Some(Digest::of(&invitation))), secret };
        Ok((access, format!("http://{address}/#{invitation}")))
    }

    pub fn is_own_host(&self, headers: &HeaderMap) -> bool {
        only(headers, HOST) == Some(&self.host)
    }

    pub fn is_own_origin(&self, headers: &HeaderMap) -> bool {
        only(headers, ORIGIN).and_then(|origin| origin.strip_prefix("http://")) == Some(&self.host)
    }

    /// The lasting secret, for the first request that has the link's.
    pub fn enter(&self, headers: &HeaderMap) -> Option<&str> {
        let offered = bearer(headers)?;
        self.invitation().take_if(|invitation| *invitation == offered).map(|_| self.secret.as_str())
    }

    pub fn has_secret(&self, headers: &HeaderMap) -> bool {
        bearer(headers) == Some(Digest::of(&self.secret))
    }

    fn invitation(&self) -> MutexGuard<'_, Option<Digest>> {
        self.invitation.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn bearer(headers: &HeaderMap) -> Option<Digest> {
    only(headers, AUTHORIZATION)?.strip_prefix("Bearer ").map(Digest::of)
}

/// A header's value, if it has just one.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
