//! What a host does with a [`Profile`](crate::Profile). Never imports the compiler.

pub mod contract;
pub mod gate;
mod input;
mod installed;
pub mod pack;
pub mod pull;
pub mod search;
