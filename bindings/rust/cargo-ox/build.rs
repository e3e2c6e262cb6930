//! Builds libox and `ox-explore`, and lists the crates' sources. The program carries them all.
//!
//! `OX_BUILD` may name a finished CMake build of ox, which is then used as it is.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn cmake(command: &mut Command) {
    let status = command.status().expect("building libox needs cmake and a C compiler");
    assert!(status.success(), "{command:?} failed");
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

fn main() {
    let [out, own] =
        ["OUT_DIR", "CARGO_MANIFEST_DIR"].map(|name| PathBuf::from(env::var_os(name).unwrap()));
    let (crates, root) = (own.parent().unwrap(), own.ancestors().nth(3).unwrap());
    let watch = |path: &Path| println!("cargo::rerun-if-changed={}", path.display());

    println!("cargo::rerun-if-env-changed=OX_BUILD");
    let build = env::var_os("OX_BUILD").map(PathBuf::from).unwrap_or_else(|| {
        let (build, jobs) = (out.join("build"), env::var("NUM_JOBS").unwrap());
        let options = ["-DOX_TESTS=OFF", "-DOX_INSTALL=OFF", "-DOX_WERROR=OFF"];
        cmake(Command::new("cmake").arg("-S").arg(root).arg("-B").arg(&build).args(options));
        let targets = ["--parallel", &jobs, "--target", "ox_static", "ox-explore"];
        cmake(Command::new("cmake").arg("--build").arg(&build).args(targets));
        ["CMakeLists.txt", "include", "lib", "tools"]
            .iter()
            .for_each(|part| watch(&root.join(part)));
        build
    });
    if env::var_os("OX_BUILD").is_some() {
        watch(&build.join("lib/libox.a"));
    }
    println!("cargo::rustc-env=OX_BUILD={}", build.display());
    println!("cargo::rustc-link-search=native={}", build.join("lib").display());
    println!("cargo::rustc-link-lib=static=ox");

    let mut rows = String::new();
    for name in ["ox", "ox-device", "ox-macros"] {
        for part in ["Cargo.toml", "src"].map(|part| crates.join(name).join(part)) {
            watch(&part);
            for file in files(&part) {
                let name = file.strip_prefix(crates).unwrap();
                rows += &format!("({name:?}, include_bytes!({file:?})),\n");
            }
        }
    }
    fs::write(out.join("crates.rs"), format!("&[{rows}]")).unwrap();
}
