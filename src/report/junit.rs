//! junit.
