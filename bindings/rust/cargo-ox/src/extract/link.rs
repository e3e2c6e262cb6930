//! Links the kernels' entries with what they use, from all crates and from `core`.
//!
//! Each module is read lazily, and all its symbols but the roots become `linkonce`. So the linker
//! reads only the bodies that are wanted, however large the host's code is.

use super::{FAIL_ON_CPU, Unit};
use crate::Result;
use crate::llvm::*;
use crate::toolchain::{self, Rustc};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct Roots {
    /// Functions that are, or lead to, the entries of kernels.
    pub entries: Vec<String>,
    /// Those that have `#[device]`.
    pub exports: Vec<String>,
}

extern "C" fn show_errors(info: Ref, _: Ref) {
    const ERROR: u32 = 0;
    if GetDiagInfoSeverity(info) == ERROR {
        eprintln!("error: {}", string(GetDiagInfoDescription(info)));
    }
}

fn open(unit: &Unit, bitcode: &[u8]) -> Result<Ref> {
    let buffer = CreateMemoryBufferWithMemoryRangeCopy(bitcode.as_ptr(), bitcode.len(), NO_NAME);
    let mut module = NONE;
    if GetBitcodeModuleInContext2(unit.context, buffer, &mut module) != 0 {
        return Err("cannot read rustc's bitcode".into());
    }
    SetModuleInlineAsm2(module, NO_NAME, 0);
    // Lists such as `llvm.used` are always linked, with all that they name.
    let lists =
        module.variables().into_iter().filter(|&variable| GetLinkage(variable) == APPENDING);
    lists.for_each(DeleteGlobal);
    for symbol in module.symbols().into_iter().filter(|symbol| symbol.is_defined()) {
        if ![INTERNAL, PRIVATE].contains(&GetLinkage(symbol)) {
            SetLinkage(symbol, LINK_ONCE);
        }
    }
    Ok(module)
}

/// Gives each function `ox.core::PATH` the symbol of that function of `core`, so that it is linked
/// in its place. One whose parameters have changed is left out, and the original then formats.
fn replace_panics(module: Ref, originals: &HashMap<String, Ref>) {
    for function in module.functions() {
        let original = function.name().strip_prefix("ox.").and_then(|path| originals.get(path));
        let fits = |&&original: &&Ref| GlobalGetValueType(original) == GlobalGetValueType(function);
        let Some(name) = original.filter(fits).map(|original| original.name()) else { continue };
        if let Some(declared) = GetNamedFunction(module, c(&name).as_ptr()).get() {
            ReplaceAllUsesWith(declared, function);
            declared.rename("");
        }
        function.rename(&name);
        SetLinkage(function, EXTERNAL);
    }
}

/// The Rust functions that neither the module nor `core` defines, and that need only `core`.
fn missing_instances(module: Ref, core: &[Ref]) -> HashSet<String> {
    let in_core =
        |name: &str| core.iter().any(|&part| GetNamedFunction(part, c(name).as_ptr()) != NONE);
    let is_wanted = |name: &String| {
        let path = demangle(name).replace("core::alloc::", "");
        path != *name
            && !in_core(name)
            && !["std::", "alloc::", "__rustc::"].iter().any(|of| path.contains(of))
    };
    module
        .functions()
        .into_iter()
        .filter(|function| !function.is_defined())
        .map(Ref::name)
        .filter(is_wanted)
        .collect()
}

pub fn link(unit: &Unit, rustc: &Rustc, bitcode: &[PathBuf]) -> Result<Roots> {
    ContextSetDiagnosticHandler(unit.context, show_errors, NONE);
    let core: Vec<Ref> =
        rustc.bitcode("core")?.iter().map(|part| open(unit, part)).collect::<Result<_>>()?;
    let may_panic =
        |function: &Ref| ["panic", "fail"].iter().any(|word| function.name().contains(word));
    let functions = core.iter().flat_map(|part| part.functions()).filter(may_panic);
    let originals = functions.map(|function| (demangle(&function.name()), function)).collect();

    let mut roots = Roots::default();
    let add = |module| match LinkModules2(unit.module, module) {
        0 => Ok(()),
        _ => Err("cannot link the device's code"),
    };
    for (i, path) in bitcode.iter().enumerate() {
        let module = open(unit, &toolchain::read(path)?)?;
        replace_panics(module, &originals);
        for function in module.functions().into_iter().filter(|function| function.is_defined()) {
            if function.name() == FAIL_ON_CPU {
                SetLinkage(function, EXTERNAL);
            }
            let list = match string(GetSection(function)).as_str() {
                ".text.ox_export" => &mut roots.exports,
                ".text.ox_kernel" => &mut roots.entries,
                ".text.ox_declared" if i == 0 => &mut roots.entries,
                _ => continue,
            };
            SetLinkage(function, EXTERNAL);
            list.push(function.name());
        }
        add(module)?;
    }
    // rustc reuses an instance of a generic function of `core` that another standard library has.
    for library in rustc.other_libraries()? {
        let wanted = missing_instances(unit.module, &core);
        if wanted.is_empty() {
            break;
        }
        for part in rustc.bitcode(&library)? {
            let part = open(unit, &part)?;
            let others = part
                .symbols()
                .into_iter()
                .filter(|symbol| symbol.is_defined() && !wanted.contains(&symbol.name()));
            others.for_each(|symbol| SetLinkage(symbol, INTERNAL));
            StripModuleDebugInfo(part);
            add(part)?;
        }
    }
    for part in core {
        StripModuleDebugInfo(part);
        add(part)?;
    }
    Ok(roots)
}
