//! Jobs, their diffs and their undo, at the terminal.
