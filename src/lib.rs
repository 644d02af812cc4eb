//! skillkiln compiles a git catalog of agent skills into an immutable static site, and reads it back.
//!
//! A runtime needs only the reader, which builds with default features off:
//!
//! ```no_run
//! let site = skillkiln::Site::open("https://skills.example.com")?;
//! let profile = site.reader().tenant("factory-b").agent("planner").profile()?;
//! let system_prompt = profile.fragment("prompt.xml")?;
//! let skill = profile.load("create-furnace-plan")?;
//! # Ok::<(), skillkiln::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | none | [`Site`], for folders and HTTP(S) |
//! | `s3` | `s3://` sites |
//! | `compiler` | `Compiler` |
//! | `cli` (default) | both, and the `skillkiln` program |
//!
//! # The pipeline
//!
//! `source` presents a commit as files. `catalog` reads them into a `Catalog`, and `history` numbers its versions.
//! `resolve` lays one tenant's layer over the public one, giving profiles. `emit` freezes those into objects, and
//! `compile` runs all that in order. `release` writes the objects to a `store` and moves pointers. `site` reads them
//! back, verified, for `runtime` and the `gateway`.
//!
//! The modules below are in groups, and no group imports from a later one.

// Shared modules have items that only the program uses. The default build checks that none is dead.
#![cfg_attr(not(feature = "cli"), allow(unused))]

// Vocabulary.
mod diagnostic;
mod digest;
mod disk;
mod error;
mod format;
mod limits;
mod names;
mod net;
mod text;

// Reading.
mod store;

mod site;

mod runtime;

// Compiling and publishing.
#[cfg(feature = "compiler")]
mod source;

#[cfg(feature = "compiler")]
mod catalog;
#[cfg(feature = "compiler")]
mod history;

#[cfg(feature = "compiler")]
mod resolve;

#[cfg(feature = "compiler")]
mod emit;
#[cfg(feature = "compiler")]
mod lint;

#[cfg(feature = "compiler")]
mod compile;

#[cfg(feature = "compiler")]
mod release;

#[cfg(feature = "compiler")]
mod compiler;

#[cfg(all(feature = "compiler", any(fuzzing, test)))]
#[doc(hidden)]
pub mod fuzz;

// The program.
#[cfg(feature = "cli")]
mod preview;

#[cfg(feature = "cli")]
mod author;
#[cfg(feature = "cli")]
mod review;

#[cfg(feature = "cli")]
mod gateway;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use crate::cli::main;
#[cfg(feature = "compiler")]
pub use crate::compiler::{Compiler, Report};
#[cfg(feature = "compiler")]
pub use crate::diagnostic::{Diagnostic, Severity};
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::format::Listed;
pub use crate::format::tools::ToolSpec;
pub use crate::runtime::gate::{Step, ToolGate};
pub use crate::runtime::pull::Pulled;
pub use crate::site::{Profile, Reader, Site, SiteOptions, Skill};
