// What stands in a module beside functions: globals, aliases, comdats and the lists of
// constructors.
#include "writer.h"

static void put_definition(Writer *w, OxOp *op, const Decor *decor, const char *linkage) {
  ox_ll_name(w, '@', ox_symbol_name(op));
  put(w, " =");
  put(w, linkage);
  put_text(w, decor->parts[PART_PREFIX]);
  put_text(w, decor->parts[PART_ADDRESS]);
}

static void put_variable(Writer *w, OxOp *op, const Decor *decor) {
  OxType *type = ox_get_type(op, "type");
  const OxAttr *value = ox_get(op, "value");
  int64_t linkage = ox_get_int(op, "linkage");
  bool has_value = value || ox_op_body(op);
  bool declared = linkage == OX_LLVM_EXTERN_WEAK || (linkage == OX_LLVM_EXTERNAL && !has_value);
  if (declared && has_value)
    ox_ll_fail(w, "has a value, which 'extern_weak' linkage does not allow");
  put_definition(w, op, decor, declared && linkage == OX_LLVM_EXTERNAL ? " external" : "");
  put(w, ox_get(op, "constant") ? " constant " : " global ");
  put_type(w, type);
  if (!declared) {
    const OxAttr *blank = linkage == OX_LLVM_COMMON ? w->module->zero : w->module->undef;
    put_char(w, ' ');
    if (ox_op_body(op))
      ox_ll_initializer(w, op);
    else
      ox_ll_constant(w, type, value ? value : blank, 0);
  }
  put_text(w, decor->parts[PART_SUFFIX]);
  put_text(w, decor->parts[PART_METADATA]);
  if (ox_ll_variable_of(w, op)) {
    put(w, ", !dbg ");
    ox_ll_global_variable(w, op);
  }
  put_text(w, decor->parts[PART_GROUP]);
  put_char(w, '\n');
}

// LLVM's parser wants no type before an expression here.
static void put_aliasee(Writer *w, const OxOp *alias, Text target) {
  OxType *address = ox_ll_address_type(w, alias);
  put(w, w->typed ? "bitcast (" : "");
  if (w->typed || *target.data == '@') {
    put_type(w, address);
    put_char(w, ' ');
  }
  put_text(w, target);
  if (w->typed) {
    put(w, " to ");
    ox_ll_pointer_to(w, ox_get_type(alias, "type"), address);
    put_char(w, ')');
  }
}

static void put_alias(Writer *w, OxOp *op, const Decor *decor) {
  put_definition(w, op, decor, "");
  put(w, ox_llvm_op(op) == OX_LLVM_ALIAS ? " alias " : " ifunc ");
  put_type(w, ox_get_type(op, "type"));
  put(w, ", ");
  if (ox_llvm_op(op) == OX_LLVM_IFUNC) {
    put_type(w, ox_get_type(op, "resolver_type"));
    put_char(w, ' ');
    ox_ll_address(w, ox_get(op, "resolver"));
  } else {
    size_t start = w->out.size;
    ox_ll_initializer(w, op);
    put_aliasee(w, op, ox_ll_cut(w, start));
  }
  put_char(w, '\n');
}

static void put_comdats(Writer *w, OxOp *comdat) {
  static const char *const kinds[] = {"any", "exactmatch", "largest", "nodeduplicate", "samesize"};
  OX_EACH_OP(op, ox_op_body(comdat)) {
    w->op = op;
    ox_ll_name(w, '$', ox_symbol_name(op));
    PUT_FORMAT(w, " = comdat %s\n", kinds[ox_get_int(op, "comdat")]);
  }
}

void ox_ll_global(Writer *w, OxOp *op) {
  switch (ox_llvm_op(op)) {
  case OX_LLVM_GLOBAL:
    if (!w->nvvm || !ox_ll_is_used_list(op))
      put_variable(w, op, decor_of(w, op));
    break;
  case OX_LLVM_ALIAS:
  case OX_LLVM_IFUNC:
    put_alias(w, op, decor_of(w, op));
    break;
  case OX_LLVM_COMDAT:
    put_comdats(w, op);
    break;
  case OX_LLVM_GLOBAL_CTORS:
  case OX_LLVM_GLOBAL_DTORS:
  case OX_LLVM_MODULE_FLAGS:
  case OX_LLVM_LINKER_OPTIONS:
    decor_of(w, op); // several of a kind make one list, which ox_ll_module_lists() writes
    break;
  case OX_LLVM_NOT_LLVM:
    ox_ll_fail(w, ox_op_is(op, "builtin.module")
                      ? "cannot be written as LLVM IR, which has no module within a module"
                      : "cannot be written as LLVM IR; convert it to the 'llvm' dialect first");
    break;
  default:
    ox_ll_fail(w, "cannot be written outside a function");
  }
}

// ---- The module's own attributes and lists ----

static void put_structors(Writer *w, OxLlvmOp code, const char *name) {
  size_t start = w->out.size, count = 0;
  bool any = false;
  OX_EACH_OP(op, ox_op_body(w->module->op)) {
    if (ox_llvm_op(op) != code)
      continue;
    any = true;
    w->op = op;
    if (w->nvvm)
      ox_ll_fail(w, "is not supported by libNVVM");
    const OxAttr *functions = ox_get(op, "functions");
    for (size_t i = 0; i < ox_attr_count(functions); i++) {
      const OxAttr *data = ox_attr_at(ox_get(op, "data"), i);
      put_comma(w, count++);
      PUT_FORMAT(w, "{ i32, ptr, ptr } { i32 %d, ptr ",
                 (int)ox_attr_int(ox_attr_at(ox_get(op, "priorities"), i)));
      ox_ll_address(w, ox_attr_at(functions, i));
      put(w, ", ptr ");
      ox_ll_constant(w, ox_llvm_ptr_type(w->ctx, 0), data ? data : w->module->zero, 0);
      put(w, " }");
    }
  }
  Text items = ox_ll_cut(w, start);
  if (!any)
    return;
  PUT_FORMAT(w, "@llvm.%s = appending global [%zu x { i32, ptr, ptr }] [", name, count);
  put_text(w, items);
  put(w, "]\n");
}

// LLVM lets a module give the operands of named metadata in several lines.
void ox_ll_named_list(Writer *w, const char *name, const OxAttr *item) {
  PUT_FORMAT(w, "!%s = !{", name);
  size_t start = w->out.size;
  put(w, "!{");
  bool list = ox_attr_class(item) == OX_ATTR_ARRAY;
  for (size_t i = 0; i < (list ? ox_attr_count(item) : 1); i++) {
    put_comma(w, i);
    ox_ll_metadata(w, list ? ox_attr_at(item, i) : item);
  }
  put_char(w, '}');
  ox_ll_mark_since(w, MARK_SPELLED, start);
  put(w, "}\n");
}

static void put_module_flags(Writer *w, const OxAttr *flags) {
  for (size_t i = 0; i < ox_attr_count(flags); i++) {
    const OxAttr *flag = ox_attr_at(flags, i);
    // The last pass adds this one if it is needed; libNVVM takes its settings from its options.
    if (w->nvvm || !strcmp(ox_attr_bytes(ox_attr_at(flag, 1)), "Debug Info Version"))
      continue;
    if (cached(w, ox_attr_at(flag, 1), ROLE_FLAG))
      ox_ll_fail(w, "repeats the module flag %s", ox_attr_str(ox_attr_at(flag, 1)));
    else
      ox_ll_cache_add(w, ox_attr_at(flag, 1), ROLE_FLAG);
    OxAttr *parts[] = {ox_i32_attr(w->ctx, (int32_t)ox_attr_int(ox_attr_at(flag, 0))),
                       ox_attr_at(flag, 1), ox_attr_at(flag, 2)};
    ox_ll_named_list(w, "llvm.module.flags", ox_array_attr(w->ctx, parts, OX_COUNT(parts)));
  }
}

static void put_numbers(Writer *w, const char *name, const char *node) {
  PUT_FORMAT(w, "!%s = !{", name);
  ox_ll_mark(w, MARK_SPELLED, ox_string_attr(w->ctx, node));
  put(w, "}\n");
}

void ox_ll_versions(Writer *w, bool debug_info) {
  // The first number says how modules merge, and must be nvcc's for LTOIR to link.
  if (debug_info)
    put_numbers(w, "llvm.module.flags",
                w->nvvm ? "!{i32 1, !\"Debug Info Version\", i32 3}"
                        : "!{i32 2, !\"Debug Info Version\", i32 3}");
  if (w->nvvm)
    put_numbers(w, "nvvmir.version",
                debug_info ? "!{i32 2, i32 0, i32 3, i32 1}" : "!{i32 2, i32 0}");
}

void ox_ll_module_lists(Writer *w) {
  OxOp *module = w->module->op;
  if (w->nvvm)
    ox_ll_used_list(w);
  put_structors(w, OX_LLVM_GLOBAL_CTORS, "global_ctors");
  put_structors(w, OX_LLVM_GLOBAL_DTORS, "global_dtors");
  OX_EACH_OP(op, ox_op_body(module)) {
    w->op = op;
    if (ox_llvm_op(op) == OX_LLVM_MODULE_FLAGS)
      put_module_flags(w, ox_get(op, "flags"));
    else if (ox_llvm_op(op) == OX_LLVM_LINKER_OPTIONS)
      ox_ll_named_list(w, "llvm.linker.options", ox_get(op, "options"));
  }
  w->op = module;
  static const char *const strings[] = {"llvm.ident", "llvm.commandline"};
  for (size_t i = 0; i < OX_COUNT(strings); i++)
    if (ox_op_attr(module, strings[i]))
      ox_ll_named_list(w, strings[i], ox_op_attr(module, strings[i]));
  const OxAttr *libraries = ox_op_attr(module, "llvm.dependent_libraries");
  if (ox_llvm_attr(libraries) == OX_LLVM_DEPENDENT_LIBRARIES_ATTR)
    libraries = ox_attr_at(libraries, 0);
  for (size_t i = 0; i < ox_attr_count(libraries); i++)
    ox_ll_named_list(w, "llvm.dependent-libraries", ox_attr_at(libraries, i));
}

static void put_setting(Writer *w, const char *keywords, const char *value) {
  if (!value || !*value)
    return;
  PUT_FORMAT(w, "%s \"", keywords);
  ox_ll_escaped(w, value, strlen(value));
  put(w, "\"\n");
}

void ox_ll_module_header(Writer *w) {
  static const char known[] = " llvm.ident llvm.commandline llvm.dependent_libraries "
                              "llvm.target_triple llvm.data_layout llvm.module_asm dlti.dl_spec ";
  OxOp *module = w->op = w->module->op;
  const OxAttr *attrs = ox_op_extra_attrs(module), *lines = ox_op_attr(module, "llvm.module_asm");
  for (size_t i = 0; i < ox_attr_count(attrs); i++) {
    const char *name = ox_attr_bytes(ox_dict_name(attrs, i));
    if (ox_ll_is_reserved(name) && !ox_has_word(known, name))
      ox_ll_fail(w, "has the attribute '%s', which cannot be written as LLVM IR", name);
  }
  const char *layout = w->module->options.data_layout, *triple = w->module->options.triple;
  if (!layout) {
    const OxLlvmLayout *own = ox_llvm_layout_create(w->arena, module);
    w->failed |= !own;
    layout = own ? ox_llvm_layout_string(own) : NULL;
  }
  put_setting(w, "source_filename =", ox_attr_bytes(ox_op_attr(module, "sym_name")));
  put_setting(w, "target datalayout =", layout);
  put_setting(w, "target triple =",
              triple ? triple : ox_attr_bytes(ox_op_attr(module, "llvm.target_triple")));
  for (size_t i = 0; i < ox_attr_count(lines); i++) {
    put(w, "module asm ");
    ox_ll_quoted(w, ox_attr_at(lines, i));
    put_char(w, '\n');
  }
}
