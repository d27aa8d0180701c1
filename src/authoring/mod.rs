//! Helps authors write graders.
