//! viewing.
