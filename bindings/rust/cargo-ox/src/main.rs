//! `cargo ox`. This one program is both cargo's subcommand and the wrapper that cargo runs rustc
//! in.
//!
//! | Step | File |
//! | --- | --- |
//! | Cargo is run with this program as its `RUSTC_WRAPPER`. | `commands.rs` |
//! | Each crate is compiled a second time, to unoptimised bitcode for the host. | `wrapper.rs` |
//! | What the kernels reach is linked, checked and made GPU code. | `extract/` |
//! | libox compiles that, and the result is linked into the program. | `compile.rs` |

mod commands;
mod compile;
mod extract;
#[path = "../../ox/src/image.rs"]
mod image;
mod llvm;
mod ox;
mod toolchain;
mod wrapper;

use std::process::{ExitCode, ExitStatus};

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().map_or(1, |code| code as u8))
}

fn run() -> Result<ExitCode> {
    let text =
        |arg: std::ffi::OsString| arg.into_string().map_err(|arg| format!("{arg:?} is not UTF-8"));
    let args: Vec<String> = std::env::args_os().skip(1).map(text).collect::<Result<_, _>>()?;
    match args.first().map(String::as_str) {
        Some("ox") => commands::run(&args[1..]),
        Some(first) if first.contains('/') || first.contains("rustc") => wrapper::run(&args),
        _ => commands::run(&args),
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let message = error.to_string();
        eprintln!("{}{message}", if message.contains("error: ") { "" } else { "error: " });
        ExitCode::FAILURE
    })
}
