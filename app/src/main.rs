//! The `duan` binary.

use std::process::ExitCode;

/// The `override` feature of mimalloc replaces C's `malloc`, so SQLite uses this allocator too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    duan::run()
}
