//! Turns the host's module into the GPU's. The two lay data out alike, so no offset changes.

use super::Unit;
use crate::Result;
use crate::llvm::*;

const TRIPLE: &std::ffi::CStr = c"nvptx64-nvidia-cuda";
const HOST_FLAGS: [&str; 4] = ["uwtable", "nonlazybind", "optsize", "minsize"];
const HOST_SETTINGS: [&str; 5] =
    ["target-cpu", "target-features", "tune-cpu", "probe-stack", "frame-pointer"];

/// `black_box` is assembly without text, and `spin_loop` is `pause`.
fn is_hint(callee: Ref) -> bool {
    let mut size = 1;
    if callee.is(IsAInlineAsm) {
        GetInlineAsmAsmString(callee, &mut size);
    }
    size == 0 || callee.name() == "llvm.x86.sse2.pause"
}

pub fn retarget(unit: &Unit) -> Result<()> {
    const C_CONVENTION: u32 = 0;
    SetTarget(unit.module, TRIPLE.as_ptr());
    SetModuleDataLayout(unit.module, CreateTargetDataLayout(machine("NVPTX", TRIPLE, c"sm_80")?));
    for symbol in [unit.module.functions(), unit.module.variables()].concat() {
        SetSection(symbol, NO_NAME);
        SetComdat(symbol, NONE);
        SetVisibility(symbol, 0);
    }
    // A panic ends the launch, so nothing unwinds. Any function may hold a barrier, so LLVM must
    // not duplicate or move a call.
    let facts = [unit.flag("nounwind"), unit.flag("convergent")];
    for function in unit.module.functions().into_iter().filter(|f| !f.name().starts_with("llvm.")) {
        SetFunctionCallConv(function, C_CONVENTION);
        facts.iter().for_each(|&fact| AddAttributeAtIndex(function, FUNCTION, fact));
        for name in HOST_FLAGS {
            RemoveEnumAttributeAtIndex(function, FUNCTION, attribute_kind(name));
        }
        for name in HOST_SETTINGS {
            RemoveStringAttributeAtIndex(function, FUNCTION, name.as_ptr(), name.len() as u32);
        }
        for instruction in function.instructions() {
            let Some(callee) = instruction.callee() else { continue };
            SetInstructionCallConv(instruction, C_CONVENTION);
            if is_hint(callee) && instruction.is(IsACallInst) && instruction.users().is_empty() {
                InstructionEraseFromParent(instruction);
            } else if !callee.is(IsAFunction) {
                facts.iter().for_each(|&fact| AddCallSiteAttribute(instruction, FUNCTION, fact));
            }
        }
    }
    // rustc gives a loop that ends in an `if` two back edges. Once it has phis, LLVM would split it
    // into two loops, neither of which can be unrolled. So its edges are joined while it has none.
    unit.passes(unit.module, "function(lower-invoke,unreachableblockelim,loop-simplify)")?;
    let defined = unit.module.functions().into_iter().filter(|function| function.is_defined());
    defined.for_each(|function| SetPersonalityFn(function, NONE));
    unit.passes(unit.module, "globaldce")
}

/// Rust copies an aggregate with `memcpy`, for which LLVM uses neither the GPU's widest accesses
/// nor its cache for constant data. So a short, aligned copy becomes loads and stores.
pub fn widen_copies(unit: &Unit) {
    const WIDTH: u64 = 16;
    let copy = GetNamedFunction(unit.module, c"llvm.memcpy.p0.p0.i64".as_ptr());
    let (piece, align) = (VectorType(unit.int(32), 4), attribute_kind("align"));
    for call in copy.get().map(Ref::users).unwrap_or_default() {
        let [to, from, size, is_volatile] = [0, 1, 2, 3].map(|i| GetOperand(call, i));
        let is_aligned = |i| {
            GetCallSiteEnumAttribute(call, i, align)
                .get()
                .is_some_and(|bytes| GetEnumAttributeValue(bytes) >= WIDTH)
        };
        let size = IsAConstantInt(size).get().map_or(1, ConstIntGetSExtValue) as u64;
        if size.is_multiple_of(WIDTH)
            && size <= 4 * WIDTH
            && is_aligned(1)
            && is_aligned(2)
            && ConstIntGetSExtValue(is_volatile) == 0
        {
            PositionBuilderBefore(unit.builder, call);
            for i in 0..size / WIDTH {
                let value = BuildLoad2(unit.builder, piece, unit.item(piece, from, i), NO_NAME);
                BuildStore(unit.builder, value, unit.item(piece, to, i));
            }
            InstructionEraseFromParent(call);
        }
    }
}
