//! The protocol side: tools and resources over stdio and HTTP.
//!
//! A transport opens what it receives as an `envelope`, and says when its turn has come. `dispatch`
//! gives each request in it to the `handler`, which checks its arguments and has the user's
//! [`Workspace`](crate::workspace::Workspace) run it.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod app;
mod arguments;
mod client;
mod dispatch;
mod envelope;
mod handler;
mod hints;
pub mod http;
mod in_flight;
mod instructions;
mod message;
mod order;
mod reply;
mod resources;
mod roots;
mod schema;
pub mod stdio;
pub mod tools;
