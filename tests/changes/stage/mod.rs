//! `--stage`.
