//! What models really send to the changing tools.
