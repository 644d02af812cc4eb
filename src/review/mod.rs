//! Showing people what a catalog resolves to, and why.

pub mod explain;
pub mod versions;
