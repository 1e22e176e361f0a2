//! The `mercer` command.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::ExitWhenFull = allocator::ExitWhenFull;

fn main() -> std::process::ExitCode {
    mercer_cli::run(std::env::args_os().collect()).into()
}
