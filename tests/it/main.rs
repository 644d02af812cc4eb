//! The one integration-test binary. Most tests drive the program in a throwaway repository.

mod support;

mod bad_input;
mod example;
mod grants;
mod layout;
mod lints;
mod properties;
mod site;
mod tools;
mod versions;
