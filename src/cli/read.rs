//! `profile`, `prompt` and `load`. Each prints nothing unless all of it was verified.

use clap::Args;

use super::args::ReadArgs;
use super::{Context, Verdict, output};
use crate::emit::PROMPT;
use crate::error::Result;

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    read: ReadArgs,
}

impl Profile {
    pub fn run(self, context: &Context) -> Result<Verdict> {
        output::document(self.read.profile(context)?.document()?)
    }
}

#[derive(Args)]
pub struct Prompt {
    /// Which fragment, such as tools.openai.json
    #[arg(long, value_name = "NAME", default_value = PROMPT)]
    fragment: String,
    #[command(flatten)]
    read: ReadArgs,
}

impl Prompt {
    pub fn run(self, context: &Context) -> Result<Verdict> {
        output::document(self.read.profile(context)?.fragment(&self.fragment)?)
    }
}

#[derive(Args)]
pub struct Load {
    /// A skill or an alias
    name: String,
    /// Print this file of the skill instead, byte for byte
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
}

impl Load {
    pub fn run(self, context: &Context) -> Result<Verdict> {
        let profile = self.read.profile(context)?;
        match &self.file {
            Some(path) => output::data(profile.file(&self.name, path)?),
            None => output::json(&profile.load(&self.name)?),
        }
    }
}
