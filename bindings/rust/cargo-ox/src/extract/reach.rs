//! Follows what a kernel reaches, and refuses what only the host can run, with the way there.

use super::{Unit, place};
use crate::Result;
use crate::llvm::*;
use std::collections::hash_map::{Entry, HashMap};

/// All symbols and host assembly that a root reaches, the nearest first. Each but the root has the
/// symbol that uses it, and the instruction that does so if there is one.
pub struct Reached {
    pub order: Vec<Ref>,
    users: HashMap<Ref, (Ref, Ref)>,
}

impl Reached {
    pub fn from(root: Ref) -> Self {
        let (mut order, mut users, mut next) =
            (vec![root], HashMap::from([(root, (NONE, NONE))]), 0);
        while let Some(&symbol) = order.get(next) {
            next += 1;
            let uses = |user: Ref, at| user.operands().into_iter().map(move |used| (used, at));
            let mut pending: Vec<(Ref, Ref)> = match symbol.is(IsAFunction) {
                true => symbol.instructions().into_iter().flat_map(|at| uses(at, at)).collect(),
                false if symbol.is(IsAInlineAsm) => Vec::new(),
                false => uses(symbol, NONE).collect(),
            };
            pending.reverse();
            while let Some((used, at)) = pending.pop() {
                let is_end = used.is(IsAGlobalValue) || used.is(IsAInlineAsm);
                if (is_end || used.is(IsAConstant))
                    && let Entry::Vacant(vacant) = users.entry(used)
                {
                    vacant.insert((symbol, at));
                    if is_end { order.push(used) } else { pending.extend(uses(used, at)) }
                }
            }
        }
        Self { order, users }
    }

    /// One line for each step from the kernel to `symbol`.
    fn path(&self, symbol: Ref) -> String {
        let steps = std::iter::successors(Some(self.users[&symbol]), |step| {
            self.users.get(&step.0).copied()
        });
        let mut lines = Vec::new();
        for (user, at) in steps.take_while(|step| step.0 != NONE) {
            let name = demangle(&user.name());
            let kernel = name.strip_prefix('<').and_then(|name| name.strip_suffix(">::kernel"));
            let at = at.get().and_then(place).map(|at| format!(" at {at}")).unwrap_or_default();
            lines.push(match kernel {
                Some(kernel) => format!("\n  the kernel `{kernel}`{at}"),
                None if GetLinkage(user) == PRIVATE => "\n  through a table of functions".into(),
                None => format!("\n  through `{name}`{at}"),
            });
            if kernel.is_some() {
                break;
            }
        }
        lines.into_iter().rev().collect()
    }
}

fn problem(symbol: Ref) -> Option<String> {
    let (name, why) = (symbol.name(), "but only `core` runs on the device");
    let readable = demangle(&name);
    Some(if symbol.is(IsAInlineAsm) {
        "assembly for the host; on the device, use `ox::ptx!`".into()
    } else if name.starts_with("llvm.x86.") {
        format!("`{name}`, an instruction of the host")
    } else if symbol.is(IsAGlobalVariable) && IsThreadLocal(symbol) != 0 {
        format!("the thread-local variable `{readable}`, which only the host has")
    } else if symbol.is_defined() || (readable == name && symbol.is(IsAFunction)) {
        return None;
    } else if readable.starts_with("std::io::stdio::_") {
        format!("`{readable}`, {why}; to print there, use `ox::println!`")
    } else if readable.starts_with("__rustc::") || readable.contains("alloc::") {
        format!("`{readable}`, which is part of the host's heap, {why}")
    } else {
        format!("`{readable}`, {why}")
    })
}

/// Gives the way to each function of C that is called.
pub fn check(unit: &Unit, roots: &[String]) -> Result<HashMap<String, String>> {
    let (mut errors, mut foreign) = (Vec::new(), HashMap::new());
    for root in roots {
        let reached = Reached::from(GetNamedFunction(unit.module, c(root).as_ptr()));
        let found = reached.order.iter().find_map(|&symbol| Some((symbol, problem(symbol)?)));
        if let Some((symbol, problem)) = found {
            errors.push(format!("error: device code reaches {problem}{}", reached.path(symbol)));
            continue;
        }
        for &symbol in reached.order.iter().filter(|s| !s.is_defined() && !s.name().contains('.')) {
            foreign.entry(symbol.name()).or_insert_with(|| reached.path(symbol));
        }
    }
    errors.sort();
    errors.dedup();
    if errors.is_empty() { Ok(foreign) } else { Err(errors.join("\n\n").into()) }
}

/// Whether some function calls through a pointer, or calls itself by any way.
pub fn stack_is_unknown(module: Ref) -> bool {
    let callees =
        |function: Ref| function.instructions().into_iter().filter_map(Ref::callee).collect();
    let mut left: HashMap<Ref, Vec<Ref>> =
        module.functions().into_iter().map(|f| (f, callees(f))).collect();
    // Take away the functions that call nothing which is left.
    loop {
        let waits = |callee: &Ref| !callee.is(IsAFunction) || left.contains_key(callee);
        let ends: Vec<Ref> =
            left.iter().filter(|(_, calls)| !calls.iter().any(waits)).map(|(&f, _)| f).collect();
        if ends.is_empty() {
            return !left.is_empty();
        }
        ends.iter().for_each(|end| drop(left.remove(end)));
    }
}
