//! Several users over Streamable HTTP, with no sessions in either protocol era.
//!
//! A request passes from its `connection` through the `routes`, where the `site` says whose it is
//! and that user's `quota` admits it. Its `body` is read, and the `exchange` has it answered.
//!
//! rmcp interprets each request. Its own HTTP service is not used: that starts a service loop for
//! every call, copies the body for each kind of request that it tries, and takes no batches.

mod body;
mod connection;
mod exchange;
mod headers;
mod hosts;
mod listener;
mod progress;
mod quota;
mod response;
mod routes;
mod server;
mod signals;
mod site;
mod subjects;
mod user;

pub use listener::serve;
pub use site::Site;
