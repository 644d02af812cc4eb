//! The `skillkiln` program.

fn main() -> std::process::ExitCode {
    skillkiln::main()
}
