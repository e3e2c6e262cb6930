// The PTX importer's entry points. A first round over the text declares every function and
// variable, and a second one adds bodies and initialisers. The result has been verified.
#include "dialects/nvvm.h"
#include "ir/pass.h"
#include "passes/passes.h"
#include "target/import.h"
#include "translate/import_ptx/lifter.h"

#include <stdarg.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// ---- Failures ----

static _Noreturn void give_up(Lifter *l, OxSpan culprit, const char *message, bool is_unsupported) {
  l->message = message;
  l->culprit = culprit;
  l->is_unsupported = is_unsupported;
  longjmp(*l->failure, 1);
}

void ox_lift_fail(Lifter *l, OxSpan culprit, const char *format, ...) {
  char message[512];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  give_up(l, culprit, ox_arena_format(l->arena, "%s", message), false);
}

void ox_lift_refuse(Lifter *l, OxSpan culprit, const char *what) {
  give_up(l, culprit, what, true);
}

const char *ox_lift_quote(Lifter *l, OxSpan text) {
  enum { LONGEST = 160 };
  size_t size = 0;
  while (size < OX_MIN(text.size, LONGEST) && text.data[size] >= ' ' && text.data[size] < 0x7f)
    size++;
  return text.size ? ox_arena_format(l->arena, "'%.*s%s'", (int)size, text.data,
                                     size < text.size ? "..." : "")
                   : "nothing";
}

void ox_lift_end_of(Lifter *l, OxSpan rest) {
  OxSpan token = ox_ptx_token(&rest);
  if (token.size)
    ox_lift_fail(l, token, "did not expect %s here", ox_lift_quote(l, token));
}

// ---- The lifter ----

void ox_lift_open(Lifter *l, OxOp *module) {
  l->arena = ox_arena_create(l->ctx);
  l->scratch = ox_arena_create(l->ctx);
  l->b = ox_builder_create(l->ctx);
  l->spelling.ctx = l->ctx;
  l->layout = ox_llvm_layout_create(l->arena, l->module = module);
  OxMap **maps[] = {&l->opcodes, &l->files, &l->positions, &l->names, &l->ranges};
  for (size_t i = 0; i < OX_COUNT(maps); i++)
    *maps[i] = ox_map_create(l->arena);
}

void ox_lift_close(Lifter *l) {
  ox_buffer_free(&l->spelling);
  ox_builder_destroy(l->b);
  ox_arena_destroy(l->scratch);
  ox_arena_destroy(l->arena);
}

void ox_lift_enter(Lifter *l, OxOp *function) {
  while (l->scopes.count)
    ox_lift_close_scope(l);
  OxArena *fresh = ox_arena_create(l->ctx);
  ox_arena_destroy(l->scratch);
  l->scratch = fresh;
  l->function = function;
  l->addresses = ox_map_create(l->scratch);
  l->results = (Names){0};
  l->dirty.count = 0;
  l->has_slots = false;
  l->source = OX_UNKNOWN_LOC;
  l->carry = OX_NEW(l->scratch, Name, 1);
  *l->carry = (Name){REGISTER, .type = ox_iN(l->b, 1), .lanes = 1};
  if (function)
    ox_lift_open_scope(l);
}

bool ox_lift_tidy(Lifter *l, const char *passes) {
  OxRegion *body = ox_op_region(l->function, 0);
  ox_erase_unreachable(ox_dom_tree_create(l->scratch, body), body);
  return !passes || ox_run_unverified(l->function, passes);
}

// ---- Functions ----

// The driver's functions have C's types, which the back ends know: `p` marks each pointer, from the
// result on.
static bool is_known_pointer(OxSpan function, size_t position) {
  static const char *const types[] = {"-pp", "p", "-p", "-pp-p"};
  int index = ox_word_index("vprintf malloc free __assertfail", function);
  return index >= 0 && position < strlen(types[index]) && types[index][position] == 'p';
}

// Other functions pass plain integers, since a call through a pointer may spell its types
// otherwise.
static OxType *scalar_type(Lifter *l, const OxPtxFunction *f, const OxPtxVariable *v,
                           size_t position) {
  OxType *type = ox_lift_passed_type(l, v);
  bool is_wide = !v->pointee_space.size || ox_span_is(v->pointee_space, ".global");
  if (ox_type_is_int(type, 64) &&
      (f->is_kernel ? v->is_pointer && is_wide : is_known_pointer(f->name, position)))
    return ox_ptr_in(l->b, OX_GENERIC);
  int known = f->is_kernel ? ox_word_index(".f32 .f64", v->type) : -1;
  return known < 0 ? type : ox_fN(l->b, known ? OX_F64 : OX_F32);
}

static bool next_parameter(Lifter *l, OxSpan *list, OxPtxVariable *v) {
  if (!ox_lift_next_variable(l, list, v))
    return false;
  if (!ox_span_is(v->space, ".param") && (!ox_span_is(v->space, ".reg") || v->lanes > 1))
    ox_lift_fail(l, v->name, "a parameter is in '.param', or is one '.reg'");
  return true;
}

// A kernel cannot write its parameters, so none needs a copy. An array without a size has the
// arguments of a variadic function.
static OxAttr *by_value(Lifter *l, const OxPtxFunction *f, const OxPtxVariable *v, OxType *type) {
  OxAttr *attrs = ox_dict_attr(l->ctx, NULL, 0);
  if (!ox_llvm_member_count(type))
    return attrs;
  attrs = ox_dict_with(l->ctx, attrs, "llvm.byval", ox_type_attr(type));
  attrs = ox_dict_with(l->ctx, attrs, "llvm.align", ox_i64_attr(l->ctx, (int64_t)v->align));
  return ox_dict_with(l->ctx, attrs, "nvvm.grid_constant",
                      f->is_kernel ? ox_unit_attr(l->ctx) : NULL);
}

static OxType *signature_of(Lifter *l, OxPtxFunction f, OxAttr **arg_attrs) {
  OX_VEC(OxType *) params = {0}, results = {0};
  OX_VEC(OxAttr *) attrs = {0};
  bool has_attrs = false;
  for (OxPtxVariable v = {0}; next_parameter(l, &f.params, &v);) {
    OxType *type = ox_lift_passed_type(l, &v);
    if (f.is_kernel && !v.count)
      ox_lift_fail(l, v.name, "a kernel's parameter needs a size");
    OX_PUSH(l->scratch, attrs, by_value(l, &f, &v, type));
    has_attrs |= ox_llvm_member_count(type) > 0;
    type = ox_type_width(type) ? scalar_type(l, &f, &v, attrs.count) : ox_ptr_in(l->b, OX_GENERIC);
    OX_PUSH(l->scratch, params, type);
  }
  for (OxPtxVariable v = {0}; next_parameter(l, &f.results, &v);) {
    if (f.is_kernel || !ox_ptx_variable_bytes(&v))
      ox_lift_fail(l, v.name, "%s cannot be a result", ox_lift_quote(l, v.name));
    OX_PUSH(l->scratch, results, scalar_type(l, &f, &v, 0));
  }
  OxType *result = results.count > 1
                       ? ox_llvm_struct_type(l->ctx, NULL, results.items, results.count, false)
                   : results.count ? *results.items
                                   : NULL;
  *arg_attrs = has_attrs ? ox_array_attr(l->ctx, attrs.items, attrs.count) : NULL;
  return ox_llvm_func_type(l->ctx, result, params.items, params.count, false);
}

static void add_directives(Lifter *l, const OxPtxFunction *f, OxOp *op) {
  static const struct {
    const char *directive, *attribute;
    size_t numbers;
  } rows[] = {{".maxntid", "nvvm.maxntid", 3},
              {".reqntid", "nvvm.reqntid", 3},
              {".reqnctapercluster", "nvvm.cluster_dim", 3},
              {".maxclusterrank", "nvvm.cluster_max_blocks", 1},
              {".minnctapersm", "nvvm.minctasm", 1},
              {".maxnreg", "nvvm.maxnreg", 1},
              {".blocksareclusters", "nvvm.blocksareclusters"}};
  for (OxSpan rest = f->directives, token; (token = ox_ptx_token(&rest)).size;) {
    bool is_known = ox_word_index(".noreturn .pragma .explicitcluster .maxnctapersm .abi_preserve "
                                  ".abi_preserve_control , ;",
                                  token) >= 0 ||
                    *token.data == '"' || ox_ptx_integer(token, &(uint64_t){0});
    for (size_t i = 0; i < OX_COUNT(rows); i++)
      is_known |= ox_span_is(token, rows[i].directive);
    if (!is_known)
      ox_lift_end_of(l, token);
  }
  uint32_t sizes[3];
  for (size_t i = 0; f->is_kernel && i < OX_COUNT(rows); i++)
    if (ox_ptx_directive(f, rows[i].directive, sizes))
      ox_op_set_attr(op, rows[i].attribute,
                     rows[i].numbers == 3 ? ox_dense_array_attr(l->ctx, ox_iN(l->b, 32), sizes, 3)
                     : rows[i].numbers    ? ox_i32_attr(l->ctx, (int32_t)*sizes)
                                          : ox_unit_attr(l->ctx));
  if (f->is_kernel)
    ox_op_set_attr(op, "nvvm.kernel", ox_unit_attr(l->ctx));
}

static void declare_function(Lifter *l, const OxPtxStatement *s) {
  OxPtxFunction f = ox_ptx_function(s);
  if (!ox_lift_is_name(f.name))
    ox_lift_fail(l, s->name, "this function lacks a name");
  OxAttr *arg_attrs;
  OxType *type = signature_of(l, f, &arg_attrs);
  ox_builder_set_loc(l->b, ox_lift_loc(l, f.name));
  OxOp *op = ox_insert(l->b, ox_make_declaration(l->b, ox_lift_key(l, f.name), type));
  ox_op_set_attr(op, "arg_attrs", arg_attrs);
  ox_op_set_attr(op, "convergent", ox_unit_attr(l->ctx));
  if (f.has_body && (!f.is_kernel || ox_span_is(s->prefix, ".weak")))
    ox_op_set_attr(op, "linkage", ox_lift_linkage(l, s));
  if (!f.is_kernel && !ox_is_local_symbol(op))
    ox_op_set_attr(op, OX_UNTYPED, ox_unit_attr(l->ctx));
  add_directives(l, &f, op);
  OxBlock *entry = f.has_body ? ox_block_create(ox_op_region(op, 0), NULL) : NULL;
  for (size_t i = 0; entry && i < ox_llvm_member_count(type); i++)
    ox_block_add_arg(entry, ox_llvm_member(type, i), ox_op_loc(op));
  ox_lift_symbol(l, f.name, op, f.has_body);
}

static bool define_function(Lifter *l, OxPtxFunction f, OxSpan body) {
  OxOp *op = ox_lift_find(l, f.name, NULL)->op;
  ox_lift_enter(l, op);
  OxBlock *entry = ox_op_body(op), *first = ox_lift_block(l);
  ox_builder_set_point(l->b, entry, NULL);
  ox_builder_set_loc(l->b, ox_op_loc(op));
  l->prologue = ox_make_br(l->b, first, NULL, 0);
  ox_lift_resume(l, first);
  OxPtxVariable v = {0};
  for (size_t i = 0; next_parameter(l, &f.params, &v); i++)
    ox_lift_local(l, &v, ox_block_arg(entry, i));
  for (v = (OxPtxVariable){0}; next_parameter(l, &f.results, &v);) {
    Name *result = ox_lift_local(l, &v, NULL);
    OX_PUSH(l->scratch, l->results, result);
  }
  ox_lift_open_scope(l);
  ox_lift_body(l, body);
  ox_lift_return(l);
  if (!ox_lift_tidy(l, "mem2reg"))
    return false;
  ox_lift_recover_pointers(l);
  bool ok = ox_lift_tidy(l, "canonicalize");
  if (ok)
    ox_lift_narrow_loads(l);
  ox_lift_enter(l, NULL);
  return ok;
}

// ---- The top level ----

static OxSpan take_body(Lifter *l, OxSpan *text, OxSpan header) {
  OxPtxStatement s;
  ox_ptx_next(text, &s);
  const char *start = text->data;
  for (size_t depth = 1; ox_ptx_next(text, &s);) {
    depth += s.kind == OX_PTX_OPEN;
    if (s.kind == OX_PTX_CLOSE && !--depth)
      return ox_span_between(start, s.text.data);
    if (!s.is_closed)
      ox_lift_fail(l, s.text, "this statement lacks its ';'");
  }
  ox_lift_fail(l, header, "this function lacks its '}'");
}

// A path has the escapes of C.
static void add_file(Lifter *l, OxSpan text) {
  uint64_t number;
  OxSpan first = ox_ptx_token(&text), path = ox_ptx_token(&text);
  if (!ox_ptx_integer(first, &number) || path.size < 2 || *path.data != '"')
    ox_lift_fail(l, first, "'.file' needs a number and a name in quotes");
  char *name = OX_NEW(l->arena, char, path.size), *to = name;
  for (const char *at = path.data + 1, *end = ox_span_end(path) - 1; at < end; to++) {
    bool is_escape = *at == '\\' && at + 1 < end;
    int digits = 0;
    for (at += is_escape; is_escape && digits < 3 && at < end && (*at & ~7) == '0'; digits++)
      *to = (char)(*to * 8 + *at++ - '0');
    if (!digits)
      *to = *at++;
  }
  ox_map_set(l->files, ox_i64_attr(l->ctx, (int64_t)number), name);
}

// Calls and addresses of an alias get the function itself.
static void add_alias(Lifter *l, OxSpan text) {
  OxSpan names[] = {ox_ptx_item(&text), {0}};
  names[1] = ox_ptx_item(&text);
  Name *alias = ox_lift_find(l, names[0], NULL), *target = ox_lift_find(l, names[1], NULL);
  if (!alias || !target || ox_llvm_op(alias->op) != OX_LLVM_FUNC || ox_op_body(alias->op) ||
      ox_llvm_op(target->op) != OX_LLVM_FUNC || !ox_op_body(target->op))
    ox_lift_fail(l, names[0], "'.alias' needs a function that is declared and one that is defined");
  ox_op_erase(alias->op);
  alias->op = target->op;
}

static void declare(Lifter *l, const OxPtxStatement *s) {
  if (!s->is_closed)
    ox_lift_fail(l, s->text, "this statement lacks its ';'");
  if (s->kind == OX_PTX_FUNCTION) {
    declare_function(l, s);
  } else if (s->kind == OX_PTX_VARIABLE) {
    ox_lift_variables(l, s);
  } else if (ox_span_is(s->name, ".file")) {
    add_file(l, s->rest);
  } else if (ox_span_is(s->name, ".address_size")) {
    if (ox_lift_integer(l, s->rest) != 64)
      ox_lift_refuse(l, s->name, "PTX with 32-bit addresses");
  } else if (s->kind != OX_PTX_DIRECTIVE ||
             ox_word_index(".version .target .section .pragma .loc .alias ; #", s->name) < 0) {
    ox_lift_fail(l, s->name, "expected a function, a variable or a directive, but found %s",
                 ox_lift_quote(l, s->name));
  }
}

static bool read_module(Lifter *l) {
  OxSpan text = l->text;
  Spans aliases = {0};
  if (!ox_is_ptx(text))
    ox_lift_fail(l, ox_ptx_token(&text), "expected '.version', with which PTX begins");
  for (OxPtxStatement s; ox_ptx_next(&text, &s);) {
    ox_builder_set_point(l->b, ox_op_body(l->module), NULL);
    ox_builder_set_loc(l->b, ox_lift_loc(l, s.name));
    declare(l, &s);
    if (s.kind == OX_PTX_FUNCTION && ox_ptx_function(&s).has_body)
      take_body(l, &text, s.name);
    if (ox_span_is(s.name, ".alias"))
      OX_PUSH(l->arena, aliases, s.rest);
  }
  for (size_t i = 0; i < aliases.count; i++)
    add_alias(l, aliases.items[i]);
  l->symbols = ox_symbol_table_create(l->arena, l->module);
  text = l->text;
  for (OxPtxStatement s; ox_ptx_next(&text, &s);) {
    OxPtxFunction f = s.kind == OX_PTX_FUNCTION ? ox_ptx_function(&s) : (OxPtxFunction){0};
    ox_builder_set_loc(l->b, ox_lift_loc(l, s.name));
    ox_builder_set_point(l->b, NULL, NULL);
    if (s.kind == OX_PTX_VARIABLE)
      ox_lift_initialisers(l, &s);
    else if (f.has_body && !define_function(l, f, take_body(l, &text, s.name)))
      return false;
  }
  return ox_verify(l->module);
}

// ---- The ways in ----

static OxSpan without_marks(OxSpan text) {
  if (ox_span_starts(text, BYTE_ORDER_MARK))
    text = ox_span_between(text.data + strlen(BYTE_ORDER_MARK), ox_span_end(text));
  while (text.size && !text.data[text.size - 1]) // NVRTC counts the NUL at the end
    text.size--;
  return text;
}

bool ox_is_ptx(OxSpan text) {
  OxPtxStatement s;
  for (text = without_marks(text); ox_ptx_next(&text, &s);)
    if (!ox_span_is(s.name, "#"))
      return ox_span_is(s.name, ".version");
  return false;
}

typedef struct Job {
  Lifter l;
  const char *name;
} Job;

static bool import(void *data) {
  Job *job = data;
  Lifter *l = &job->l;
  if (!ox_register_nvvm(l->ctx) || !ox_register_passes(l->ctx) ||
      !(l->origin = ox_context_add_source(l->ctx, job->name, l->text.data, l->text.size)))
    return false;
  ox_lift_open(l, ox_module_create(l->ctx, l->origin));
  jmp_buf failure;
  l->failure = &failure;
  if (!setjmp(failure)) {
    if (read_module(l))
      return true;
  } else if (l->message) {
    bool is_inside = l->culprit.data >= l->text.data && l->culprit.data <= ox_span_end(l->text);
    ox_error(l->ctx, is_inside ? ox_lift_loc(l, l->culprit) : l->origin, "%s%s", l->message,
             l->is_unsupported ? " is not supported" : "");
  }
  ox_op_erase(l->module);
  return false;
}

static OxOp *run(OxContext *ctx, const char *name, OxSpan text, bool defers) {
  Job job = {{ctx, .defers = defers}, !name ? "<input>" : strcmp(name, "-") ? name : "<stdin>"};
  if (text.size > OX_MAX_FILE_SIZE || (text.size && !text.data))
    return ox_error(ctx, OX_UNKNOWN_LOC, "'%s' is missing, or larger than 2 GiB", job.name), NULL;
  job.l.text = without_marks(text.size ? text : ox_span(""));
  bool ok = ox_protect(ctx, import, &job);
  ox_lift_close(&job.l);
  return ok ? job.l.module : NULL;
}

OxOp *ox_import_ptx(OxContext *ctx, const char *name, const void *bytes, size_t size) {
  return run(ctx, name, (OxSpan){bytes, size}, false);
}

OxOp *ox_import_ptx_to_run(OxContext *ctx, const char *name, OxSpan text) {
  return run(ctx, name, text, true);
}
