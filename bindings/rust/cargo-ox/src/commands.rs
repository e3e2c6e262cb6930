//! The subcommands. Most are cargo's own, with this program as the wrapper of rustc.

use crate::image::{Image, Program};
use crate::ox::{self, Context};
use crate::toolchain::{self, EXPLORER, Rustc, output_of};
use crate::{Result, compile, exit_code, wrapper};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const HELP: &str = "\
Builds, runs and tests Rust programs that have GPU kernels.

usage: cargo ox COMMAND [OPTIONS] [CARGO'S OPTIONS] [-- ARGUMENTS]

  new PATH    Make a project with a kernel and a test.
  build       Build the host's and the device's code.
  run         Run on the first GPU, or on the CPU if there is none.
  test        Run the tests, whose kernels the CPU checks for races.
  bench       Run the benchmarks.
  install     Install a program.
  inspect     Print the kernels' PTX.
  pipeline    Write a page that shows each stage of a kernel beside its Rust lines.
  sanitize    Run under compute-sanitizer, or on the checking CPU if there is no GPU.
  debug       Build the kernels for debugging, and run under cuda-gdb.
  doctor      Show what is installed, and what is missing.
  clean       Remove what was built.

  --arch=ARCH       Compile for this GPU, such as sm_90a. By default each kernel is compiled for
                    the oldest that has its instructions.
  --device=NAME     What Device::new() opens: auto, gpu, gpu:N, cpu or check.
  --kernel=NAME     inspect, pipeline: only this kernel, or `exports` for the #[device] functions.
  --emit=FORMAT     inspect: ptx, oxir, llvm-ir, nvvm-ir, ltoir, cubin or sass.
  -o FILE           inspect, pipeline: where to write.
  --tool=NAME       sanitize: memcheck, racecheck, initcheck or synccheck.
";

/// The arguments after the command. What is not taken out goes to cargo.
struct Arguments(Vec<String>);

impl Arguments {
    fn own(&self) -> &[String] {
        self.0.split(|arg| arg == "--").next().unwrap_or_default()
    }

    /// Takes out `FLAG=VALUE` or `FLAG VALUE`.
    fn take(&mut self, flag: &str) -> Result<Option<String>> {
        let Some(i) = self.own().iter().position(|arg| arg.split('=').next() == Some(flag)) else {
            return Ok(None);
        };
        match self.0.remove(i).split_once('=') {
            Some((_, value)) => Ok(Some(value.into())),
            None if i < self.own().len() => Ok(Some(self.0.remove(i))),
            None => Err(format!("{flag} needs a value").into()),
        }
    }
}

fn tool(variable: &str, name: &str) -> Command {
    Command::new(std::env::var_os(variable).unwrap_or(name.into()))
}

fn cargo(command: &str, args: &mut Arguments) -> Result<Command> {
    // A project that `new` made must get the crates that belong to this version.
    if toolchain::crates_folder().is_ok_and(|folder| folder.exists()) {
        toolchain::unpack_crates()?;
    }
    let mut cargo = tool("CARGO", "cargo");
    cargo.arg(command).env("RUSTC_WRAPPER", std::env::current_exe()?).env_remove(wrapper::DEBUG);
    for (flag, variable) in [("--arch", wrapper::ARCH), ("--device", "OX_DEVICE")] {
        cargo.envs(args.take(flag)?.map(|value| (variable, value)));
    }
    Ok(cargo)
}

fn finish(command: &mut Command) -> Result<ExitCode> {
    let name = command.get_program().display().to_string();
    Ok(exit_code(command.status().map_err(|error| format!("cannot run {name}: {error}"))?))
}

/// Text as TOML has it.
fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

fn new(args: &Arguments) -> Result<ExitCode> {
    const TAKE_VALUES: [&str; 7] =
        ["--name", "--vcs", "--edition", "--registry", "--color", "--config", "-Z"];
    let is_value = |i: usize| i > 0 && TAKE_VALUES.contains(&args.0[i - 1].as_str());
    let place = (0..args.0.len()).find(|&i| !args.0[i].starts_with('-') && !is_value(i));
    let path = Path::new(&args.0[place.ok_or("usage: cargo ox new [CARGO'S OPTIONS] PATH")?]);
    let crates = toolchain::unpack_crates()?;
    let status = tool("CARGO", "cargo").args(["new", "--bin"]).args(&args.0).status()?;
    if status.success() {
        let [ox, own] = [crates.join("ox"), std::env::current_exe()?]
            .map(|path| quoted(&path.to_string_lossy()));
        let manifest = String::from_utf8(toolchain::read(&path.join("Cargo.toml"))?)?;
        let manifest = manifest.replacen(
            "[dependencies]\n",
            &format!("[dependencies]\nox = {{ path = {ox} }}\n"),
            1,
        );
        let config = format!(
            "# With this, plain `cargo` builds kernels too.\n[build]\nrustc-wrapper = {own}\n"
        );
        toolchain::write(&path.join("Cargo.toml"), manifest.as_bytes())?;
        toolchain::write(&path.join(".cargo/config.toml"), config.as_bytes())?;
        toolchain::write(&path.join("src/main.rs"), include_bytes!("../template/main.rs"))?;
    }
    Ok(exit_code(status))
}

/// The strings in a line of JSON.
fn strings(json: &str) -> Vec<String> {
    let (mut all, mut chars) = (Vec::new(), json.chars());
    while chars.any(|c| c == '"') {
        let next = || match chars.next()? {
            '"' => None,
            '\\' => chars
                .next()
                .map(|c| [('t', '\t'), ('n', '\n')].iter().find(|e| e.0 == c).map_or(c, |e| e.1)),
            c => Some(c),
        };
        all.push(std::iter::from_fn(next).collect());
    }
    all
}

/// Builds, and gives each program's path with its device code.
fn build(args: &mut Arguments) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut cargo = cargo("build", args)?;
    let output = cargo
        .arg("--message-format=json-render-diagnostics")
        .args(&args.0)
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err("the build failed".into());
    }
    let mut found = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let files = strings(line).into_iter().skip_while(|key| key != "filenames").skip(1);
        for path in files.take_while(|key| key != "executable").map(PathBuf::from) {
            if path.extension().is_none_or(|extension| extension == "so") {
                let file = toolchain::read(&path)?;
                let section = toolchain::section(&file, compile::SECTION.to_bytes_with_nul());
                found.extend(section.map(|bytes| (path, bytes[size_of::<usize>()..].to_vec())));
            }
        }
    }
    Ok(found)
}

fn names<'a>(program: &Program<'a>) -> Vec<&'a str> {
    let kernels = Vec::from_iter(program.kernels.iter().map(|kernel| kernel.name));
    if kernels.is_empty() { vec!["exports"] } else { kernels }
}

/// Builds, and calls `show` for each group of kernels that `--kernel` picks, with its name, the
/// file that holds it, and the libLLVM to use. If `only_one`, several are an error.
fn for_each_program(
    args: &mut Arguments,
    only_one: bool,
    mut show: impl FnMut(&Program, &Path, &str) -> Result<()>,
) -> Result<ExitCode> {
    let wanted = args.take("--kernel")?;
    let built = build(args)?;
    let images = Vec::from_iter(built.iter().map(|(path, bytes)| (path, Image::read(bytes))));
    let all = images
        .iter()
        .flat_map(|(path, image)| image.programs.iter().map(move |each| (each, *path, image.llvm)));
    let is_wanted =
        |program: &Program| wanted.as_deref().is_none_or(|name| names(program).contains(&name));
    let chosen = Vec::from_iter(all.clone().filter(|each| is_wanted(each.0)));
    let known = Vec::from_iter(all.flat_map(|each| names(each.0))).join(", ");
    if known.is_empty() {
        return Err("no program, example or cdylib that was built has a kernel".into());
    }
    if chosen.is_empty() || (only_one && chosen.len() > 1) {
        return Err(format!("choose one kernel with --kernel; there are: {known}").into());
    }
    chosen.into_iter().try_for_each(|(program, path, llvm)| show(program, path, llvm))?;
    Ok(ExitCode::SUCCESS)
}

/// The architecture that the build chose.
fn arch_of<'a>(program: &Program<'a>) -> Result<&'a str> {
    let line = program.ptx?.lines().find_map(|line| line.strip_prefix(".target "));
    Ok(line.and_then(|line| line.split(',').next()).ok_or("the PTX has no target")?)
}

fn inspect(args: &mut Arguments) -> Result<ExitCode> {
    let (emit, out) = (args.take("--emit")?.unwrap_or("ptx".into()), args.take("-o")?);
    let format = ox::FORMATS.iter().find(|format| format.0 == emit).map(|format| format.1);
    if format.is_none() && emit != "oxir" {
        return Err(format!("cannot emit `{emit}`; see `cargo ox help`").into());
    }
    let mut all = Vec::new();
    for_each_program(args, emit == "cubin" || emit == "ltoir", |program, _, llvm| {
        match format {
            None => all.extend(Context::for_gpu(llvm, program.ir)?.print()?.bytes()),
            Some(_) if emit == "ptx" => all.extend(program.ptx?.bytes()),
            Some(format) => {
                let context = Context::for_gpu(llvm, program.ir)?;
                let open = program.kernels.is_empty() || !program.linked.is_empty();
                let flags =
                    program.flags() | ox::LINE_INFO | if open { ox::RELOCATABLE } else { 0 };
                all.extend(context.compile(format, flags, arch_of(program)?, &[])?);
            }
        }
        Ok(())
    })?;
    match out {
        Some(path) => {
            std::fs::write(&path, all).map_err(|error| format!("cannot write {path}: {error}"))?
        }
        None => _ = std::io::stdout().write_all(&all), // the reader may have seen enough
    }
    Ok(ExitCode::SUCCESS)
}

fn pipeline(args: &mut Arguments) -> Result<ExitCode> {
    let out = args.take("-o")?;
    let mut locate = tool("CARGO", "cargo");
    locate.args(["locate-project", "--workspace", "--message-format=plain"]);
    if let Some(manifest) = args.take("--manifest-path")? {
        locate.args(["--manifest-path", &manifest]);
        args.0.splice(..0, ["--manifest-path".into(), manifest]);
    }
    // The names of source files are relative to the workspace.
    let sources = PathBuf::from(output_of(&mut locate)?.trim_end()).with_file_name("");
    for_each_program(args, out.is_some(), |program, path, llvm| {
        let folder = path.with_file_name("ox-pipeline");
        let name =
            format!("{}-{}", path.file_stem().unwrap_or_default().display(), names(program)[0]);
        let (explorer, input) = (folder.join("ox-explore"), folder.join(format!("{name}.oxir")));
        let page = out.as_ref().map_or(folder.join(format!("{name}.html")), PathBuf::from);
        toolchain::write(&input, Context::for_gpu(llvm, program.ir)?.print()?.as_bytes())?;
        toolchain::write(&explorer, EXPLORER)?;
        std::fs::set_permissions(&explorer, std::fs::Permissions::from_mode(0o755))?;
        let mut command = Command::new(explorer);
        command.arg(input).arg("-o").arg(&page).arg(format!("--source-dir={}", sources.display()));
        command
            .arg(format!("--llvm-path={llvm}"))
            .args(arch_of(program).map(|arch| format!("--arch={arch}")));
        command.arg(format!("--fmad={}", program.fuses));
        output_of(command.args((!program.linked.is_empty()).then_some("--relocatable")))?;
        println!("{}", page.display());
        Ok(())
    })
}

/// Runs the program under one of CUDA's tools.
fn run_under(mut cargo: Command, args: &Arguments, runner: &[&str]) -> Result<ExitCode> {
    let folders =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let toolkit = PathBuf::from(std::env::var_os("CUDA_HOME").unwrap_or("/usr/local/cuda".into()))
        .join("bin");
    let program = folders
        .iter()
        .chain([&toolkit])
        .map(|folder| folder.join(runner[0]))
        .find(|path| path.exists());
    let program =
        program.ok_or(format!("cannot find {}, which comes with the CUDA toolkit", runner[0]))?;
    let program = program.to_string_lossy();
    let words = [&*program].into_iter().chain(runner[1..].iter().copied()).map(quoted);
    let config =
        format!("target.x86_64-unknown-linux-gnu.runner = [{}]", Vec::from_iter(words).join(", "));
    finish(cargo.args(["--config", &config]).args(&args.0))
}

fn sanitize(args: &mut Arguments) -> Result<ExitCode> {
    let tool = args.take("--tool")?;
    let mut cargo = cargo("run", args)?;
    if tool.is_none() && Context::new("").gpu_count() == 0 {
        eprintln!("There is no GPU, so the CPU runs the kernels and checks them.");
        return finish(cargo.env("OX_DEVICE", "check").args(&args.0));
    }
    let tool = tool.as_deref().unwrap_or("memcheck");
    run_under(cargo, args, &["compute-sanitizer", "--error-exitcode=1", "--tool", tool])
}

fn debug(args: &mut Arguments) -> Result<ExitCode> {
    let mut cargo = cargo("run", args)?;
    cargo
        .env(wrapper::DEBUG, "1")
        .args(["--profile=ox-debug", "--config=profile.ox-debug.inherits='dev'"]);
    run_under(cargo, args, &["cuda-gdb", "-ex", "set breakpoint pending on", "--args"])
}

fn doctor() -> Result<ExitCode> {
    let name = std::env::var("RUSTC").unwrap_or("rustc".into());
    print!("cargo-ox {}\n{}", env!("CARGO_PKG_VERSION"), output_of(Command::new(&name).arg("-V"))?);
    let rustc = Rustc::find(&name)?;
    let size: usize = rustc.bitcode("core")?.iter().map(Vec::len).sum();
    println!("its `core` has {} KB of bitcode", size >> 10);
    println!("new projects use the crates in {}\n", toolchain::crates_folder()?.display());
    let (works, report) = Context::new(&rustc.llvm).report();
    std::io::stdout().write_all(&report)?;
    Ok(if works { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn run(words: &[String]) -> Result<ExitCode> {
    let mut args = Arguments(words.get(1..).unwrap_or_default().into());
    let wants_help = args.own().iter().any(|arg| arg == "--help" || arg == "-h");
    match words.first().filter(|_| !wants_help).map_or("help", String::as_str) {
        command @ ("build" | "run" | "test" | "bench" | "clean" | "check" | "clippy"
        | "install") => {
            return finish(cargo(command, &mut args)?.args(&args.0));
        }
        "new" => return new(&args),
        "inspect" => return inspect(&mut args),
        "pipeline" => return pipeline(&mut args),
        "sanitize" => return sanitize(&mut args),
        "debug" => return debug(&mut args),
        "doctor" => return doctor(),
        "--version" | "-V" => println!("cargo-ox {}", env!("CARGO_PKG_VERSION")),
        "help" | "--help" | "-h" => print!("{HELP}"),
        other => return Err(format!("there is no command `{other}`; see `cargo ox help`").into()),
    }
    Ok(ExitCode::SUCCESS)
}
