//! What the review page shows, and what it can do.
