//! The stdio server, driven as a client drives it.
#![cfg(unix)]

mod arguments;
mod audit;
mod catalogue;
mod folder;
mod names;
mod notes;
mod order;
mod paging;
mod protocol;
mod resources;
mod roots;
mod text;
