//! What all connections share.

use std::sync::{Arc, PoisonError, RwLock};

use tokio_util::sync::CancellationToken;

use super::{exchange::Calls, site::Site};

pub struct Server {
    site: RwLock<Arc<Site>>,
    pub calls: Calls,
    pub stopping: CancellationToken,
}

impl Server {
    pub fn new(site: Site) -> Self {
        Self { site: RwLock::new(Arc::new(site)), calls: Calls::new(), stopping: CancellationToken::new() }
    }

    pub fn site(&self) -> Arc<Site> {
        Arc::clone(&self.site.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn set_site(&self, site: Arc<Site>) {
        *self.site.write().unwrap_or_else(PoisonError::into_inner) = site;
    }
}
