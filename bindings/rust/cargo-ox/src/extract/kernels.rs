//! Makes a kernel of each entry: a function whose markers say what it takes and how it is launched.

use super::reach::Reached;
use super::{OP_PREFIX, Op, Unit, number, replace, slice, text};
use crate::Result;
use crate::llvm::*;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Kernel {
    pub key: [u64; 2],
    /// Its name in the PTX: the function's, with a number if several kernels have that.
    pub name: String,
    pub arch: Option<String>,
    pub links: Vec<Vec<u8>>,
    pub is_cooperative: bool,
    pub fuses: bool,
    function: Ref,
    pub(super) reached: Vec<Ref>,
}

/// One parameter of the machine's, and the call that stands for it.
struct Parameter {
    order: (i64, i64),
    call: Ref,
    kind: Ref,
    attributes: Vec<Ref>,
}

fn setting(unit: &Unit, key: &str, value: &str) -> Ref {
    CreateStringAttribute(
        unit.context,
        key.as_ptr(),
        key.len() as u32,
        value.as_ptr(),
        value.len() as u32,
    )
}

fn parameter(unit: &Unit, marker: &str, call: Ref) -> Result<Option<Parameter>> {
    let (index, mut part, mut attributes) = (number(call, 0)?, 0, Vec::new());
    match marker {
        "ox.word" => part = number(call, 1)?,
        "ox.pointer" => {
            let (may_be_null, unchanging) = (number(call, 1)? != 0, number(call, 2)? != 0);
            let facts =
                [("nonnull", !may_be_null), ("noalias", unchanging), ("readonly", unchanging)];
            attributes.extend(facts.iter().filter(|fact| fact.1).map(|fact| unit.flag(fact.0)));
        }
        "ox.value" => {
            let (size, align) = (number(call, 1)? as u64, number(call, 2)? as u64);
            if size == 0 {
                replace(call, ConstIntToPtr(GetOperand(call, 2), unit.pointer(0)));
                return Ok(None);
            }
            // The CPU executor looks for the host's pointers in whole words.
            let word = align.min(8);
            let words = ArrayType2(unit.int(8 * word as u32), size / word);
            attributes.push(CreateTypeAttribute(unit.context, attribute_kind("byval"), words));
            attributes.push(CreateEnumAttribute(unit.context, attribute_kind("align"), align));
            if number(call, 3)? != 0 {
                attributes.push(setting(unit, "nvvm.grid_constant", ""));
            }
        }
        _ => {}
    }
    Ok(Some(Parameter { order: (index, part), call, kind: TypeOf(call), attributes }))
}

fn build_one(unit: &Unit, entry: Ref, kernel: &mut Kernel) -> Result<()> {
    const KERNEL_CONVENTION: u32 = 71;
    let (mut parameters, mut settings) =
        (Vec::new(), vec![unit.flag("nounwind"), unit.flag("convergent")]);
    for call in entry.instructions() {
        let marker = call.callee().map(Ref::name).unwrap_or_default();
        match marker.as_str() {
            "ox.pointer" | "ox.word" | "ox.value" => {
                parameters.extend(parameter(unit, &marker, call)?);
                continue;
            }
            "ox.setting" if text(call, 0)? == "fuse" => kernel.fuses = true,
            "ox.setting" => {
                let values = slice(call, 2, 4)?;
                let values =
                    values.as_chunks().0.iter().map(|&value| u32::from_le_bytes(value).to_string());
                settings.push(setting(unit, &text(call, 0)?, &Vec::from_iter(values).join(",")));
            }
            "ox.bytes_setting" if text(call, 0)? == "arch" => kernel.arch = Some(text(call, 2)?),
            "ox.bytes_setting" => kernel.links.push(slice(call, 2, 1)?),
            "ox.kernel" => {}
            _ => continue,
        }
        InstructionEraseFromParent(call);
    }
    parameters.sort_by_key(|parameter| parameter.order);
    let types = Vec::from_iter(parameters.iter().map(|parameter| parameter.kind));
    let function = unit.declare(&kernel.name, VoidTypeInContext(unit.context), &types);
    SetFunctionCallConv(function, KERNEL_CONVENTION);
    settings.into_iter().for_each(|setting| AddAttributeAtIndex(function, FUNCTION, setting));
    for block in entry.blocks() {
        RemoveBasicBlockFromParent(block);
        AppendExistingBasicBlock(function, block);
    }
    SetSubprogram(function, GetSubprogram(entry));
    for (i, Parameter { call, attributes, .. }) in (0..).zip(parameters) {
        attributes
            .into_iter()
            .for_each(|attribute| AddAttributeAtIndex(function, i + 1, attribute));
        replace(call, GetParam(function, i));
    }
    kernel.function = function;
    Ok(())
}

pub fn build(unit: &Unit) -> Result<Vec<Kernel>> {
    // Several crates may have asked for one kernel.
    let mut entries = HashMap::new();
    let all = unit.calls("kernel");
    let functions: HashSet<Ref> = all.iter().map(|call| call.function()).collect();
    for call in all {
        entries.insert(
            (text(call, 2)?, [number(call, 0)? as u64, number(call, 1)? as u64]),
            call.function(),
        );
    }
    let mut entries = Vec::from_iter(entries);
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    let mut kernels = Vec::new();
    for ((name, key), entry) in entries {
        let is_free = |name: &String| {
            let name = c(name);
            GetNamedFunction(unit.module, name.as_ptr()) == NONE
                && GetNamedGlobal(unit.module, name.as_ptr()) == NONE
        };
        // The driver finds a kernel by its name in the PTX, which must be ASCII.
        let name: String = name.chars().map(|c| if c.is_ascii() { c } else { 'u' }).collect();
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let name = std::iter::once(name.clone())
            .chain(numbered)
            .find(is_free)
            .expect("numbers do not end");
        let mut kernel = Kernel { key, name, ..Kernel::default() };
        build_one(unit, entry, &mut kernel)?;
        kernels.push(kernel);
    }
    functions.into_iter().for_each(DeleteFunction);
    Ok(kernels)
}

/// Notes what each kernel reaches.
pub fn survey(kernels: &mut [Kernel], ops: &[Op]) {
    let syncs_grid = |symbol: &Ref| {
        let number =
            symbol.name().strip_prefix(OP_PREFIX).and_then(|number| number.parse::<usize>().ok());
        number.is_some_and(|number| ops[number].name == "nvvm.grid.sync")
    };
    for kernel in kernels {
        kernel.reached = Reached::from(kernel.function).order;
        kernel.is_cooperative = kernel.reached.iter().any(syncs_grid);
    }
}
