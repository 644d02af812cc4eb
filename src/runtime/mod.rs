//! What a host does with a [`Profile`](crate::Profile). Never imports the compiler.

pub mod contract;
mod installed;
pub mod pull;
