//! Makes modules for the GPU from the bitcode that rustc wrote for the host.
//!
//! | Step | File |
//! | --- | --- |
//! | Link what the kernels reach, with the device's panics in the place of `core`'s. | `link.rs` |
//! | Drop what belongs to the host. | `retarget.rs` |
//! | Refuse what only the host can run. | `reach.rs` |
//! | Replace the markers whose place in the source matters, and inline the rest. | `places.rs` |
//! | Make each op one call, which `compile.rs` replaces once ox has read the module. | `ops.rs` |
//! | Give each kernel its parameters and settings. | `kernels.rs` |
//!
//! The markers are the functions `ox.*`, which `marker.rs` of the device crate declares.

mod kernels;
mod link;
mod ops;
mod places;
mod reach;
mod retarget;

use crate::Result;
use crate::llvm::*;
use crate::toolchain::Rustc;
pub use kernels::Kernel;
pub use ops::{OP_PREFIX, Op, Piece};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

// Symbols of the device crate's `panics.rs`.
const REPORT: &str = "ox_report";
pub const FAIL: &str = "ox_fail";
pub const FAIL_ON_CPU: &str = "ox_fail_on_cpu";
const SHARED_SPACE: u32 = 3;

/// Kernels that share a static that can change, with all that they reach.
pub struct Group {
    pub bitcode: Vec<u8>,
    /// There are none in the group that has just the functions which C++ may call.
    pub kernels: Vec<Kernel>,
    pub fuses: bool,
    pub reports: bool,
    pub needs_stack: bool,
}

pub struct Extracted {
    pub groups: Vec<Group>,
    /// What each function `ox.op.N` stands for.
    pub ops: Vec<Op>,
    /// How a kernel reaches each function of C that no Rust code defines.
    pub foreign: HashMap<String, String>,
}

struct Unit {
    context: Ref,
    module: Ref,
    builder: Ref,
    debug: bool,
}

impl Unit {
    fn passes(&self, module: Ref, passes: &str) -> Result<()> {
        match RunPasses(module, c(passes).as_ptr(), NONE, CreatePassBuilderOptions()).get() {
            Some(error) => Err(string(GetErrorMessage(error)).into()),
            None => Ok(()),
        }
    }

    /// The calls of a marker.
    fn calls(&self, marker: &str) -> Vec<Ref> {
        let function = GetNamedFunction(self.module, c(&format!("ox.{marker}")).as_ptr());
        function.get().map(Ref::users).unwrap_or_default()
    }

    fn int(&self, bits: u32) -> Ref {
        IntTypeInContext(self.context, bits)
    }

    fn pointer(&self, space: u32) -> Ref {
        PointerTypeInContext(self.context, space)
    }

    fn flag(&self, name: &str) -> Ref {
        CreateEnumAttribute(self.context, attribute_kind(name), 0)
    }

    /// The address of item `index` of an array.
    fn item(&self, kind: Ref, start: Ref, index: u64) -> Ref {
        BuildGEP2(self.builder, kind, start, &ConstInt(self.int(64), index, 0), 1, NO_NAME)
    }

    fn declare(&self, name: &str, result: Ref, parameters: &[Ref]) -> Ref {
        let kind = FunctionType(result, parameters.as_ptr(), parameters.len() as u32, 0);
        AddFunction(self.module, c(name).as_ptr(), kind)
    }

    fn call(&self, function: Ref, args: &[Ref]) -> Ref {
        let (kind, count) = (GlobalGetValueType(function), args.len() as u32);
        BuildCall2(self.builder, kind, function, args.as_ptr(), count, NO_NAME)
    }
}

fn replace(call: Ref, value: Ref) {
    ReplaceAllUsesWith(call, value);
    InstructionEraseFromParent(call);
}

/// An instruction's place in the source.
fn place(instruction: Ref) -> Option<String> {
    let (line, column) = (GetDebugLocLine(instruction), GetDebugLocColumn(instruction));
    let file = instruction.file();
    let file = file.strip_prefix(std::env::current_dir().ok()?).unwrap_or(&file).display();
    (line != 0).then(|| format!("{file}:{line}:{column}"))
}

fn error_at<T>(instruction: Ref, message: &str) -> Result<T> {
    let place = place(instruction).unwrap_or_else(|| demangle(&instruction.function().name()));
    Err(format!("{message}\n  --> {place}").into())
}

const NOT_CONSTANT: &str = "an attribute of this device operation is not known when it is compiled";

/// An argument of a marker that must be a number.
fn number(call: Ref, index: u32) -> Result<i64> {
    match IsAConstantInt(GetOperand(call, index)).get() {
        Some(constant) => Ok(ConstIntGetSExtValue(constant)),
        None => error_at(call, NOT_CONSTANT),
    }
}

/// Two arguments that must be a constant slice, whose items have this size.
fn slice(call: Ref, index: u32, item: usize) -> Result<Vec<u8>> {
    let (variable, size) = (GetOperand(call, index), number(call, index + 1)? as usize * item);
    if size == 0 {
        return Ok(Vec::new());
    }
    let mut have = 0;
    match IsAGlobalVariable(variable).get().and_then(|variable| GetInitializer(variable).get()) {
        Some(data) if data.is(IsAConstantAggregateZero) => Ok(vec![0; size]),
        Some(data) if data.is(IsAConstantDataSequential) => {
            Ok(bytes(GetRawDataValues(data, &mut have), have)[..size].into())
        }
        _ => error_at(call, NOT_CONSTANT),
    }
}

fn text(call: Ref, index: u32) -> Result<String> {
    Ok(String::from_utf8(slice(call, index, 1)?)?)
}

/// Makes all symbols but these internal, and drops what they do not reach.
fn keep_only(unit: &Unit, module: Ref, names: &HashSet<String>) -> Result<()> {
    for symbol in module.symbols().into_iter().filter(|symbol| symbol.is_defined()) {
        let name = symbol.name();
        if !names.contains(&name) && GetLinkage(symbol) != PRIVATE {
            SetLinkage(
                symbol,
                match name.as_str() {
                    REPORT => LINK_ONCE, // or LLVM would take it for a constant
                    FAIL_ON_CPU => EXTERNAL,
                    _ => INTERNAL,
                },
            );
        }
    }
    unit.passes(module, "globaldce")
}

fn group(unit: &Unit, kernels: Vec<Kernel>, exports: &[String]) -> Result<Group> {
    let module = CloneModule(unit.module);
    let exported = kernels.is_empty() || kernels.iter().any(|kernel| !kernel.links.is_empty());
    let names =
        kernels.iter().map(|kernel| &kernel.name).chain(exports.iter().filter(|_| exported));
    keep_only(unit, module, &names.cloned().collect())?;
    let report = GetNamedGlobal(module, c(REPORT).as_ptr()).get();
    SetLinkage(GetNamedFunction(module, c(FAIL_ON_CPU).as_ptr()), INTERNAL);
    match report {
        // Link-time optimisation would drop a weak variable, but the host must find a kernel's.
        Some(report) => SetLinkage(report, if kernels.is_empty() { WEAK } else { EXTERNAL }),
        None => unit.passes(module, "globaldce")?,
    }
    let needs_stack = reach::stack_is_unknown(module);
    let bitcode = WriteBitcodeToMemoryBuffer(module).contents();
    DisposeModule(module);
    let fuses = !kernels.is_empty() && kernels.iter().all(|kernel| kernel.fuses);
    Ok(Group { bitcode, kernels, fuses, reports: report.is_some(), needs_stack })
}

/// Puts kernels together that reach the same variable.
fn partition(kernels: Vec<Kernel>) -> Vec<Vec<Kernel>> {
    let changes = |symbol: &Ref| {
        symbol.is(IsAGlobalVariable)
            && IsGlobalConstant(*symbol) == 0
            && GetPointerAddressSpace(TypeOf(*symbol)) != SHARED_SPACE
            && symbol.name() != REPORT
    };
    let mut groups: Vec<(HashSet<Ref>, Vec<Kernel>)> = Vec::new();
    for kernel in kernels {
        let mut variables: HashSet<Ref> = kernel.reached.iter().copied().filter(changes).collect();
        let touched: Vec<_> =
            groups.extract_if(.., |group| !group.0.is_disjoint(&variables)).collect();
        let mut members = Vec::new();
        for (more, others) in touched {
            variables.extend(more);
            members.extend(others);
        }
        members.push(kernel);
        groups.push((variables, members));
    }
    groups.into_iter().map(|group| group.1).collect()
}

/// `bitcode` has the program's crate first, and each crate before those that it uses.
pub fn extract(rustc: &Rustc, bitcode: &[PathBuf], debug: bool) -> Result<Extracted> {
    // Iterators become plain loops only through jump threading, which LLVM leaves out for a GPU. So
    // these passes run for no machine in particular. They duplicate no convergent call.
    const TIDY: &str = "sroa,early-cse<memssa>,jump-threading,correlated-propagation,simplifycfg,\
                        instcombine<no-verify-fixpoint>,gvn,jump-threading,simplifycfg";
    let context = ContextCreate();
    let unit = Unit {
        context,
        module: ModuleCreateWithNameInContext(c"kernels".as_ptr(), context),
        builder: CreateBuilderInContext(context),
        debug,
    };
    let link::Roots { entries, exports } = link::link(&unit, rustc, bitcode)?;
    let roots: Vec<String> = entries.iter().chain(&exports).cloned().collect();
    keep_only(&unit, unit.module, &roots.iter().cloned().collect())?;
    retarget::retarget(&unit)?;
    let foreign = reach::check(&unit, &roots)?;

    places::replace_markers(&unit)?;
    places::prepare_inlining(&unit);
    // This makes the markers' arguments constants. The rest of optimising is left to ox.
    unit.passes(unit.module, &format!("cgscc(devirt<4>(inline,function({TIDY}))),globaldce"))?;
    let ops = ops::gather(&unit)?;
    let mut kernels = kernels::build(&unit)?;
    unit.passes(unit.module, &format!("function({TIDY})"))?;
    unit.calls("keep").into_iter().for_each(InstructionEraseFromParent);
    retarget::widen_copies(&unit);
    kernels::survey(&mut kernels, &ops);

    let mut members = partition(kernels);
    members.extend((!exports.is_empty()).then(Vec::new));
    let groups = members.into_iter().map(|kernels| group(&unit, kernels, &exports));
    Ok(Extracted { groups: groups.collect::<Result<_>>()?, ops, foreign })
}
