// Declarations of registers, parameters and variables, and the initialisers of globals.
#include "translate/import_ptx/lifter.h"

enum { MOST_ALIGNMENT = 1 << 23, POINTER_BYTES = 8 };

static bool is_opaque(const OxPtxVariable *v) {
  return ox_span_is(v->space, ".tex") ||
         ox_word_index(".texref .surfref .samplerref", v->type) >= 0;
}

bool ox_lift_next_variable(Lifter *l, OxSpan *list, OxPtxVariable *v) {
  OxSpan rest = *list, first = ox_ptx_token(&rest);
  if (!first.size)
    return false;
  if (!ox_ptx_variable(list, v) || !ox_lift_is_name(v->name))
    ox_lift_fail(l, first, "this declaration lacks a name");
  if (is_opaque(v))
    return true;
  if (!ox_ptx_type_bytes(v->type) || !v->space.size)
    ox_lift_fail(l, v->name, "%s needs a state space and a type", ox_lift_quote(l, v->name));
  if (v->align > MOST_ALIGNMENT || v->align & (v->align - 1))
    ox_lift_fail(l, v->name, "an alignment must be a power of two, up to 2^23");
  if (ox_ptx_variable_bytes(v) >> MOST_BYTES_LOG)
    ox_lift_fail(l, v->name, "a variable has less than 2^%d bytes", MOST_BYTES_LOG);
  if (v->rest.size)
    ox_lift_end_of(l, v->rest);
  return true;
}

static OxType *scalar_of(Lifter *l, const OxPtxVariable *v) {
  int known = ox_word_index(".f32 .f64 .pred", v->type);
  return known == 0 || known == 1 ? ox_fN(l->b, known ? OX_F64 : OX_F32)
                                  : ox_iN(l->b, known == 2 ? 1 : 8 * ox_ptx_type_bytes(v->type));
}

static OxType *bytes_type(Lifter *l, uint64_t size) {
  return ox_llvm_array_type(l->ctx, ox_iN(l->b, 8), size);
}

// An array's elements are as wide as its alignment allows, since a result has no other.
OxType *ox_lift_passed_type(Lifter *l, const OxPtxVariable *v) {
  if (is_opaque(v))
    return ox_iN(l->b, 64);
  if (!v->is_array && v->lanes == 1)
    return ox_iN(l->b, ox_type_width(scalar_of(l, v)));
  uint64_t size = ox_ptx_variable_bytes(v), word = ox_common_alignment(OX_MIN(v->align, 8), size);
  return ox_llvm_array_type(l->ctx, ox_iN(l->b, 8 * (unsigned)word), size / word);
}

// ---- In a function ----

Name *ox_lift_local(Lifter *l, const OxPtxVariable *v, OxValue *given) {
  bool is_param = ox_span_is(v->space, ".param"), is_register = ox_span_is(v->space, ".reg");
  if (is_opaque(v))
    return ox_lift_declare(l, v->name, (Name){UNSUPPORTED});
  if (v->initializer.data || (is_register && v->is_array) || (!is_register && v->registers))
    ox_lift_fail(l, v->name, "%s cannot be declared like this", ox_lift_quote(l, v->name));
  Name name = {REGISTER, .is_param = is_param, .is_input = is_param && given};
  if (is_register || (is_param && !v->is_array && v->lanes == 1)) {
    name.type = scalar_of(l, v);
    name.lanes = v->lanes;
    name.range = v->registers;
    Name *declared = ox_lift_declare(l, v->name, name);
    if (given)
      ox_lift_write(l, ox_lift_register(l, declared, 0), given);
    return declared;
  }
  name.meaning = STORED;
  name.type = is_param ? ox_lift_passed_type(l, v) : bytes_type(l, ox_ptx_variable_bytes(v));
  name.element = ox_ptx_type_bytes(v->type) * v->lanes;
  name.align = v->align;
  name.address = given ? given : ox_lift_slot(l, name.type, v->align);
  return ox_lift_declare(l, v->name, name);
}

// ---- Symbols ----

OxAttr *ox_lift_linkage(Lifter *l, const OxPtxStatement *s) {
  int weak = s->kind == OX_PTX_FUNCTION ? OX_LLVM_WEAK_ODR : OX_LLVM_WEAK;
  const int linkages[] = {OX_LLVM_INTERNAL, OX_LLVM_EXTERNAL, OX_LLVM_EXTERNAL, weak, weak};
  return ox_enum_attr(l->ctx, "llvm.linkage",
                      linkages[1 + ox_word_index(".visible .extern .weak .common", s->prefix)]);
}

// Only the module's top level may declare a name again, and nothing refers to the op by then.
void ox_lift_symbol(Lifter *l, OxSpan text, OxOp *op, bool defines) {
  Name *name = l->function ? NULL : ox_lift_find(l, text, NULL);
  if (!name) {
    ox_lift_declare(l, text, (Name){SYMBOL, .op = op});
    if (l->function) {
      ox_op_move(op, ox_op_body(l->module), l->function);
      ox_symbol_insert(l->symbols, op);
    }
    return;
  }
  if (name->meaning != SYMBOL || ox_llvm_op(name->op) != ox_llvm_op(op) ||
      (defines && ox_is_definition(name->op)))
    ox_lift_fail(l, text, "%s is declared twice", ox_lift_quote(l, text));
  ox_op_erase(defines ? name->op : op);
  name->op = defines ? op : name->op;
}

// ---- Initialisers ----

typedef struct Reference {
  uint64_t position;
  const Name *to;
  int64_t offset;
  bool is_generic;
} Reference;

typedef struct Contents {
  Lifter *l;
  const OxPtxVariable *v;
  OxType *element;
  uint64_t size; // of an element
  OX_VEC(uint8_t) bytes;
  OX_VEC(Reference) references;
  unsigned pending; // how many bytes of the last reference are still to come, under masks
} Contents;

static Reference read_reference(Contents *c, OxSpan text) {
  Lifter *l = c->l;
  Reference r = {c->bytes.count, .is_generic = ox_ptx_take(&text, "generic")};
  OxSpan inside = r.is_generic ? ox_ptx_brackets(&text, "(") : text;
  if (!inside.data)
    ox_lift_fail(l, text, "expected '('");
  OxSpan token = ox_ptx_token(&inside);
  if (r.is_generic)
    ox_lift_end_of(l, inside);
  else
    text = inside;
  if (!(r.to = ox_lift_find(l, token, NULL)) || r.to->meaning != SYMBOL)
    ox_lift_fail(l, token, "%s is no variable or function", ox_lift_quote(l, token));
  r.offset = text.size ? ox_lift_integer(l, text) : 0;
  return r;
}

// `0xFF00(x)` is the second byte of an address or a number. An address must come whole.
static uint64_t read_masked(Contents *c, uint64_t mask, OxSpan text) {
  Lifter *l = c->l;
  OxSpan rest = text;
  unsigned byte = mask ? (unsigned)__builtin_ctzll(mask) / 8 : 0;
  if (mask != (uint64_t)0xff << 8 * byte || c->size != 1)
    ox_lift_fail(l, text, "a mask must pick one byte, for an array of bytes");
  if (!ox_lift_is_name(ox_ptx_token(&rest)))
    return (uint64_t)ox_lift_integer(l, text) >> 8 * byte;
  Reference r = read_reference(c, text);
  if (!byte && !c->pending)
    OX_PUSH(l->scratch, c->references, r);
  const Reference *last =
      c->references.count ? &c->references.items[c->references.count - 1] : NULL;
  if (!last || last->position + byte != r.position || last->to != r.to ||
      last->offset != r.offset || last->is_generic != r.is_generic ||
      c->pending != (POINTER_BYTES - byte) % POINTER_BYTES)
    ox_lift_refuse(l, text, "a part of an address in an initialiser");
  c->pending = POINTER_BYTES - 1 - byte;
  return 0;
}

static void read_element(Contents *c, OxSpan text) {
  Lifter *l = c->l;
  OxSpan rest = text, token = ox_ptx_token(&rest);
  uint64_t bits = 0;
  if (ox_lift_is_name(token)) {
    Reference r = read_reference(c, text);
    if (c->size != POINTER_BYTES)
      ox_lift_refuse(l, text, "a part of an address in an initialiser");
    OX_PUSH(l->scratch, c->references, r);
  } else if (ox_ptx_integer(token, &bits) && ox_span_starts(rest, "(")) {
    bits = read_masked(c, bits, ox_lift_inside(l, rest, "("));
  } else {
    bits = ox_lift_constant(l, text, c->element);
  }
  for (uint64_t i = 0; i < c->size; i++)
    OX_PUSH(l->scratch, c->bytes, i < 8 ? (uint8_t)(bits >> 8 * i) : 0);
}

// As in ptxas, the elements of nested lists follow each other, even after a short list.
// NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH
static void read_list(Contents *c, OxSpan text, unsigned depth) {
  enum { MOST_DEPTH = 16 };
  if (!ox_span_starts(text, "{")) {
    read_element(c, text);
    return;
  }
  if (depth == MOST_DEPTH)
    ox_lift_fail(c->l, text, "this initialiser nests more than %d deep", MOST_DEPTH);
  for (OxSpan list = ox_lift_inside(c->l, text, "{"); list.size;)
    read_list(c, ox_ptx_item(&list), depth + 1);
}

static OxValue *make_reference(Lifter *l, const Reference *r) {
  unsigned space = (unsigned)ox_attr_int(ox_op_attr(r->to->op, "addr_space"));
  OxValue *pointer =
      ox_make_leaf(l->b, "llvm.mlir.addressof", ox_symbol_attr(l->ctx, ox_symbol_name(r->to->op)),
                   ox_ptr_in(l->b, space));
  pointer = ox_make_as(l->b, pointer, ox_ptr_in(l->b, r->is_generic ? OX_GENERIC : space));
  return ox_make_offset(l->b, pointer, r->offset, false);
}

// Each op that adds a field spells the struct's type, so many fields go into a tree of structs.
static OxValue *pack(Lifter *l, OxValue **fields, size_t count) {
  enum { MOST_FIELDS = 8 };
  do {
    size_t packed = 0;
    for (size_t first = 0; first < count; first += MOST_FIELDS) {
      OxType *types[MOST_FIELDS];
      size_t size = OX_MIN(count - first, MOST_FIELDS);
      for (size_t i = 0; i < size; i++)
        types[i] = ox_value_type(fields[first + i]);
      OxType *type = ox_llvm_struct_type(l->ctx, NULL, types, size, true);
      fields[packed++] = ox_make_whole(l->b, type, fields + first, size);
    }
    count = packed;
  } while (count > 1);
  return *fields;
}

// A packed struct of the runs of bytes, the pointers between them, and the zeros at the end.
static OxType *build_contents(const Contents *c, OxOp *global, uint64_t size) {
  Lifter *l = c->l;
  OX_VEC(OxValue *) fields = {0};
  ox_builder_set_point(l->b, ox_block_create(ox_op_region(global, 0), NULL), NULL);
  for (size_t i = 0, at = 0; i <= c->references.count; i++) {
    const Reference *r = i < c->references.count ? &c->references.items[i] : NULL;
    size_t end = r ? r->position : c->bytes.count;
    if (end > at)
      OX_PUSH(l->scratch, fields,
              ox_make_leaf(l->b, "llvm.mlir.constant",
                           ox_bytes_attr(l->ctx, c->bytes.items + at, end - at),
                           bytes_type(l, end - at)));
    if (r)
      OX_PUSH(l->scratch, fields, make_reference(l, r));
    at = end + POINTER_BYTES;
  }
  if (size > c->bytes.count)
    OX_PUSH(l->scratch, fields, ox_make_zero(l->b, bytes_type(l, size - c->bytes.count)));
  OxValue *whole = pack(l, fields.items, fields.count);
  ox_make1(l->b, "llvm.return", whole, NULL);
  return ox_value_type(whole);
}

static void initialise(Lifter *l, const OxPtxVariable *v, OxOp *global) {
  enum { FEW_ZEROS = 4096 };
  Contents c = {l, v, scalar_of(l, v), ox_ptx_type_bytes(v->type)};
  OxSpan text = v->initializer;
  read_list(&c, ox_ptx_item(&text), 0);
  uint64_t size = v->count ? ox_ptx_variable_bytes(v) : c.bytes.count;
  if (c.pending)
    ox_lift_refuse(l, v->name, "a part of an address in an initialiser");
  if (c.bytes.count > size)
    ox_lift_fail(l, v->name, "%s has too many initial values", ox_lift_quote(l, v->name));
  bool is_plain = !c.references.count && size - c.bytes.count <= FEW_ZEROS;
  while (is_plain && c.bytes.count < size)
    OX_PUSH(l->scratch, c.bytes, 0);
  OxBlock *block = ox_builder_block(l->b);
  OxType *type = is_plain ? bytes_type(l, size) : build_contents(&c, global, size);
  ox_builder_set_point(l->b, block, NULL);
  ox_op_set_attr(global, "global_type", ox_type_attr(type));
  if (size)
    ox_op_set_attr(global, "value", is_plain ? ox_bytes_attr(l->ctx, c.bytes.items, size) : NULL);
}

// ---- Globals ----

// The host may read and write any variable by its name, so none can be folded away.
static void declare_global(Lifter *l, const OxPtxStatement *s, const OxPtxVariable *v) {
  int index = ox_word_index(".global .shared .const", v->space);
  unsigned space = (unsigned[]){OX_GLOBAL, OX_SHARED, OX_CONSTANT_SPACE}[index];
  bool defines = !ox_span_is(s->prefix, ".extern"), is_shared = space == OX_SHARED;
  if (v->registers || (v->initializer.data && (is_shared || !defines)))
    ox_lift_fail(l, v->name, "%s cannot be declared like this", ox_lift_quote(l, v->name));
  OxAttr *unit = ox_unit_attr(l->ctx);
  OxAttr *value = ox_attr_get(l->ctx, is_shared ? "llvm.undef" : "llvm.zero", NULL, 0);
  ox_begin(l->b, "llvm.mlir.global");
  ox_set(l->b, "sym_name", ox_lift_key(l, v->name));
  ox_set(l->b, "type", ox_type_attr(bytes_type(l, ox_ptx_variable_bytes(v))));
  ox_set(l->b, "linkage", ox_lift_linkage(l, s));
  ox_set(l->b, "addr_space", ox_i32_attr(l->ctx, (int32_t)space));
  ox_set(l->b, "alignment", ox_i64_attr(l->ctx, (int64_t)v->align));
  ox_set(l->b, "constant", space == OX_CONSTANT_SPACE ? unit : NULL);
  ox_set(l->b, "externally_initialized", defines && !is_shared ? unit : NULL);
  ox_set(l->b, "value", defines ? value : NULL);
  OxOp *global = ox_finish(l->b);
  ox_lift_symbol(l, v->name, global, defines);
  ox_lift_find(l, v->name, NULL)->element = ox_ptx_type_bytes(v->type) * v->lanes;
  if (l->function && v->initializer.data)
    initialise(l, v, global);
}

// The driver sets this memory aside for CUDA's libraries, and cooperative groups take 288 bytes of
// it for tiles of several warps. They write it before they read it, so a plain variable does as
// well.
OxValue *ox_lift_reserved_memory(Lifter *l) {
  OxAttr *name = ox_string_attr(l->ctx, "__ox_reserved_smem");
  if (!ox_symbol_lookup(l->symbols, name)) {
    ox_begin(l->b, "llvm.mlir.global");
    ox_set(l->b, "sym_name", name);
    ox_set(l->b, "type", ox_type_attr(bytes_type(l, 288)));
    ox_set(l->b, "linkage", ox_enum_attr(l->ctx, "llvm.linkage", OX_LLVM_WEAK));
    ox_set(l->b, "addr_space", ox_i32_attr(l->ctx, OX_SHARED));
    ox_set(l->b, "alignment", ox_i64_attr(l->ctx, 16));
    ox_set(l->b, "value", ox_attr_get(l->ctx, "llvm.undef", NULL, 0));
    OxOp *global = ox_finish(l->b);
    ox_op_move(global, ox_op_body(l->module), ox_block_first(ox_op_body(l->module)));
    ox_symbol_insert(l->symbols, global);
  }
  return ox_make_leaf(l->b, "llvm.mlir.addressof", ox_symbol_attr(l->ctx, name),
                      ox_ptr_in(l->b, OX_SHARED));
}

void ox_lift_variables(Lifter *l, const OxPtxStatement *s) {
  OxSpan list = s->rest;
  if (!list.size)
    ox_lift_fail(l, s->name, "this declaration lacks a name");
  for (OxPtxVariable v = {.space = s->name}; ox_lift_next_variable(l, &list, &v);)
    if (is_opaque(&v) && !l->defers)
      ox_lift_refuse(l, v.name, "a texture, a surface or a sampler");
    else if (is_opaque(&v))
      ox_lift_declare(l, v.name, (Name){UNSUPPORTED});
    else if (ox_word_index(".global .shared .const", v.space) >= 0)
      declare_global(l, s, &v);
    else if (l->function)
      ox_lift_local(l, &v, NULL);
    else
      ox_lift_fail(l, s->name, "%s can stand only in a function", ox_lift_quote(l, s->name));
}

void ox_lift_initialisers(Lifter *l, const OxPtxStatement *s) {
  OxSpan list = s->rest;
  for (OxPtxVariable v = {.space = s->name}; ox_lift_next_variable(l, &list, &v);)
    if (v.initializer.data && !is_opaque(&v))
      initialise(l, &v, ox_lift_find(l, v.name, NULL)->op);
}
