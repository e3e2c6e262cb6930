//! Stands between cargo and rustc, and gives each crate a second build: the device's.
//!
//! That build is for the host's target too, with the same `cfg`s and metadata, so both agree on
//! every layout and type. It is not optimised, because the host's optimisers would duplicate
//! barriers. Its files lie in a folder `ox` beside the first build's: `libNAME.rmeta`, `NAME.bc`,
//! and `NAME.uses`, which lists the bitcode of the crate and all its dependencies, each before
//! those that it uses.

use crate::toolchain::{self, LIBOX, Rustc};
use crate::{Result, compile, exit_code};
use std::collections::HashSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Changes the code of kernels, so cargo must know to link again when it changes.
pub const ARCH: &str = "OX_ARCH";
/// Has kernels built for a debugger. Such a build has a profile of its own.
pub const DEBUG: &str = "OX_DEBUG";

/// The options of `-C` that only concern the host's code.
const HOST_ONLY: &str = "opt-level debuginfo split-debuginfo strip lto linker-plugin-lto \
    embed-bitcode incremental codegen-units symbol-mangling-version instrument-coverage \
    profile-generate profile-use link-dead-code save-temps";

/// rustc's arguments, each as a flag and a value. One that is neither has an empty flag.
struct Arguments(Vec<(String, String)>);

impl Arguments {
    fn read(args: &[String]) -> Result<Self> {
        let mut words = Vec::new();
        for arg in args {
            match arg.strip_prefix('@') {
                Some(file) => {
                    words.extend(std::fs::read_to_string(file)?.lines().map(String::from))
                }
                None => words.push(arg.clone()),
            }
        }
        let flags = "-C -L --extern --emit --out-dir --crate-name --crate-type --error-format \
                     --json --cap-lints --target";
        let (mut pairs, mut words) = (Vec::new(), words.into_iter());
        while let Some(word) = words.next() {
            let value = |flag: &str| match word.strip_prefix(flag)? {
                rest if flag.len() == 2 || rest.is_empty() => Some(rest),
                rest => rest.strip_prefix('='),
            };
            pairs.push(
                match flags.split_whitespace().find_map(|flag| Some((flag, value(flag)?))) {
                    Some((flag, "")) => (flag.into(), words.next().unwrap_or_default()),
                    Some((flag, value)) => (flag.into(), value.into()),
                    None => (String::new(), word.clone()),
                },
            );
        }
        Ok(Self(pairs))
    }

    fn all(&self, flag: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(move |pair| pair.0 == flag).map(|pair| pair.1.as_str())
    }

    fn has(&self, flag: &str, wanted: &str) -> bool {
        self.all(flag).flat_map(|list| list.split(',')).any(|item| item == wanted)
    }

    fn codegen(&self, name: &str) -> Option<&str> {
        self.all("-C").rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
    }

    /// The file of a dependency, if it is Rust code for the target and not a macro.
    fn library(value: &str) -> Option<(&str, &Path)> {
        let (name, path) = value.split_once('=')?;
        (path.ends_with(".rlib") || path.ends_with(".rmeta")).then(|| (name, Path::new(path)))
    }
}

/// The device's file that stands for the library at `path`.
fn counterpart(path: &Path, prefix: &str, extension: &str) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name("ox")
        .join(format!("{prefix}{}.{extension}", stem.strip_prefix("lib").unwrap_or(&stem)))
}

/// The bitcode of all dependencies.
fn dependencies(args: &Arguments) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for (_, library) in args.all("--extern").filter_map(Arguments::library) {
        let list = String::from_utf8(toolchain::read(&counterpart(library, "", "uses"))?)?;
        all.extend(list.split_terminator('\0').map(|path| library.with_file_name("ox").join(path)));
    }
    // The last mention of a crate comes after all that use it.
    let mut seen = HashSet::new();
    all.reverse();
    all.retain(|path| seen.insert(path.clone()));
    all.reverse();
    Ok(all)
}

fn device_build(rustc: &str, args: &Arguments, folder: &Path, is_library: bool) -> Command {
    let mut command = Command::new(rustc);
    // What depends on the level of optimisation by default must stay as the host has it.
    let checks = args.codegen("opt-level").unwrap_or("0") == "0" && !args.has("", "-O");
    command.arg(format!("-Cdebug-assertions={checks}"));
    for (flag, value) in &args.0 {
        let option = value.split('=').next().unwrap_or_default();
        match flag.as_str() {
            "--emit" | "--out-dir" | "--error-format" | "--json" | "--cap-lints" => &mut command,
            "-C" if HOST_ONLY.split_whitespace().any(|name| name == option) => &mut command,
            "" if value == "-O" || value == "-g" => &mut command,
            "" => command.arg(value),
            "-L" if option == "dependency" => {
                command.args(["-L", &format!("{value}/ox"), "-L", value])
            }
            "--extern" => command.arg(flag).arg(match Arguments::library(value) {
                Some((name, path)) => {
                    format!("{name}={}", counterpart(path, "lib", "rmeta").display())
                }
                None => value.clone(),
            }),
            _ => command.args([flag, value]),
        };
    }
    let debug = std::env::var_os(DEBUG).is_some();
    command.arg(if is_library { "--emit=llvm-bc,metadata" } else { "--emit=llvm-bc" });
    command.arg(if debug { "-Cdebuginfo=full" } else { "-Cdebuginfo=line-tables-only" });
    command.args(["-Copt-level=0", "-Ccodegen-units=1", "-Cno-prepopulate-passes"]);
    command.args(["-Csymbol-mangling-version=v0", "--cap-lints=allow", "--out-dir"]).arg(folder);
    if args.has("--crate-name", "ox_device") {
        command.args(["--cfg=ox_device", "-Cdebug-assertions=off", "-Coverflow-checks=off"]);
    }
    command
}

/// Cargo rebuilds everything when this text changes, so it never mixes what this program built with
/// what another version of it, or rustc alone, has built.
fn print_version(host: &mut Command) -> Result<ExitCode> {
    let own = std::fs::metadata(std::env::current_exe()?)?;
    let date = own.modified()?.duration_since(std::time::UNIX_EPOCH)?;
    println!("{}cargo-ox: {} {}", toolchain::output_of(host)?, own.len(), date.as_nanos());
    Ok(ExitCode::SUCCESS)
}

pub fn run(words: &[String]) -> Result<ExitCode> {
    let mut host = Command::new(&words[0]);
    host.args(&words[1..]);
    if words.last().is_some_and(|last| last == "-vV") {
        return print_version(&mut host);
    }
    // A tool such as clippy stands before rustc.
    let first = usize::from(words.get(1).is_some_and(|word| word.ends_with("rustc")));
    let (rustc, args) = (&words[first], Arguments::read(&words[first + 1..])?);
    let is_kind = |kinds: &[&str]| kinds.iter().any(|kind| args.has("--crate-type", kind));
    let is_test = args.has("", "--test") || args.all("--crate-type").next().is_none();
    let (is_library, is_program) =
        (is_kind(&["lib", "rlib"]), is_test || is_kind(&["bin", "cdylib"]));
    let builds = args.has("--emit", "link") && args.has("--emit", "dep-info");
    let (true, Some(name), Some(out)) =
        (builds, args.all("--crate-name").next(), args.all("--out-dir").next())
    else {
        return Err(host.exec().into());
    };
    let stem = format!("{name}{}", args.codegen("extra-filename").unwrap_or_default());
    let folder = Path::new(out).join("ox");
    let mut bitcode = vec![folder.join(format!("{stem}.bc"))];
    bitcode.extend(dependencies(&args)?);
    let is_device = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ox_device-"))
    };
    let has_kernels = is_program && bitcode[1..].iter().any(is_device);
    if !is_library && !has_kernels {
        return Err(host.exec().into());
    }
    if has_kernels
        && args.all("--target").any(|target| !target.starts_with("x86_64-unknown-linux-gnu"))
    {
        return Err("kernels can be built only for x86_64-unknown-linux-gnu".into());
    }

    std::fs::create_dir_all(&folder)?;
    let built = device_build(rustc, &args, &folder, is_library).output()?;
    if !built.status.success() {
        // The host's build says the same in the form that cargo asked for.
        let status = host.status()?;
        if !status.success() {
            return Ok(exit_code(status));
        }
        return Err(format!(
            "the device's build failed:\n{}",
            String::from_utf8_lossy(&built.stderr)
        )
        .into());
    }
    // Paths are relative where they can be, so that the folder can be moved.
    let relative =
        |path: &PathBuf| format!("{}\0", path.strip_prefix(&folder).unwrap_or(path).display());
    toolchain::write(
        &folder.join(format!("{stem}.uses")),
        String::from_iter(bitcode.iter().map(relative)).as_bytes(),
    )?;
    if !has_kernels {
        return Err(host.exec().into());
    }

    let (object, libox) = (folder.join(format!("{stem}.o")), folder.join("libox.a"));
    toolchain::write(&object, &compile::object(&Rustc::find(rustc)?, &bitcode, is_test)?)?;
    toolchain::write(&libox, LIBOX)?;
    let keep = format!("-Wl,--undefined={}", compile::SYMBOL);
    for arg in [
        &object.to_string_lossy(),
        &libox.to_string_lossy(),
        &*keep,
        "-lm",
        "-ldl",
        "-lpthread",
        "-lc",
    ] {
        host.arg(format!("-Clink-arg={arg}"));
    }
    let status = host.status()?;
    if status.success() {
        let mut list =
            std::fs::File::options().append(true).open(Path::new(out).join(format!("{stem}.d")))?;
        let value = std::env::var(ARCH).map(|arch| format!("={arch}")).unwrap_or_default();
        writeln!(list, "# env-dep:{ARCH}{value}")?;
    }
    Ok(exit_code(status))
}
