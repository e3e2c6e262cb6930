//! The part of LLVM's C API that the extractor calls, from rustc's own libLLVM.
//!
//! These functions trust their arguments as the C ones do. Only this program calls them, and it
//! leaves what it made for the end of the process to free.
#![allow(non_snake_case, clippy::too_many_arguments)]

use crate::Result;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

/// Any of LLVM's objects, or none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(transparent)]
pub struct Ref(usize);

pub const NONE: Ref = Ref(0);
pub const NO_NAME: *const c_char = c"".as_ptr();
/// The place of a function's own attributes, as opposed to those of a parameter.
pub const FUNCTION: u32 = !0;
pub const EXTERNAL: u32 = 0;
pub const LINK_ONCE: u32 = 2;
pub const WEAK: u32 = 5;
pub const APPENDING: u32 = 7;
pub const INTERNAL: u32 = 8;
pub const PRIVATE: u32 = 9;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    /// The first field of a `Dl_info` is the path of the library.
    fn dladdr(address: usize, about: &mut [*const c_char; 4]) -> c_int;
    fn dlerror() -> *const c_char;
}

static LIBRARY: OnceLock<usize> = OnceLock::new();

fn symbol(name: &str) -> usize {
    let library = *LIBRARY.get().expect("LLVM is open") as *mut c_void;
    let address = unsafe { dlsym(library, c(name).as_ptr()) } as usize;
    assert!(address != 0, "rustc's libLLVM lacks {name}");
    address
}

macro_rules! functions {
    ($($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name($($arg: $type),*) $(-> $result)? {
            static ADDRESS: OnceLock<usize> = OnceLock::new();
            let address = *ADDRESS.get_or_init(|| symbol(concat!("LLVM", stringify!($name))));
            type Function = extern "C" fn($($type),*) $(-> $result)?;
            unsafe { std::mem::transmute::<usize, Function>(address)($($arg),*) }
        }
    )*};
}

type Text = *const c_char;

functions! {
    ContextCreate() -> Ref;
    ContextSetDiagnosticHandler(context: Ref, handler: extern "C" fn(Ref, Ref), data: Ref);
    GetDiagInfoSeverity(info: Ref) -> u32;
    GetDiagInfoDescription(info: Ref) -> Text;
    GetErrorMessage(error: Ref) -> Text;
    CreateMemoryBufferWithMemoryRangeCopy(bytes: *const u8, size: usize, name: Text) -> Ref;
    GetBufferStart(buffer: Ref) -> *const u8;
    GetBufferSize(buffer: Ref) -> usize;
    GetBitcodeModuleInContext2(context: Ref, buffer: Ref, module: &mut Ref) -> i32;
    WriteBitcodeToMemoryBuffer(module: Ref) -> Ref;
    ModuleCreateWithNameInContext(name: Text, context: Ref) -> Ref;
    CloneModule(module: Ref) -> Ref;
    DisposeModule(module: Ref);
    LinkModules2(to: Ref, from: Ref) -> i32;
    SetTarget(module: Ref, triple: Text);
    SetModuleDataLayout(module: Ref, layout: Ref);
    SetModuleInlineAsm2(module: Ref, text: Text, size: usize);
    StripModuleDebugInfo(module: Ref) -> i32;

    GetTargetFromTriple(triple: Text, target: &mut Ref, error: &mut Text) -> i32;
    CreateTargetMachine(
        target: Ref, triple: Text, cpu: Text, features: Text, level: u32, relocation: u32, model: u32
    ) -> Ref;
    CreateTargetDataLayout(machine: Ref) -> Ref;
    TargetMachineEmitToMemoryBuffer(
        machine: Ref, module: Ref, kind: u32, error: &mut Text, out: &mut Ref
    ) -> i32;
    CreatePassBuilderOptions() -> Ref;
    RunPasses(module: Ref, passes: Text, machine: Ref, options: Ref) -> Ref;

    GetFirstFunction(module: Ref) -> Ref;
    GetNextFunction(function: Ref) -> Ref;
    GetFirstGlobal(module: Ref) -> Ref;
    GetNextGlobal(global: Ref) -> Ref;
    GetFirstGlobalAlias(module: Ref) -> Ref;
    GetNextGlobalAlias(alias: Ref) -> Ref;
    GetFirstBasicBlock(function: Ref) -> Ref;
    GetNextBasicBlock(block: Ref) -> Ref;
    GetFirstInstruction(block: Ref) -> Ref;
    GetNextInstruction(instruction: Ref) -> Ref;
    GetFirstUse(value: Ref) -> Ref;
    GetNextUse(used: Ref) -> Ref;
    GetUser(used: Ref) -> Ref;
    GetNamedFunction(module: Ref, name: Text) -> Ref;
    GetNamedGlobal(module: Ref, name: Text) -> Ref;

    AddFunction(module: Ref, name: Text, kind: Ref) -> Ref;
    AddGlobalInAddressSpace(module: Ref, kind: Ref, name: Text, space: u32) -> Ref;
    DeleteFunction(function: Ref);
    DeleteGlobal(global: Ref);
    GetValueName2(value: Ref, size: &mut usize) -> *const u8;
    SetValueName2(value: Ref, name: *const u8, size: usize);
    GetSection(global: Ref) -> Text;
    SetSection(global: Ref, section: Text);
    GetLinkage(global: Ref) -> u32;
    SetLinkage(global: Ref, linkage: u32);
    SetVisibility(global: Ref, visibility: u32);
    SetComdat(global: Ref, comdat: Ref);
    SetAlignment(value: Ref, bytes: u32);
    IsDeclaration(global: Ref) -> i32;
    IsGlobalConstant(global: Ref) -> i32;
    SetGlobalConstant(global: Ref, is: i32);
    IsThreadLocal(global: Ref) -> i32;
    GetInitializer(global: Ref) -> Ref;
    SetInitializer(global: Ref, value: Ref);
    GlobalGetValueType(global: Ref) -> Ref;
    GetParam(function: Ref, index: u32) -> Ref;
    SetPersonalityFn(function: Ref, personality: Ref);
    SetFunctionCallConv(function: Ref, convention: u32);
    SetInstructionCallConv(call: Ref, convention: u32);
    RemoveBasicBlockFromParent(block: Ref);
    AppendExistingBasicBlock(function: Ref, block: Ref);

    GetEnumAttributeKindForName(name: *const u8, size: usize) -> u32;
    CreateEnumAttribute(context: Ref, kind: u32, value: u64) -> Ref;
    CreateTypeAttribute(context: Ref, kind: u32, of: Ref) -> Ref;
    CreateStringAttribute(
        context: Ref, key: *const u8, size: u32, value: *const u8, value_size: u32
    ) -> Ref;
    AddAttributeAtIndex(function: Ref, index: u32, attribute: Ref);
    AddCallSiteAttribute(call: Ref, index: u32, attribute: Ref);
    GetEnumAttributeAtIndex(function: Ref, index: u32, kind: u32) -> Ref;
    GetCallSiteEnumAttribute(call: Ref, index: u32, kind: u32) -> Ref;
    GetEnumAttributeValue(attribute: Ref) -> u64;
    RemoveEnumAttributeAtIndex(function: Ref, index: u32, kind: u32);
    RemoveStringAttributeAtIndex(function: Ref, index: u32, key: *const u8, size: u32);

    IsAFunction(value: Ref) -> Ref;
    IsAGlobalValue(value: Ref) -> Ref;
    IsAGlobalVariable(value: Ref) -> Ref;
    IsAConstant(value: Ref) -> Ref;
    IsAConstantInt(value: Ref) -> Ref;
    IsAConstantDataSequential(value: Ref) -> Ref;
    IsAConstantAggregateZero(value: Ref) -> Ref;
    IsACallInst(value: Ref) -> Ref;
    IsAInvokeInst(value: Ref) -> Ref;
    IsAAllocaInst(value: Ref) -> Ref;
    IsAInlineAsm(value: Ref) -> Ref;
    GetInlineAsmAsmString(asm: Ref, size: &mut usize) -> *const u8;
    GetRawDataValues(constant: Ref, size: &mut usize) -> *const u8;
    ConstIntGetSExtValue(constant: Ref) -> i64;
    TypeOf(value: Ref) -> Ref;
    GetNumOperands(user: Ref) -> i32;
    GetOperand(user: Ref, index: u32) -> Ref;
    GetCalledValue(call: Ref) -> Ref;
    GetInstructionParent(instruction: Ref) -> Ref;
    GetBasicBlockParent(block: Ref) -> Ref;
    GetBasicBlockTerminator(block: Ref) -> Ref;
    GetNumSuccessors(terminator: Ref) -> u32;
    GetSuccessor(terminator: Ref, index: u32) -> Ref;
    ReplaceAllUsesWith(old: Ref, new: Ref);
    InstructionEraseFromParent(instruction: Ref);

    GetSubprogram(function: Ref) -> Ref;
    SetSubprogram(function: Ref, subprogram: Ref);
    InstructionSetDebugLoc(instruction: Ref, location: Ref);
    GetDebugLocLine(value: Ref) -> u32;
    GetDebugLocColumn(value: Ref) -> u32;
    GetDebugLocDirectory(value: Ref, size: &mut u32) -> *const u8;
    GetDebugLocFilename(value: Ref, size: &mut u32) -> *const u8;
    GetMDKindIDInContext(context: Ref, name: *const u8, size: u32) -> u32;
    MDStringInContext2(context: Ref, text: *const u8, size: usize) -> Ref;
    MDNodeInContext2(context: Ref, items: *const Ref, count: usize) -> Ref;
    TemporaryMDNode(context: Ref, items: *const Ref, count: usize) -> Ref;
    MetadataReplaceAllUsesWith(temporary: Ref, replacement: Ref);
    MetadataAsValue(context: Ref, metadata: Ref) -> Ref;
    ValueAsMetadata(value: Ref) -> Ref;
    SetMetadata(instruction: Ref, kind: u32, node: Ref);

    VoidTypeInContext(context: Ref) -> Ref;
    IntTypeInContext(context: Ref, bits: u32) -> Ref;
    HalfTypeInContext(context: Ref) -> Ref;
    BFloatTypeInContext(context: Ref) -> Ref;
    FloatTypeInContext(context: Ref) -> Ref;
    DoubleTypeInContext(context: Ref) -> Ref;
    PointerTypeInContext(context: Ref, space: u32) -> Ref;
    StructTypeInContext(context: Ref, fields: *const Ref, count: u32, packed: i32) -> Ref;
    VectorType(element: Ref, count: u32) -> Ref;
    ArrayType2(element: Ref, count: u64) -> Ref;
    FunctionType(result: Ref, parameters: *const Ref, count: u32, variadic: i32) -> Ref;
    GetPointerAddressSpace(pointer: Ref) -> u32;
    ConstInt(kind: Ref, value: u64, signed: i32) -> Ref;
    ConstStringInContext2(context: Ref, bytes: *const u8, size: usize, without_nul: i32) -> Ref;
    ConstAddrSpaceCast(value: Ref, to: Ref) -> Ref;
    ConstIntToPtr(value: Ref, to: Ref) -> Ref;
    GetUndef(kind: Ref) -> Ref;

    CreateBuilderInContext(context: Ref) -> Ref;
    PositionBuilderBefore(builder: Ref, instruction: Ref);
    BuildCall2(
        builder: Ref, kind: Ref, callee: Ref, args: *const Ref, count: u32, name: Text
    ) -> Ref;
    BuildLoad2(builder: Ref, kind: Ref, pointer: Ref, name: Text) -> Ref;
    BuildStore(builder: Ref, value: Ref, pointer: Ref) -> Ref;
    BuildGEP2(builder: Ref, kind: Ref, pointer: Ref, indices: &Ref, count: u32, name: Text) -> Ref;
    BuildCast(builder: Ref, opcode: u32, value: Ref, to: Ref, name: Text) -> Ref;
    BuildExtractValue(builder: Ref, aggregate: Ref, index: u32, name: Text) -> Ref;
    BuildFreeze(builder: Ref, value: Ref, name: Text) -> Ref;
}

pub fn c(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("there is no NUL")
}

pub fn string(text: Text) -> String {
    if text.is_null() {
        String::new()
    } else {
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}

pub fn bytes<'a>(start: *const u8, size: usize) -> &'a [u8] {
    if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, size) } }
}

/// Loads libLLVM by its path or its bare name, and gives the path.
pub fn open(name: &str) -> Result<String> {
    const LAZY: c_int = 1;
    let library = unsafe { dlopen(c(name).as_ptr(), LAZY) };
    if library.is_null() {
        return Err(format!("cannot load rustc's LLVM: {}", string(unsafe { dlerror() })).into());
    }
    LIBRARY.get_or_init(|| library as usize);
    let mut about = [null(); 4];
    unsafe { dladdr(symbol("LLVMContextCreate"), &mut about) };
    Ok(string(about[0]))
}

/// `family` is LLVM's name for the triple's back end.
pub fn machine(family: &str, triple: &CStr, cpu: &CStr) -> Result<Ref> {
    const LEVEL: u32 = 2;
    const POSITION_INDEPENDENT: u32 = 2;
    for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
        let address = symbol(&format!("LLVMInitialize{family}{part}"));
        unsafe { std::mem::transmute::<usize, extern "C" fn()>(address)() };
    }
    let (mut target, mut error) = (NONE, null());
    if GetTargetFromTriple(triple.as_ptr(), &mut target, &mut error) != 0 {
        return Err(string(error).into());
    }
    Ok(CreateTargetMachine(
        target,
        triple.as_ptr(),
        cpu.as_ptr(),
        NO_NAME,
        LEVEL,
        POSITION_INDEPENDENT,
        0,
    ))
}

/// A symbol as Rust would write it.
pub fn demangle(name: &str) -> String {
    static ADDRESS: OnceLock<usize> = OnceLock::new();
    type Demangle = extern "C" fn(usize, *const u8) -> *mut c_char;
    let function = "_ZN4llvm12rustDemangleESt17basic_string_viewIcSt11char_traitsIcEE";
    let function = unsafe {
        std::mem::transmute::<usize, Demangle>(*ADDRESS.get_or_init(|| symbol(function)))
    };
    let Some(mut rest) = name.strip_prefix("_ZN") else {
        let mangled = name.split('.').next().unwrap_or(name);
        let readable = if name.starts_with("_R") {
            function(mangled.len(), mangled.as_ptr())
        } else {
            null_mut()
        };
        return if readable.is_null() { name.into() } else { string(readable) };
    };
    // The older scheme, which some builds of `core` have: lengths and names, and last a hash.
    let mut parts = Vec::new();
    while let Some(digits) = rest.find(|c: char| !c.is_ascii_digit())
        && let Ok(length) = rest[..digits].parse()
        && let Some((part, after)) = rest[digits..].split_at_checked(length)
    {
        parts.push(part);
        rest = after;
    }
    parts.pop();
    parts.join("::")
}

fn chain(first: Ref, next: fn(Ref) -> Ref) -> Vec<Ref> {
    std::iter::successors(first.get(), |&item| next(item).get()).collect()
}

/// Each list is complete before it is returned, so its items may be erased on the way.
impl Ref {
    pub fn get(self) -> Option<Self> {
        (self != NONE).then_some(self)
    }

    pub fn is(self, test: fn(Ref) -> Ref) -> bool {
        test(self) != NONE
    }

    pub fn functions(self) -> Vec<Ref> {
        chain(GetFirstFunction(self), GetNextFunction)
    }

    pub fn variables(self) -> Vec<Ref> {
        chain(GetFirstGlobal(self), GetNextGlobal)
    }

    pub fn symbols(self) -> Vec<Ref> {
        [self.functions(), self.variables(), chain(GetFirstGlobalAlias(self), GetNextGlobalAlias)]
            .concat()
    }

    pub fn blocks(self) -> Vec<Ref> {
        chain(GetFirstBasicBlock(self), GetNextBasicBlock)
    }

    pub fn instructions(self) -> Vec<Ref> {
        let of_block = |block| chain(GetFirstInstruction(block), GetNextInstruction);
        self.blocks().into_iter().flat_map(of_block).collect()
    }

    pub fn successors(self) -> Vec<Ref> {
        let end = GetBasicBlockTerminator(self);
        (0..GetNumSuccessors(end)).map(|i| GetSuccessor(end, i)).collect()
    }

    pub fn users(self) -> Vec<Ref> {
        chain(GetFirstUse(self), GetNextUse).into_iter().map(GetUser).collect()
    }

    pub fn operands(self) -> Vec<Ref> {
        (0..GetNumOperands(self) as u32).map(|i| GetOperand(self, i)).collect()
    }

    /// The function that an instruction is in.
    pub fn function(self) -> Ref {
        GetBasicBlockParent(GetInstructionParent(self))
    }

    /// What an instruction calls, if it is a call.
    pub fn callee(self) -> Option<Ref> {
        (self.is(IsACallInst) || self.is(IsAInvokeInst)).then(|| GetCalledValue(self))
    }

    pub fn name(self) -> String {
        let mut size = 0;
        String::from_utf8_lossy(bytes(GetValueName2(self, &mut size), size)).into()
    }

    pub fn rename(self, name: &str) {
        SetValueName2(self, name.as_ptr(), name.len());
    }

    pub fn is_defined(self) -> bool {
        IsDeclaration(self) == 0
    }

    /// The source file of an instruction or a function; empty if it has none.
    pub fn file(self) -> std::path::PathBuf {
        let [folder, name] = [GetDebugLocDirectory, GetDebugLocFilename].map(|part| {
            let mut size = 0;
            String::from_utf8_lossy(bytes(part(self, &mut size), size as usize)).into_owned()
        });
        std::path::Path::new(&folder).join(name)
    }

    /// The contents of a memory buffer.
    pub fn contents(self) -> Vec<u8> {
        bytes(GetBufferStart(self), GetBufferSize(self)).into()
    }
}

pub fn attribute_kind(name: &str) -> u32 {
    GetEnumAttributeKindForName(name.as_ptr(), name.len())
}
