//! `test`.

use clap::Args;
use serde_json::json;

use super::args::preview;
use super::output::{self, Format};
use super::{Context, Verdict};
use crate::error::Result;
use crate::review::golden::Golden;
use crate::text::count;

#[derive(Args)]
pub struct Test {
    /// Rewrite the golden files, and remove stale ones
    #[arg(long)]
    update: bool,
    /// How to report
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Test {
    pub fn run(self, context: &Context) -> Result<Verdict> {
        let compiler = context.compiler()?;
        let files = compiler.files(None)?;
        let preview = preview(&*files, compiler.compile_in_memory(&*files, None, Default::default())?)?;
        let golden = Golden::read(&compiler.project, &preview)?;
        let mismatches = if self.update { Vec::new() } else { golden.mismatches() };
        match self.format {
            Format::Json => output::json(&json!({"snapshots": {"count": golden.count(), "mismatches": mismatches}}))?,
            Format::Text if golden.is_absent() => Verdict::Done,
            Format::Text => output::text(
                mismatches
                    .iter()
                    .map(|found| format!("{}: {}\n{}", found.state, found.path, found.diff))
                    .collect::<String>(),
            )?,
        };
        if self.update {
            output::status("Updated", count(golden.update(&compiler.project)?, "golden file"));
        } else if mismatches.is_empty() {
            output::status("Passed", count(golden.count(), "golden file"));
        } else {
            output::failure(format_args!(
                "{} out of date; if that is intended, run `skillkiln test --update`",
                count(mismatches.len(), "golden file")
            ));
        }
        Ok(Verdict::unless(!mismatches.is_empty()))
    }
}
