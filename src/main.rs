//! The `skillkiln` program.

/// A large build frees on one thread much of what another allocated, at which the system allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    skillkiln::main()
}
