//! libox, as far as this program uses it: it reads a module, puts in its ops, and compiles it.

use crate::Result;
use crate::extract::{FAIL, FAIL_ON_CPU, OP_PREFIX, Op, Piece};
use crate::llvm::{bytes, c, string};
use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

type Raw = *mut c_void;
type Text = *const c_char;

#[repr(C)]
struct Buffer(Raw, *const u8, usize, usize);

#[repr(C)]
struct ImportOptions {
    size: usize,
    flags: u64,
    llvm_path: Text,
}

#[repr(C)]
struct LinkInput(Text, *const u8, usize, Raw);

#[repr(C)]
#[derive(Default)]
struct CompileOptions {
    size: usize,
    format: u32,
    backend: u32,
    opt_level: u32,
    ptx_version: u32,
    flags: u64,
    arch: Text,
    cuda_path: Text,
    llvm_path: Text,
    links: *const LinkInput,
    link_count: usize,
}

#[repr(C)]
struct RowItem {
    name: Text,
    role: u32,
    optional: bool,
    variadic: bool,
    implied: bool,
    form: u32,
    kind: Raw,
    enumeration: *const Text,
}

// OxRole and OxAttrForm.
const OPERAND: u32 = 0;
const ATTRIBUTE: u32 = 2;
const UNIT: u32 = 1;
const BOOL: u32 = 2;
const INTEGER: u32 = 3;
const STRING: u32 = 5;
const ENUM: u32 = 8;

pub const PTX: u32 = 0;
/// OxFormat, by the names that `--emit` takes.
pub const FORMATS: [(&str, u32); 6] =
    [("ptx", PTX), ("cubin", 1), ("llvm-ir", 3), ("nvvm-ir", 4), ("ltoir", 5), ("sass", 6)];
pub const LINE_INFO: u64 = 1 << 4;
pub const DEBUG: u64 = 1 << 5;
pub const RELOCATABLE: u64 = 1 << 8;

// libox checks its arguments, and takes a null one for an earlier failure.
unsafe extern "C" {
    safe fn ox_context_create() -> Raw;
    safe fn ox_context_destroy(ctx: Raw);
    safe fn ox_context_take_diagnostics(ctx: Raw) -> Text;
    safe fn ox_register_all(ctx: Raw) -> bool;
    safe fn ox_import_llvm(
        ctx: Raw,
        name: Text,
        bytes: *const u8,
        size: usize,
        options: &ImportOptions,
    ) -> Raw;
    safe fn ox_parse_text(ctx: Raw, name: Text, text: *const u8, size: usize) -> Raw;
    safe fn ox_print(out: &mut Buffer, op: Raw, flags: u32) -> bool;
    safe fn ox_verify(op: Raw) -> bool;
    safe fn ox_compile(module: Raw, options: &CompileOptions, out: &mut Buffer) -> bool;
    safe fn ox_nvvm_lowest_arch(module: Raw) -> Raw;
    safe fn ox_gpu_count(ctx: Raw) -> usize;
    safe fn ox_arch_name(arch: Raw) -> Text;
    safe fn ox_toolchain_report(options: &CompileOptions, out: &mut Buffer) -> bool;
    safe fn ox_toolchain_version(part: Text, options: &CompileOptions, out: &mut Buffer) -> bool;

    safe fn ox_walk_next(root: Raw, op: Raw) -> Raw;
    safe fn ox_op_attr(op: Raw, name: Text) -> Raw;
    safe fn ox_op_set_attr(op: Raw, name: Text, value: Raw) -> bool;
    safe fn ox_op_operand(op: Raw, index: usize) -> Raw;
    safe fn ox_op_result(op: Raw, index: usize) -> Raw;
    safe fn ox_op_result_type(op: Raw, index: usize) -> Raw;
    fn ox_op_error(op: Raw, format: Text, ...) -> bool;
    safe fn ox_op_erase(op: Raw);
    safe fn ox_value_replace_uses(value: Raw, replacement: Raw);
    safe fn ox_find_op(ctx: Raw, name: Text) -> Raw;
    safe fn ox_kind_item(kind: Raw, index: usize) -> Option<&'static RowItem>;
    safe fn ox_llvm_member(aggregate: Raw, index: usize) -> Raw;

    safe fn ox_builder_create(ctx: Raw) -> Raw;
    safe fn ox_builder_before(builder: Raw, op: Raw);
    safe fn ox_begin(builder: Raw, name: Text);
    safe fn ox_add_operand(builder: Raw, value: Raw);
    safe fn ox_add_operand_group(builder: Raw, values: *const Raw, count: usize);
    safe fn ox_add_result(builder: Raw, kind: Raw);
    safe fn ox_add_attr(builder: Raw, name: Text, value: Raw);
    safe fn ox_finish(builder: Raw) -> Raw;
    safe fn ox_build(
        builder: Raw,
        name: Text,
        operands: *const Raw,
        count: usize,
        result: Raw,
    ) -> Raw;

    safe fn ox_attr_str(attr: Raw) -> Text;
    safe fn ox_attr_from_text(ctx: Raw, text: Text) -> Raw;
    safe fn ox_unit_attr(ctx: Raw) -> Raw;
    safe fn ox_bool_attr(ctx: Raw, value: bool) -> Raw;
    safe fn ox_i64_attr(ctx: Raw, value: i64) -> Raw;
    safe fn ox_int_attr(ctx: Raw, kind: Raw, value: i64) -> Raw;
    safe fn ox_bytes_attr(ctx: Raw, bytes: *const u8, size: usize) -> Raw;
    safe fn ox_enum_attr(ctx: Raw, name: Text, value: i64) -> Raw;
    safe fn ox_enum_attr_named(ctx: Raw, name: Text, keyword: Text) -> Raw;
}

/// A context with at most one module.
pub struct Context {
    ctx: Raw,
    module: Raw,
    llvm: CString,
}

impl Drop for Context {
    fn drop(&mut self) {
        ox_context_destroy(self.ctx);
    }
}

impl Context {
    pub fn new(llvm: &str) -> Self {
        let ctx = ox_context_create();
        ox_register_all(ctx);
        Self { ctx, module: null_mut(), llvm: c(llvm) }
    }

    /// Warnings are about hints that were dropped, so only a failure shows what libox said.
    fn check(&self, succeeded: bool) -> Result<()> {
        let diagnostics = string(ox_context_take_diagnostics(self.ctx));
        if succeeded { Ok(()) } else { Err(diagnostics.trim_end().into()) }
    }

    fn written(&self, write: impl FnOnce(&mut Buffer) -> bool) -> (bool, Vec<u8>) {
        let mut out = Buffer(self.ctx, null(), 0, 0);
        (write(&mut out), bytes(out.1, out.2).into())
    }

    fn options(&self) -> CompileOptions {
        CompileOptions {
            size: size_of::<CompileOptions>(),
            llvm_path: self.llvm.as_ptr(),
            ..Default::default()
        }
    }

    /// Reads the IR that a program carries for the CPU, and makes it the GPU's again.
    pub fn for_gpu(llvm: &str, ir: &str) -> Result<Self> {
        let mut context = Self::new(llvm);
        context.module =
            ox_parse_text(context.ctx, c"the device code".as_ptr(), ir.as_ptr(), ir.len());
        context.check(ox_verify(context.module))?;
        context.swap_failures();
        Ok(context)
    }

    fn ops(&self) -> Vec<Raw> {
        let next = |&op: &Raw| Some(ox_walk_next(self.module, op)).filter(|op| !op.is_null());
        std::iter::successors(Some(self.module), next).collect()
    }

    /// Exchanges the names of the two functions that report a panic, and so which one is called.
    pub fn swap_failures(&self) {
        let [gpu, cpu] =
            [FAIL, FAIL_ON_CPU].map(|name| ox_bytes_attr(self.ctx, name.as_ptr(), name.len()));
        for op in self.ops() {
            let name = ox_op_attr(op, c"sym_name".as_ptr());
            if name == gpu || name == cpu {
                ox_op_set_attr(op, c"sym_name".as_ptr(), if name == gpu { cpu } else { gpu });
            }
        }
    }

    /// Reads bitcode from the extractor.
    pub fn import(&mut self, bitcode: &[u8], ops: &[Op]) -> Result<()> {
        const KEEP_PANICS: u64 = 1 << 1;
        let options = ImportOptions {
            size: size_of::<ImportOptions>(),
            flags: KEEP_PANICS,
            llvm_path: self.llvm.as_ptr(),
        };
        self.module = ox_import_llvm(
            self.ctx,
            c"the device code".as_ptr(),
            bitcode.as_ptr(),
            bitcode.len(),
            &options,
        );
        self.check(!self.module.is_null())?;
        let op_named = |op: Raw, attribute: &std::ffi::CStr| {
            let name = Some(ox_op_attr(op, attribute.as_ptr())).filter(|name| !name.is_null())?;
            let name = string(ox_attr_str(name));
            ops.get(name.trim_matches(['@', '"']).strip_prefix(OP_PREFIX)?.parse::<usize>().ok()?)
        };
        let builder = ox_builder_create(self.ctx);
        for each in self.ops() {
            if let Some(op) = op_named(each, c"callee") {
                ox_builder_before(builder, each);
                self.check(self.build(builder, each, op))?;
            } else if op_named(each, c"sym_name").is_none() {
                continue;
            }
            ox_op_erase(each);
        }
        self.check(ox_verify(self.module))
    }

    /// Null for a flag that is not set.
    fn attribute(&self, item: &RowItem, pieces: &[Piece]) -> Option<Raw> {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Number(number) => number.to_string(),
        };
        let (ctx, text) = (self.ctx, String::from_iter(pieces.iter().map(piece)));
        let enumeration = || unsafe { *item.enumeration };
        let made = match (item.form, pieces) {
            (UNIT, [Piece::Number(0)]) => return Some(null_mut()),
            (UNIT, _) => ox_unit_attr(ctx),
            (BOOL, &[Piece::Number(number)]) => ox_bool_attr(ctx, number != 0),
            (INTEGER, &[Piece::Number(number)]) if item.kind.is_null() => ox_i64_attr(ctx, number),
            (INTEGER, &[Piece::Number(number)]) => ox_int_attr(ctx, item.kind, number),
            (ENUM, &[Piece::Number(number)]) => ox_enum_attr(ctx, enumeration(), number),
            (ENUM, _) => ox_enum_attr_named(ctx, enumeration(), c(&text).as_ptr()),
            (STRING, _) => ox_bytes_attr(ctx, text.as_ptr(), text.len()),
            _ => ox_attr_from_text(ctx, c(&text).as_ptr()),
        };
        (!made.is_null()).then_some(made)
    }

    /// Builds the op that a call stands for, and gives it the call's uses.
    fn build(&self, builder: Raw, call: Raw, op: &Op) -> bool {
        let refuse = |what: String| unsafe {
            ox_op_error(call, c"stands for %s".as_ptr(), c(&what).as_ptr())
        };
        let kind = ox_find_op(self.ctx, c(&op.name).as_ptr());
        if kind.is_null() {
            return refuse(format!("'{}', which is no op", op.name));
        }
        let items: Vec<&RowItem> = (0..).map_while(|i| ox_kind_item(kind, i)).collect();
        let item = |role, name: &str| {
            items.iter().find(|item| item.role == role && string(item.name) == name)
        };
        if let Some(name) = op.operands.iter().find(|name| item(OPERAND, name).is_none()) {
            return refuse(format!("'{}', which has no operand '{name}'", op.name));
        }
        let mut attributes = Vec::new();
        for (name, pieces) in &op.attributes {
            match item(ATTRIBUTE, name).and_then(|item| self.attribute(item, pieces)) {
                Some(value) => attributes.push((c(name), value)),
                None => return refuse(format!("'{}', which cannot have this '{name}'", op.name)),
            }
        }

        ox_begin(builder, c(&op.name).as_ptr());
        for item in items.iter().filter(|item| item.role == OPERAND) {
            let name = string(item.name);
            let group = op.operands.iter().enumerate().filter(|(_, group)| **group == name);
            let values: Vec<Raw> = group.map(|(i, _)| ox_op_operand(call, i)).collect();
            match item.optional || item.variadic {
                true => ox_add_operand_group(builder, values.as_ptr(), values.len()),
                false => values.into_iter().for_each(|value| ox_add_operand(builder, value)),
            }
        }
        attributes.iter().for_each(|(name, value)| ox_add_attr(builder, name.as_ptr(), *value));
        let whole = ox_op_result_type(call, 0);
        for i in 0..op.results {
            ox_add_result(builder, if op.results == 1 { whole } else { ox_llvm_member(whole, i) });
        }
        let made = ox_finish(builder);
        let mut result = ox_op_result(made, 0);
        if op.results > 1 {
            result =
                ox_op_result(ox_build(builder, c"llvm.mlir.undef".as_ptr(), null(), 0, whole), 0);
            for i in 0..op.results {
                let position = ox_attr_from_text(self.ctx, c(&format!("array<i64: {i}>")).as_ptr());
                ox_begin(builder, c"llvm.insertvalue".as_ptr());
                [result, ox_op_result(made, i)]
                    .into_iter()
                    .for_each(|value| ox_add_operand(builder, value));
                ox_add_attr(builder, c"position".as_ptr(), position);
                result = ox_op_result(ox_finish(builder), 0);
            }
        }
        if op.results > 0 && !result.is_null() {
            ox_value_replace_uses(ox_op_result(call, 0), result);
        }
        !made.is_null()
    }

    pub fn print(&self) -> Result<String> {
        let (printed, text) = self.written(|out| ox_print(out, self.module, 0));
        self.check(printed).and(Ok(String::from_utf8(text)?))
    }

    /// The oldest architecture that has all of the module's ops.
    pub fn lowest_arch(&self) -> Result<String> {
        let arch = ox_nvvm_lowest_arch(self.module);
        self.check(!arch.is_null()).map(|()| string(ox_arch_name(arch)))
    }

    pub fn compile(&self, format: u32, flags: u64, arch: &str, links: &[&[u8]]) -> Result<Vec<u8>> {
        let input = |link: &&[u8]| {
            LinkInput(c"the linked code".as_ptr(), link.as_ptr(), link.len(), null_mut())
        };
        let (arch, links) = (c(arch), Vec::from_iter(links.iter().map(input)));
        let (arch, link_count, links) = (arch.as_ptr(), links.len(), links.as_ptr());
        let options = CompileOptions { format, flags, arch, links, link_count, ..self.options() };
        let (compiled, code) = self.written(|out| ox_compile(self.module, &options, out));
        self.check(compiled).map(|()| code)
    }

    /// Whether this part of CUDA is installed.
    pub fn has(&self, part: &str) -> bool {
        self.written(|out| ox_toolchain_version(c(part).as_ptr(), &self.options(), out)).0
    }

    pub fn gpu_count(&self) -> usize {
        ox_gpu_count(self.ctx)
    }

    pub fn report(&self) -> (bool, Vec<u8>) {
        self.written(|out| ox_toolchain_report(&self.options(), out))
    }
}
