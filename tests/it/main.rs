//! The one integration-test binary. Most tests drive the program in a throwaway repository.

mod server;
mod support;

mod bad_input;
mod channels;
mod example;
mod http;
mod pull;
mod trust;
mod grants;
mod layout;
mod lints;
mod properties;
mod site;
mod tools;
mod versions;
