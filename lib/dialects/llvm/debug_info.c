// Attributes that stand for LLVM's debug information. A node cannot contain itself, so one that is
// part of a cycle has a `recId`, and a stub with that `recId` and `isRecSelf` stands for it.
//
// What MLIR has no parameter for is carried in #llvm.di_annotation, whose value is in decimal:
// - among the `elements` of an enumeration type, it is an enumerator;
// - as the `extraData` of a member of a variant part, "discriminator" marks the member that holds
//   the tag, and "discriminant" gives the tag of a variant;
// - as the `extraData` of another member, "bitfield" gives the offset of its storage in bits.
#include "dialects/llvm/internal.h"

static const OxEnumDef enums[] = {
    {"llvm.dw_tag",
     "DW_TAG_null=0x0 DW_TAG_array_type DW_TAG_class_type DW_TAG_entry_point "
     "DW_TAG_enumeration_type DW_TAG_formal_parameter DW_TAG_imported_declaration=0x8 "
     "DW_TAG_label=0xa DW_TAG_lexical_block DW_TAG_member=0xd DW_TAG_pointer_type=0xf "
     "DW_TAG_reference_type DW_TAG_compile_unit DW_TAG_string_type DW_TAG_structure_type "
     "DW_TAG_subroutine_type=0x15 DW_TAG_typedef DW_TAG_union_type DW_TAG_unspecified_parameters "
     "DW_TAG_variant DW_TAG_common_block DW_TAG_common_inclusion DW_TAG_inheritance "
     "DW_TAG_inlined_subroutine DW_TAG_module DW_TAG_ptr_to_member_type DW_TAG_set_type "
     "DW_TAG_subrange_type DW_TAG_with_stmt DW_TAG_access_declaration DW_TAG_base_type "
     "DW_TAG_catch_block DW_TAG_const_type DW_TAG_constant DW_TAG_enumerator DW_TAG_file_type "
     "DW_TAG_friend DW_TAG_namelist DW_TAG_namelist_item DW_TAG_packed_type DW_TAG_subprogram "
     "DW_TAG_template_type_parameter DW_TAG_template_value_parameter DW_TAG_thrown_type "
     "DW_TAG_try_block DW_TAG_variant_part DW_TAG_variable DW_TAG_volatile_type "
     "DW_TAG_dwarf_procedure DW_TAG_restrict_type DW_TAG_interface_type DW_TAG_namespace "
     "DW_TAG_imported_module DW_TAG_unspecified_type DW_TAG_partial_unit DW_TAG_imported_unit "
     "DW_TAG_condition=0x3f DW_TAG_shared_type DW_TAG_type_unit DW_TAG_rvalue_reference_type "
     "DW_TAG_template_alias DW_TAG_coarray_type DW_TAG_generic_subrange DW_TAG_dynamic_type "
     "DW_TAG_atomic_type DW_TAG_call_site DW_TAG_call_site_parameter DW_TAG_skeleton_unit "
     "DW_TAG_immutable_type DW_TAG_GNU_template_template_param=0x4106 "
     "DW_TAG_GNU_template_parameter_pack DW_TAG_LLVM_ptrauth_type=0x4300",
     32},
    {"llvm.dw_encoding",
     "DW_ATE_address=0x1 DW_ATE_boolean DW_ATE_complex_float DW_ATE_float DW_ATE_signed "
     "DW_ATE_signed_char DW_ATE_unsigned DW_ATE_unsigned_char DW_ATE_imaginary_float "
     "DW_ATE_packed_decimal DW_ATE_numeric_string DW_ATE_edited DW_ATE_signed_fixed "
     "DW_ATE_unsigned_fixed DW_ATE_decimal_float DW_ATE_UTF DW_ATE_UCS DW_ATE_ASCII",
     32},
    {"llvm.dw_language",
     "DW_LANG_C89=0x1 DW_LANG_C DW_LANG_Ada83 DW_LANG_C_plus_plus DW_LANG_Cobol74 "
     "DW_LANG_Cobol85 DW_LANG_Fortran77 DW_LANG_Fortran90 DW_LANG_Pascal83 DW_LANG_Modula2 "
     "DW_LANG_Java DW_LANG_C99 DW_LANG_Ada95 DW_LANG_Fortran95 DW_LANG_PLI DW_LANG_ObjC "
     "DW_LANG_ObjC_plus_plus DW_LANG_UPC DW_LANG_D DW_LANG_Python DW_LANG_OpenCL DW_LANG_Go "
     "DW_LANG_Modula3 DW_LANG_Haskell DW_LANG_C_plus_plus_03 DW_LANG_C_plus_plus_11 "
     "DW_LANG_OCaml DW_LANG_Rust DW_LANG_C11 DW_LANG_Swift DW_LANG_Julia DW_LANG_Dylan "
     "DW_LANG_C_plus_plus_14 DW_LANG_Fortran03 DW_LANG_Fortran08 DW_LANG_RenderScript "
     "DW_LANG_BLISS DW_LANG_Kotlin DW_LANG_Zig DW_LANG_Crystal DW_LANG_C_plus_plus_17=0x2a "
     "DW_LANG_C_plus_plus_20 DW_LANG_C17 DW_LANG_Fortran18 DW_LANG_Ada2005 DW_LANG_Ada2012 "
     "DW_LANG_HIP DW_LANG_Assembly DW_LANG_C_sharp DW_LANG_Mojo DW_LANG_GLSL DW_LANG_GLSL_ES "
     "DW_LANG_HLSL DW_LANG_OpenCL_CPP DW_LANG_CPP_for_OpenCL DW_LANG_SYCL DW_LANG_Metal=0x3d "
     "DW_LANG_Ruby=0x40 DW_LANG_Move DW_LANG_Hylo DW_LANG_Mips_Assembler=0x8001",
     32},
    {"llvm.dw_convention",
     "DW_CC_normal=0x1 DW_CC_program DW_CC_nocall DW_CC_pass_by_reference DW_CC_pass_by_value "
     "DW_CC_LLVM_vectorcall=0xc0 DW_CC_LLVM_Win64 DW_CC_LLVM_X86_64SysV DW_CC_LLVM_AAPCS "
     "DW_CC_LLVM_AAPCS_VFP DW_CC_LLVM_IntelOclBicc DW_CC_LLVM_SpirFunction "
     "DW_CC_LLVM_DeviceKernel DW_CC_LLVM_Swift DW_CC_LLVM_PreserveMost DW_CC_LLVM_PreserveAll "
     "DW_CC_LLVM_X86RegCall DW_CC_LLVM_M68kRTD DW_CC_LLVM_PreserveNone "
     "DW_CC_LLVM_RISCVVectorCall DW_CC_LLVM_SwiftTail DW_CC_LLVM_RISCVVLSCall",
     32},
    {"llvm.dw_op",
     "DW_OP_addr=0x3 DW_OP_deref=0x6 DW_OP_const1u=0x8 DW_OP_const1s DW_OP_const2u DW_OP_const2s "
     "DW_OP_const4u DW_OP_const4s DW_OP_const8u DW_OP_const8s DW_OP_constu DW_OP_consts "
     "DW_OP_dup DW_OP_drop DW_OP_over DW_OP_pick DW_OP_swap DW_OP_rot DW_OP_xderef DW_OP_abs "
     "DW_OP_and DW_OP_div DW_OP_minus DW_OP_mod DW_OP_mul DW_OP_neg DW_OP_not DW_OP_or "
     "DW_OP_plus DW_OP_plus_uconst DW_OP_shl DW_OP_shr DW_OP_shra DW_OP_xor DW_OP_bra DW_OP_eq "
     "DW_OP_ge DW_OP_gt DW_OP_le DW_OP_lt DW_OP_ne DW_OP_skip DW_OP_lit0 DW_OP_regx=0x90 "
     "DW_OP_fbreg DW_OP_bregx DW_OP_piece DW_OP_deref_size DW_OP_xderef_size DW_OP_nop "
     "DW_OP_push_object_address DW_OP_call2 DW_OP_call4 DW_OP_call_ref DW_OP_form_tls_address "
     "DW_OP_call_frame_cfa DW_OP_bit_piece DW_OP_implicit_value DW_OP_stack_value "
     "DW_OP_LLVM_fragment=0x1000 DW_OP_LLVM_convert DW_OP_LLVM_tag_offset DW_OP_LLVM_entry_value "
     "DW_OP_LLVM_implicit_pointer DW_OP_LLVM_arg DW_OP_LLVM_extract_bits_sext "
     "DW_OP_LLVM_extract_bits_zext",
     32},
    {"llvm.di_flags",
     "Zero Public=3 Private=1 Protected=2 Bit0=1 Bit1=2 FwdDecl=4 AppleBlock=8 ReservedBit4=0x10 "
     "Virtual=0x20 Artificial=0x40 Explicit=0x80 Prototyped=0x100 ObjcClassComplete=0x200 "
     "ObjectPointer=0x400 Vector=0x800 StaticMember=0x1000 LValueReference=0x2000 "
     "RValueReference=0x4000 ExportSymbols=0x8000 SingleInheritance=0x10000 "
     "MultipleInheritance=0x10000 VirtualInheritance=0x10000 IntroducedVirtual=0x40000 "
     "BitField=0x80000 NoReturn=0x100000 TypePassByValue=0x400000 TypePassByReference=0x800000 "
     "EnumClass=0x1000000 Thunk=0x2000000 NonTrivial=0x4000000 BigEndian=0x8000000 "
     "LittleEndian=0x10000000 AllCallsDescribed=0x20000000",
     32, "|"},
    {"llvm.di_subprogram_flags",
     "Virtual=1 PureVirtual=2 LocalToUnit=4 Definition=8 Optimized=0x10 Pure=0x20 Elemental=0x40 "
     "Recursive=0x80 MainSubprogram=0x100 Deleted=0x200 ObjCDirect=0x800",
     32, "|"},
    {"llvm.di_emission", "None Full LineTablesOnly DebugDirectivesOnly", 32},
    {"llvm.di_name_table", "Default GNU None Apple", 32},
};

// ---- Sets of flags: `A`, or `"A|B"` ----

static OxAttr *parse_flags(OxParser *p, const char *enumeration) {
  if (ox_parser_peek(p) != '"')
    return ox_parse_enum(p, enumeration);
  OxContext *ctx = ox_parser_context(p);
  const OxAttr *text = ox_parse_string(p);
  int64_t flags = 0;
  for (const char *at = text ? ox_attr_bytes(text) : ""; *(at += strspn(at, "| "));) {
    size_t size = strcspn(at, "| ");
    const OxAttr *flag =
        ox_enum_attr_named(ctx, enumeration, ox_arena_string(ox_parser_arena(p), at, size));
    if (!flag)
      return NULL;
    flags |= ox_attr_int(flag);
    at += size;
  }
  return text ? ox_i32_attr(ctx, (int32_t)flags) : NULL;
}

static void print_flags(OxPrinter *p, const OxAttr *flags, const char *enumeration) {
  bool single = ox_enum_keyword(ox_printer_context(p), enumeration, ox_attr_int(flags)) != NULL;
  ox_print_text(p, single ? "" : "\"");
  ox_print_enum(p, enumeration, ox_attr_int(flags));
  ox_print_text(p, single ? "" : "\"");
}

#define FLAGS(name, known)                                                                         \
  static bool is_##name(OxAttr *attr) {                                                            \
    return ox_attr_class(attr) == OX_ATTR_INTEGER && ox_type_is_int(ox_attr_type(attr), 32) &&     \
           !(ox_attr_int(attr) & ~(known));                                                        \
  }                                                                                                \
  static OxAttr *parse_##name(OxParser *p) { return parse_flags(p, "llvm." #name); }               \
  static void print_##name(OxPrinter *p, OxAttr *attr) { print_flags(p, attr, "llvm." #name); }

FLAGS(di_flags, OX_LLVM_DI_KNOWN_FLAGS)
FLAGS(di_subprogram_flags, OX_LLVM_DI_KNOWN_SUBPROGRAM_FLAGS)

// ---- Steps of expressions: `DW_OP_name` or `DW_OP_name(1, 2)` ----

static OxAttr *parse_step(OxParser *p) {
  OxContext *ctx = ox_parser_context(p);
  OxType *number = ox_int_type(ctx, 64, OX_UNSIGNED);
  OxAttr *params[2] = {ox_parse_enum(p, "llvm.dw_op")};
  OX_VEC(OxAttr *) arguments = {0};
  if (!params[0])
    return NULL;
  for (bool more = ox_parse_optional_token(p, "("); more; more = ox_parse_optional_token(p, ",")) {
    const OxAttr *encoding = ox_parse_optional_enum(p, "llvm.dw_encoding");
    OxAttr *argument =
        encoding ? ox_int_attr(ctx, number, ox_attr_int(encoding)) : ox_parse_number(p, number);
    if (!argument)
      return NULL;
    OX_PUSH(ox_parser_arena(p), arguments, argument);
  }
  if (arguments.count && !ox_parse_token(p, ")"))
    return NULL;
  params[1] = ox_array_attr(ctx, arguments.items, arguments.count);
  return ox_attr_get(ctx, "llvm.di_expression_elem", params, 2);
}

static void print_step(OxPrinter *p, OxAttr *step) {
  int64_t opcode = ox_attr_int(ox_attr_at(step, 0));
  const OxAttr *arguments = ox_attr_at(step, 1);
  ox_print_enum(p, "llvm.dw_op", opcode);
  for (size_t i = 0; i < ox_attr_count(arguments); i++) {
    const OxAttr *argument = ox_attr_at(arguments, i);
    const char *encoding =
        opcode == OX_LLVM_DW_OP_CONVERT && i == 1
            ? ox_enum_keyword(ox_printer_context(p), "llvm.dw_encoding", ox_attr_int(argument))
            : NULL;
    ox_print_text(p, i ? ", " : "(");
    if (encoding)
      ox_print_text(p, encoding);
    else
      ox_print_number(p, argument);
  }
  ox_print_text(p, ox_attr_count(arguments) ? ")" : "");
}

// ---- Kinds of nodes ----

#define KIND(name, first, last)                                                                    \
  static bool name(OxAttr *attr) {                                                                 \
    return ox_llvm_attr(attr) >= OX_LLVM_DI_##first && ox_llvm_attr(attr) <= OX_LLVM_DI_##last;    \
  }

KIND(is_step, EXPRESSION_ELEM, EXPRESSION_ELEM)
KIND(is_node, ANNOTATION, SUBROUTINE_TYPE)
KIND(is_scope, FILE, SUBROUTINE_TYPE)
KIND(is_local_scope, SUBPROGRAM, LEXICAL_BLOCK_FILE)
KIND(is_type, NULL_TYPE, SUBROUTINE_TYPE)

static bool is_global_expressions(OxAttr *attr) {
  return ox_llvm_is_list_of(attr, OX_LLVM_DI_GLOBAL_VARIABLE_EXPRESSION);
}

static const OxConstraintDef constraints[] = {
    {"flags", "a set of debug flags", .accepts_attr = is_di_flags, .parse = parse_di_flags,
     .print = print_di_flags},
    {"subprogram_flags", "a set of subprogram flags", .accepts_attr = is_di_subprogram_flags,
     .parse = parse_di_subprogram_flags, .print = print_di_subprogram_flags},
    {"step", "a step of an expression", .accepts_attr = is_step, .parse = parse_step,
     .print = print_step, .starts = "D"},
    {"node", "a node of debug information", .accepts_attr = is_node, .starts = "#"},
    {"scope", "a scope of debug information", .accepts_attr = is_scope, .starts = "#"},
    {"local_scope", "a subprogram or a lexical block", .accepts_attr = is_local_scope},
    {"di_type", "a type of debug information", .accepts_attr = is_type, .starts = "#"},
    {"global_expressions", "an array of #llvm.di_global_variable_expression",
     .accepts_attr = is_global_expressions},
};

#define RECURSIVE "recId: distinct?, isRecSelf: bool = false, "
#define PLACE "file: llvm.di_file?, line: ui32 = 0"
#define BOUND "int_attr|llvm.di_expression|llvm.di_local_variable|llvm.di_global_variable?"

static const OxAttrDef attrs[] = {
    {"llvm.di_expression", "A DWARF expression that leads from an operand to a variable.",
     "#llvm.di_expression<[DW_OP_LLVM_fragment(0, 32)]>", "operations: step*",
     "`<` (`[` $operations^ `]`)? `>`", .code = OX_LLVM_DI_EXPRESSION},
    {"llvm.di_expression_elem", "One step of a DWARF expression.",
     .params = "opcode: llvm.dw_op, arguments: ui64*", .code = OX_LLVM_DI_EXPRESSION_ELEM},
    {"llvm.di_file", "A source file.", "#llvm.di_file<\"main.c\" in \"/src\">",
     "name: string, directory: string", "`<` $name `in` $directory `>`", "di_file",
     .code = OX_LLVM_DI_FILE},
    {"llvm.di_null_type", "The absence of a type: `void`.", .alias = "di_null_type",
     .code = OX_LLVM_DI_NULL_TYPE},
    NODE("di_compile_unit", DI_COMPILE_UNIT, "One run of a frontend.",
         "id: distinct, sourceLanguage: llvm.dw_language, file: llvm.di_file, producer: string?, "
         "isOptimized: bool, emissionKind: llvm.di_emission, "
         "nameTableKind: llvm.di_name_table = Default, splitDebugFilename: string?"),
    NODE("di_basic_type", DI_BASIC_TYPE, "A number, a character or a truth value.",
         "tag: llvm.dw_tag?, name: string?, sizeInBits: ui64 = 0, encoding: llvm.dw_encoding?"),
    NODE("di_derived_type", DI_DERIVED_TYPE, "A pointer, a member, a qualified type or a new name.",
         "tag: llvm.dw_tag?, name: string?, baseType: di_type?, sizeInBits: ui64 = 0, "
         "alignInBits: ui32 = 0, offsetInBits: ui64 = 0, dwarfAddressSpace: ui32?, extraData: "
         "node?"),
    NODE("di_composite_type", DI_COMPOSITE_TYPE,
         "A struct, a union, an array, an enumeration or a set of variants.",
         RECURSIVE
         "tag: llvm.dw_tag?, name: string?, " PLACE ", scope: scope?, baseType: di_type?, "
         "flags: flags = Zero, sizeInBits: ui64 = 0, alignInBits: ui64 = 0, "
         "dataLocation: llvm.di_expression?, rank: llvm.di_expression?, "
         "allocated: llvm.di_expression?, associated: llvm.di_expression?, elements: node*"),
    NODE("di_subroutine_type", DI_SUBROUTINE_TYPE, "A function's result and parameters.",
         "callingConvention: llvm.dw_convention?, types: di_type*"),
    {"llvm.di_subrange", "One dimension of an array.",
     .params = "count: " BOUND ", lowerBound: " BOUND ", upperBound: " BOUND ", stride: " BOUND,
     .syntax = NAMED_PARAMS, .code = OX_LLVM_DI_SUBRANGE},
    NODE("di_subprogram", DI_SUBPROGRAM, "A function of the source.",
         RECURSIVE
         "id: distinct?, compileUnit: llvm.di_compile_unit?, scope: scope?, name: string?, "
         "linkageName: string?, " PLACE ", scopeLine: ui32 = 0, "
         "subprogramFlags: subprogram_flags = \"\", type: llvm.di_subroutine_type?, "
         "retainedNodes: node*, annotations: node*"),
    NODE("di_lexical_block", DI_LEXICAL_BLOCK, "A block of the source.",
         "scope: local_scope, " PLACE ", column: ui32 = 0"),
    NODE("di_lexical_block_file", DI_LEXICAL_BLOCK_FILE, "A part of a block from another file.",
         "scope: local_scope, file: llvm.di_file?, discriminator: ui32"),
    NODE("di_namespace", DI_NAMESPACE, "A namespace.",
         "name: string?, scope: scope?, exportSymbols: bool"),
    NODE("di_module", DI_MODULE, "A module of the source language.",
         "file: llvm.di_file?, scope: scope?, name: string?, configMacros: string?, "
         "includePath: string?, apinotes: string?, line: ui32 = 0, isDecl: bool = false"),
    NODE("di_local_variable", DI_LOCAL_VARIABLE, "A variable or a parameter.",
         "scope: local_scope, name: string?, " PLACE ", arg: ui16 = 0, alignInBits: ui32 = 0, "
         "type: di_type?, flags: flags = Zero"),
    NODE("di_global_variable", DI_GLOBAL_VARIABLE, "A global variable.",
         "scope: scope?, name: string?, linkageName: string?, file: llvm.di_file?, line: ui32, "
         "type: di_type, isLocalToUnit: bool = false, isDefined: bool = false, alignInBits: ui32 = "
         "0"),
    NODE("di_global_variable_expression", DI_GLOBAL_VARIABLE_EXPRESSION,
         "A global variable, and how to find it from a symbol's address.",
         "var: llvm.di_global_variable, expr: llvm.di_expression?"),
    NODE("di_label", DI_LABEL, "A label of the source.",
         "scope: local_scope, name: string?, " PLACE),
    NODE("di_imported_entity", DI_IMPORTED_ENTITY, "A name that a `using` brings into a scope.",
         "tag: llvm.dw_tag?, scope: scope, entity: node, " PLACE
         ", name: string?, elements: node*"),
    {"llvm.di_annotation", "A named value: a note, an enumerator or the tag of a variant.",
     .params = "name: string, value: string", .syntax = NAMED_PARAMS,
     .code = OX_LLVM_DI_ANNOTATION},
};

bool ox_llvm_add_debug_info(OxDialect *d) {
  return ox_dialect_add_enums(d, OX_TABLE(enums)) &&
         ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_attrs(d, OX_TABLE(attrs));
}
