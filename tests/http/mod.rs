//! The HTTP server, through the built program, on loopback.

#![cfg(unix)]

mod cancelling;
mod client;
mod config;
mod conversations;
mod identity;
mod isolation;
mod issuer;
mod lifecycle;
mod limits;
mod oauth;
mod protocol;
pub mod service;
mod stage;
