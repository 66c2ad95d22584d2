//! The policy through the built program: every tool and resources, judged on the disk.

#![cfg(unix)]

mod advisories;
mod coverage;
mod hidden_paths;
mod other_names;
mod own_files;
pub mod refusals;
mod rules;
mod safe;
#[cfg(target_os = "linux")]
mod wall;
pub mod ways;
