//! Listings, walks and searches.
//!
//! Each tool is a [`walk::Visitor`], which looks at entries on several threads, and a sink, which
//! gets what was found in a stable order and fills a [`page::Page`].

mod cache;
mod find;
mod glob;
mod grep;
mod key;
mod list;
mod listing;
mod page;
mod skipped;
mod walk;

pub use cache::Cache;
pub use find::{FindArgs, find};
pub use grep::{GrepArgs, SelectionArgs, grep};
pub(crate) use grep::{Pattern, Selection, without_end};
pub(crate) use key::Key;
pub use list::{ListArgs, SizesArgs, TreeArgs, list, sizes, tree};
pub(crate) use skipped::Skipped;
pub(crate) use walk::End;

// Programs know these two by this path too.
pub use crate::replace::{ReplaceArgs, replace};
use crate::{Context, Result};

/// The size of what a link leads to, if the caller could read it there.
fn size_behind_link(cx: &Context, shown: &std::path::Path) -> Result<u64> {
    Ok(cx.policy.describe(&batas_boundary::printable_path(shown))?.0.size)
}

pub(crate) fn counted(count: u64, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
