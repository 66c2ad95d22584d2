//! The stdio server, driven as a client drives it.
#![cfg(unix)]

mod agent;
mod arguments;
mod audit;
mod catalogue;
mod clients;
mod folder;
pub mod limits;
mod names;
mod notes;
mod order;
mod paging;
mod protocol;
mod resources;
mod roots;
mod streams;
mod text;
