//! Changes that wait for the person's approval.
