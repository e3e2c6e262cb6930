//! The markers that mean something by where they stand, which inlining would blur, and what must be
//! inlined for the others to be read.

use super::{SHARED_SPACE, Unit, error_at, number, replace};
use crate::Result;
use crate::llvm::*;
use std::collections::{HashMap, HashSet};

fn shared(unit: &Unit) -> Result<()> {
    let variable = |name: &str, size: i64| {
        let bytes = ArrayType2(unit.int(8), size as u64);
        AddGlobalInAddressSpace(unit.module, bytes, c(name).as_ptr(), SHARED_SPACE)
    };
    for call in unit.calls("shared") {
        // The checker shows this name, so it tells where the macro stands.
        let user = call.function().users().first().map_or(0, |&user| GetDebugLocLine(user));
        let memory = variable(&format!("shared_at_line_{user}"), number(call, 0)?.max(1));
        SetLinkage(memory, INTERNAL);
        SetInitializer(memory, GetUndef(GlobalGetValueType(memory)));
        SetAlignment(memory, number(call, 1)? as u32);
        replace(call, ConstAddrSpaceCast(memory, unit.pointer(0)));
    }
    // Each use has a name of its own for the one memory, so a kernel has only the alignment it
    // needs.
    for call in unit.calls("dynamic") {
        let align = number(call, 0)?.max(16);
        let name = format!("dynamic_shared_{align}");
        let memory = GetNamedGlobal(unit.module, c(&name).as_ptr()).get();
        let memory = memory.unwrap_or_else(|| variable(&name, 0));
        SetAlignment(memory, align as u32);
        replace(call, ConstAddrSpaceCast(memory, unit.pointer(0)));
    }
    Ok(())
}

/// Freezes a value in pieces that are likely to be its fields, so that they stay in registers.
fn freeze(unit: &Unit) -> Result<()> {
    for call in unit.calls("freeze") {
        let (size, align) = (number(call, 1)?, number(call, 2)?);
        let step = if align > 8 { 4 } else { align };
        let piece = unit.int(8 * step as u32);
        PositionBuilderBefore(unit.builder, call);
        for i in 0..size / step {
            let place = unit.item(piece, GetOperand(call, 0), i as u64);
            let value = BuildLoad2(unit.builder, piece, place, NO_NAME);
            BuildStore(unit.builder, BuildFreeze(unit.builder, value, NO_NAME), place);
        }
        InstructionEraseFromParent(call);
    }
    Ok(())
}

/// The blocks that branch back to the head of the innermost loop around `block`.
fn latches_around(block: Ref) -> Option<Vec<Ref>> {
    // rustc's loops have one entry, so an edge to a block on the search's path closes a loop.
    let entry = GetFirstBasicBlock(GetBasicBlockParent(block));
    let (mut path, mut on_path) = (vec![(entry, entry.successors())], HashSet::from([entry]));
    let mut before = HashMap::from([(entry, Vec::new())]);
    let mut loops: HashMap<Ref, Vec<Ref>> = HashMap::new();
    while let Some((from, successors)) = path.last_mut() {
        let (from, Some(to)) = (*from, successors.pop()) else {
            on_path.remove(&path.pop()?.0);
            continue;
        };
        if on_path.contains(&to) {
            loops.entry(to).or_default().push(from);
        } else if !before.contains_key(&to) {
            path.push((to, to.successors()));
            on_path.insert(to);
        }
        before.entry(to).or_default().push(from);
    }
    let size_if_around = |(head, latches): (Ref, Vec<Ref>)| {
        let (mut body, mut pending) = (HashSet::from([head]), latches.clone());
        while let Some(next) = pending.pop() {
            if body.insert(next) {
                pending.extend(&before[&next]);
            }
        }
        body.contains(&block).then_some((body.len(), latches))
    };
    loops.into_iter().filter_map(size_if_around).min_by_key(|found| found.0).map(|found| found.1)
}

fn unroll(unit: &Unit) -> Result<()> {
    let word = |text: &str| MDStringInContext2(unit.context, text.as_ptr(), text.len());
    let node = |items: &[Ref]| MDNodeInContext2(unit.context, items.as_ptr(), items.len());
    let kind = GetMDKindIDInContext(unit.context, b"llvm.loop".as_ptr(), 9);
    for call in unit.calls("unroll") {
        let Some(latches) = latches_around(GetInstructionParent(call)) else {
            return error_at(
                call,
                "`unroll!` must stand in a `for`, a `while` or a `loop` that repeats",
            );
        };
        let hint = match number(call, 0)? {
            0 => node(&[word("llvm.loop.unroll.enable")]),
            1 => node(&[word("llvm.loop.unroll.disable")]),
            _ => node(&[word("llvm.loop.unroll.count"), ValueAsMetadata(GetOperand(call, 0))]),
        };
        // A loop's node begins with itself.
        let itself = TemporaryMDNode(unit.context, [].as_ptr(), 0);
        let hints = node(&[itself, hint]);
        MetadataReplaceAllUsesWith(itself, hints);
        for latch in latches {
            SetMetadata(GetBasicBlockTerminator(latch), kind, MetadataAsValue(unit.context, hints));
        }
        InstructionEraseFromParent(call);
    }
    Ok(())
}

pub fn replace_markers(unit: &Unit) -> Result<()> {
    shared(unit)?;
    freeze(unit)?;
    unroll(unit)
}

fn is_library(function: Ref) -> bool {
    let file = function.file().display().to_string();
    ["library/core/", "library/std/", "library/alloc/", "ox-device/src/"]
        .iter()
        .any(|part| file.contains(part))
}

pub fn prepare_inlining(unit: &Unit) {
    let keep = unit.declare("ox.keep", VoidTypeInContext(unit.context), &[unit.pointer(0)]);
    let (mut pending, mut seen) = (Vec::new(), HashSet::new());
    for function in unit.module.functions() {
        if function.name().starts_with("ox.") {
            pending.push(function);
        } else if !unit.debug && is_library(function) {
            // Without a place of its own, inlined code gets that of its call: the user's line.
            SetSubprogram(function, NONE);
            function.instructions().into_iter().for_each(|each| InstructionSetDebugLoc(each, NONE));
        } else if unit.debug && GetSubprogram(function) != NONE && !is_library(function) {
            // A debugger can always show a variable that stays in memory.
            let is_named =
                |each: &Ref| each.name().starts_with(|first: char| first.is_alphabetic());
            for variable in
                function.instructions().into_iter().filter(|i| i.is(IsAAllocaInst)).filter(is_named)
            {
                let after =
                    function.instructions().into_iter().find(|each| !each.is(IsAAllocaInst));
                PositionBuilderBefore(unit.builder, after.expect("a block has an end"));
                unit.call(keep, &[variable]);
            }
        }
    }
    // Whatever leads to a marker is inlined, as far as the user allows.
    while let Some(callee) = pending.pop() {
        let calls = callee
            .users()
            .into_iter()
            .filter(|user| user.callee() == Some(callee) && callee != keep);
        for caller in calls.map(Ref::function) {
            if GetEnumAttributeAtIndex(caller, FUNCTION, attribute_kind("noinline")) == NONE
                && seen.insert(caller)
            {
                AddAttributeAtIndex(caller, FUNCTION, unit.flag("alwaysinline"));
                pending.push(caller);
            }
        }
    }
}
