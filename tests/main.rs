//! The tests that drive the built program. They are one binary, so that a change links once.

mod archives;
mod changes;
mod checkpoints;
mod commands;
mod documents;
mod http;
mod index;
mod lab;
mod policy;
mod portable;
mod query;
mod race;
mod search;
mod serve;
mod support;
