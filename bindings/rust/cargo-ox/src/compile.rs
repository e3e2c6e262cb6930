//! Compiles a program's kernels, and packs them into an object file for the host's linker.

use crate::extract::{self, Extracted, Group};
use crate::image::{self, Entry, Image, Program};
use crate::llvm::*;
use crate::ox::{self, Context};
use crate::toolchain::Rustc;
use crate::{Result, wrapper};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

pub const SYMBOL: &str = "build_with_cargo_ox_to_get_the_kernels";
pub const SECTION: &std::ffi::CStr = c".ox_kernels";

/// What a GPU's driver defines.
const PROVIDED: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

struct Compiled {
    ir: String,
    ptx: Result<String, String>,
    linked: String,
}

/// The kernels' own setting comes before `--arch`.
fn architecture(context: &Context, group: &Group) -> Result<String> {
    let own: BTreeSet<&String> =
        group.kernels.iter().filter_map(|kernel| kernel.arch.as_ref()).collect();
    if own.len() > 1 {
        return Err(format!("kernels that share a static must have one `arch`, not {own:?}").into());
    }
    let named = own.first().map(|arch| arch.to_string()).or(std::env::var(wrapper::ARCH).ok());
    named.filter(|arch| !arch.is_empty()).map_or_else(|| context.lowest_arch(), Ok)
}

fn compile(rustc: &Rustc, all: &Extracted, group: &Group, debug: bool) -> Result<Compiled> {
    let mut context = Context::new(&rustc.llvm);
    context.import(&group.bitcode, &all.ops)?;
    let links: BTreeSet<&[u8]> =
        group.kernels.iter().flat_map(|kernel| &kernel.links).map(Vec::as_slice).collect();
    let (arch, links) = (architecture(&context, group)?, Vec::from_iter(links));
    let flags = image::float_flags(group.fuses) | if debug { ox::DEBUG } else { ox::LINE_INFO };
    let ptx = match context.compile(ox::PTX, flags, &arch, &links) {
        Ok(ptx) => Ok(String::from_utf8(ptx)?),
        // The CPU needs no part of CUDA, so the program can still be tested.
        Err(error) if error.to_string().contains("libdevice") && !context.has("libdevice") => {
            Err(format!("this kernel was built without CUDA, so only the CPU can run it: {error}"))
        }
        Err(error) => return Err(error),
    };
    let declared =
        ptx.iter().flat_map(|ptx| ptx.lines()).filter(|line| line.starts_with(".extern .func"));
    for name in declared.filter_map(|line| line.split_whitespace().next_back()) {
        let name = name.trim_end_matches(['(', ')', ';']);
        if !PROVIDED.contains(&name) && !group.kernels.is_empty() {
            let path = all.foreign.get(name).cloned().unwrap_or_default();
            let advice = "which the device lacks; a kernel's `link` can bring it";
            return Err(
                format!("device code reaches the C function `{name}`, {advice}{path}").into()
            );
        }
    }
    context.swap_failures();
    let linked = if links.is_empty() {
        Vec::new()
    } else {
        context.compile(ox::PTX, flags, &arch, &links)?
    };
    Ok(Compiled { ir: context.print()?, ptx, linked: String::from_utf8(linked)? })
}

fn compile_all(rustc: &Rustc, all: &Extracted, debug: bool) -> Result<Vec<Compiled>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let take = || all.groups.iter().enumerate().nth(next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(
            std::iter::from_fn(take).map(|(i, group)| (i, compile(rustc, all, group, debug))),
        )
    };
    let threads = std::thread::available_parallelism()?.get().min(all.groups.len());
    let mut done = std::thread::scope(|scope| -> Result<Vec<_>> {
        // LLVM recurses as deeply as it would on a main thread.
        let spawn = |_| std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work);
        let workers: Vec<_> = (0..threads).map(spawn).collect::<Result<_, _>>()?;
        Ok(workers.into_iter().flat_map(|worker| worker.join().expect("a worker ends")).collect())
    })?;
    done.sort_by_key(|pair| pair.0);
    done.into_iter().map(|pair| pair.1).collect()
}

/// An object file whose one section has the size of `bytes` and then these.
fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    const OBJECT_FILE: u32 = 1;
    const HIDDEN: u32 = 1;
    let (context, triple, bytes) =
        (ContextCreate(), c"x86_64-unknown-linux-gnu", image::write::list([bytes]));
    let (module, machine) =
        (ModuleCreateWithNameInContext(NO_NAME, context), machine("X86", triple, c"")?);
    SetTarget(module, triple.as_ptr());
    let value = ConstStringInContext2(context, bytes.as_ptr(), bytes.len(), 1);
    let variable = AddGlobalInAddressSpace(module, TypeOf(value), c(SYMBOL).as_ptr(), 0);
    SetInitializer(variable, value);
    SetGlobalConstant(variable, 1);
    SetAlignment(variable, 8);
    SetVisibility(variable, HIDDEN);
    SetSection(variable, SECTION.as_ptr());
    let (mut error, mut out) = (std::ptr::null(), NONE);
    match TargetMachineEmitToMemoryBuffer(machine, module, OBJECT_FILE, &mut error, &mut out) {
        0 => Ok(out.contents()),
        _ => Err(string(error).into()),
    }
}

pub fn object(rustc: &Rustc, bitcode: &[PathBuf], is_test: bool) -> Result<Vec<u8>> {
    let debug = std::env::var_os(wrapper::DEBUG).is_some();
    let all = extract::extract(rustc, bitcode, debug)?;
    let compiled = compile_all(rustc, &all, debug)?;
    let programs = all.groups.iter().zip(&compiled).map(|(group, compiled)| Program {
        ir: &compiled.ir,
        ptx: compiled.ptx.as_deref().map_err(String::as_str),
        linked: &compiled.linked,
        fuses: group.fuses,
        reports: group.reports,
        needs_stack: group.needs_stack,
        kernels: Vec::from_iter(group.kernels.iter().map(|kernel| Entry {
            key: kernel.key,
            name: &kernel.name,
            is_cooperative: kernel.is_cooperative,
        })),
    });
    pack(&image::write::image(&Image { is_test, llvm: &rustc.llvm, programs: programs.collect() }))
}
