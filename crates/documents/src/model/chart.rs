//! A chart, as its titles and its figures.

use std::collections::BTreeMap;

/// Values by their position, which may have gaps.
pub type Points = BTreeMap<usize, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub name: String,
    pub categories: Points,
    pub values: Points,
    /// The cells that it draws, for a file that keeps no copy of them.
    pub cells: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    /// Such as "bar".
    pub kinds: Vec<String>,
    pub title: String,
    pub axes: Vec<String>,
    pub series: Vec<Series>,
}
