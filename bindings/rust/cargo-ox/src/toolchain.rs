//! Finds what belongs to a rustc, and unpacks the files that this program carries.

use crate::{Result, llvm};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LIBOX: &[u8] = include_bytes!(concat!(env!("OX_BUILD"), "/lib/libox.a"));
pub const EXPLORER: &[u8] = include_bytes!(concat!(env!("OX_BUILD"), "/bin/ox-explore"));
const CRATES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/crates.rs"));

pub fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}

/// Leaves a file alone that has these bytes, and never lets another process see a part of them.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let draft = path.with_extension(format!("{}.draft", std::process::id()));
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(&draft, bytes))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// Where the crates `ox` and `ox-device` lie for all of the user's projects.
pub fn crates_folder() -> Result<PathBuf> {
    let named = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty());
    let data =
        named.map(PathBuf::from).or(std::env::home_dir().map(|home| home.join(".local/share")));
    Ok(data.ok_or("neither XDG_DATA_HOME nor HOME is set")?.join("ox/rust"))
}

pub fn unpack_crates() -> Result<PathBuf> {
    let folder = crates_folder()?;
    CRATES.iter().try_for_each(|(name, bytes)| write(&folder.join(name), bytes))?;
    Ok(folder)
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{name} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        )
        .into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn file_in(folder: &Path, start: &str, end: &str) -> Option<PathBuf> {
    let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(fits))
        .map(|entry| entry.path())
        .min()
}

pub struct Rustc {
    /// The path of the libLLVM that it uses, which is sure to read its bitcode.
    pub llvm: String,
    /// The folder of its standard libraries.
    libraries: PathBuf,
}

impl Rustc {
    /// Also loads that libLLVM.
    pub fn find(rustc: &str) -> Result<Self> {
        let folders =
            output_of(Command::new(rustc).args(["--print=sysroot", "--print=target-libdir"]))?;
        let (root, libraries) =
            folders.trim_end().split_once('\n').ok_or("rustc has no sysroot")?;
        // rustup's has its own, with "rust" in its name. A distribution's uses the system's.
        let own = file_in(&Path::new(root).join("lib"), "libLLVM.so.", "");
        let own = own.map(|path| path.display().to_string()).filter(|path| path.contains("-rust-"));
        let llvm = match own {
            Some(path) => path,
            None => {
                let about = output_of(Command::new(rustc).arg("-vV"))?;
                let version =
                    about.split("LLVM version: ").nth(1).ok_or("this rustc has no LLVM")?;
                let name =
                    format!("libLLVM.so.{}", Vec::from_iter(version.split('.').take(2)).join("."));
                file_in(&Path::new(root).join("lib"), &name, "")
                    .map_or(name, |path| path.display().to_string())
            }
        };
        Ok(Self { llvm: llvm::open(&llvm)?, libraries: libraries.into() })
    }

    /// The names of the standard libraries but `core`, each before those that it uses.
    pub fn other_libraries(&self) -> Result<Vec<String>> {
        let name = |file: &str| {
            Some(file.strip_prefix("lib")?.strip_suffix(".rlib")?.split_once('-')?.0.to_string())
        };
        let files = fs::read_dir(&self.libraries)?.flatten();
        let mut names = Vec::from_iter(files.filter_map(|file| name(file.file_name().to_str()?)));
        names.retain(|name| name != "core" && name != "compiler_builtins");
        let order = ["test", "getopts", "proc_macro", "std", "addr2line", "", "alloc"];
        let rank = |name: &str| order.iter().position(|known| *known == name);
        names.sort_by_key(|name| (rank(name).or(rank("")), name.clone()));
        Ok(names)
    }

    /// The bitcode that the objects of a standard library carry for link-time optimisation.
    pub fn bitcode(&self, library: &str) -> Result<Vec<Vec<u8>>> {
        let path = file_in(&self.libraries, &format!("lib{library}-"), ".rlib");
        let archive = read(&path.ok_or(format!("rustc lacks `{library}`"))?)?;
        let (mut rest, mut found) = (archive.get(8..).unwrap_or_default(), Vec::new());
        while let Some((header, after)) = rest.split_first_chunk::<60>() {
            let size: usize = str::from_utf8(&header[48..58])?.trim().parse()?;
            found.extend(section(&after[..size], b".llvmbc\0").map(<[u8]>::to_vec));
            rest = after.get(size.next_multiple_of(2)..).unwrap_or_default();
        }
        Ok(found)
    }
}

/// The contents of a section of a 64-bit ELF file. `name` ends in a NUL.
pub fn section<'a>(file: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let number = |at: usize, size: usize| {
        Some(file.get(at..at + size)?.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte)))
    };
    file.strip_prefix(b"\x7fELF\x02")?;
    let (table, count, names) = (number(0x28, 8)?, number(0x3c, 2)?, number(0x3e, 2)?);
    let contents = |i: usize| {
        file.get(number(table + 64 * i + 24, 8)?..)?.get(..number(table + 64 * i + 32, 8)?)
    };
    let title = |i: usize| contents(names)?.get(number(table + 64 * i, 4)?..);
    contents((0..count).find(|&i| title(i).is_some_and(|title| title.starts_with(name)))?)
}
