//! coding_agents.
