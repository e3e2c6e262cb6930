// LLVM's instructions, other than calls and phis, and its constant expressions. The regular ones
// are read by the `form` in their row of the dialect.
#include "translate/import_llvm/importer.h"

// Each reader begins after the opcode, with the op begun in `im->b`.
typedef void Reader(Importer *im, const OxOpKind *kind);

static OxValue *add_typed(Importer *im) {
  OxValue *value = typed_value(im);
  ox_add_operand(im->b, value);
  return value;
}

// Reads a comma unless metadata, an alignment or an address space follows it.
static bool another(Importer *im) {
  return im->at[0] == ',' && im->at[2] != '!' && strncmp(im->at, ", a", 3) != 0 && take(im, ",");
}

static void set_flag(Importer *im, const char *keyword, const char *name) {
  if (take(im, keyword))
    ox_set(im->b, name, ox_unit_attr(im->ctx));
}

static void set_listed(Importer *im, const char *name, const char *keywords) {
  int value = ox_im_take_listed(im, keywords);
  if (value < 0)
    ox_im_refuse(im, NULL);
  ox_set(im->b, name, ox_i64_attr(im->ctx, value));
}

static void read_alignment(Importer *im, const char *name) {
  if (take(im, ", align"))
    ox_set(im->b, name, ox_i64_attr(im->ctx, ox_im_int(im)));
}

// ---- Arithmetic ----

static void read_pair(Importer *im) {
  OxType *type = ox_value_type(add_typed(im));
  want(im, ",");
  ox_add_operand(im->b, ox_im_value(im, type));
}

static void read_binary(Importer *im, const OxOpKind *kind) {
  ox_im_flags(im, im->b, kind);
  read_pair(im);
}

static void read_cast(Importer *im, const OxOpKind *kind) {
  ox_im_flags(im, im->b, kind);
  add_typed(im);
  want(im, "to");
  ox_add_result(im->b, ox_im_type(im));
}

static void read_plain(Importer *im, const OxOpKind *kind) {
  ox_im_flags(im, im->b, kind);
  for (bool more = ox_kind_def(kind)->operands != NULL; more; more = another(im))
    add_typed(im);
}

static void read_icmp(Importer *im, const OxOpKind *kind) {
  ox_im_flags(im, im->b, kind);
  set_listed(im, "predicate", "eq ne slt sle sgt sge ult ule ugt uge");
  read_pair(im);
}

static void read_fcmp(Importer *im, const OxOpKind *kind) {
  ox_im_flags(im, im->b, kind);
  set_listed(im, "predicate", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true");
  read_pair(im);
}

// ---- Aggregates ----

// Reads the indices, and returns the type that they lead to.
static OxType *read_position(Importer *im, OxType *type) {
  OX_VEC(int64_t) position = {0};
  while (another(im)) {
    int64_t index = ox_im_int(im);
    OX_PUSH(im->arena, position, index);
    type = ox_llvm_member(type, (uint64_t)index);
  }
  ox_set(im->b, "position",
         ox_dense_array_attr(im->ctx, int_type(im, 64), position.items, position.count));
  return type;
}

static void read_extractvalue(Importer *im, const OxOpKind *kind) {
  ox_add_result(im->b, read_position(im, ox_value_type(add_typed(im))));
}

static void read_insertvalue(Importer *im, const OxOpKind *kind) {
  OxType *type = ox_value_type(add_typed(im));
  want(im, ",");
  add_typed(im);
  read_position(im, type);
}

static int32_t mask_index(Importer *im) {
  ox_im_type(im);
  return take(im, "poison") || take(im, "undef") ? -1 : (int32_t)ox_im_int(im);
}

static void read_shuffle(Importer *im, const OxOpKind *kind) {
  OxType *element = ox_type_element(ox_value_type(add_typed(im)));
  want(im, ",");
  add_typed(im);
  want(im, ",");
  size_t count = (size_t)ox_type_length(ox_im_type(im));
  int32_t *mask = OX_NEW(im->arena, int32_t, count);
  int whole = ox_im_take_listed(im, "zeroinitializer poison undef");
  for (size_t i = 0; whole && i < count; i++) {
    if (whole < 0)
      want(im, i ? "," : "<");
    mask[i] = whole < 0 ? mask_index(im) : -1;
  }
  if (whole < 0)
    want(im, ">");
  ox_set(im->b, "mask", ox_dense_array_attr(im->ctx, int_type(im, 32), mask, count));
  ox_add_result(im->b, ox_vector_type(im->ctx, element, (int64_t)count));
}

// ---- Memory ----

static void read_alloca(Importer *im, const OxOpKind *kind) {
  set_flag(im, "inalloca", "inalloca");
  ox_set(im->b, "elem_type", ox_type_attr(ox_im_type(im)));
  if (another(im))
    add_typed(im);
  else
    ox_add_operand(im->b, ox_im_build_data(im, ox_i32_attr(im->ctx, 1), int_type(im, 32)));
  read_alignment(im, "alignment");
  bool placed = strncmp(im->at, ", addrspace", 11) == 0 && take(im, ",");
  ox_add_result(im->b, ox_llvm_ptr_type(im->ctx, placed ? ox_im_address_space(im) : 0));
}

// A small constant becomes part of the op. So does a field's number that is spelt as a vector.
static int32_t read_index(Importer *im, OxType *type, bool names_field) {
  const char *start = im->at;
  if (names_field && take(im, "zeroinitializer"))
    return 0;
  const OxAttr *data = ox_im_data(im, type);
  int64_t index =
      ox_attr_class(data) == OX_ATTR_DENSE ? ox_attr_int_at(data, 0) : ox_attr_int(data);
  unsigned width = ox_type_class(type) == OX_TYPE_INTEGER ? ox_type_width(type) : 0;
  if (data && (names_field || (width > 1 && width <= 64)) && index > INT32_MIN &&
      index <= INT32_MAX)
    return (int32_t)index;
  im->at = start;
  ox_add_operand(im->b, ox_im_value(im, type));
  return OX_LLVM_DYNAMIC_INDEX;
}

static void read_gep(Importer *im, const OxOpKind *kind) {
  static const int32_t bits[] = {OX_LLVM_GEP_INBOUNDS, OX_LLVM_GEP_NUSW, OX_LLVM_GEP_NUW};
  int32_t flags = 0, few[16];
  for (int i; (i = ox_im_take_listed(im, "inbounds nusw nuw")) >= 0;)
    flags |= bits[i];
  if (take(im, "inrange")) {
    ox_im_drop(im, "", span_of("inrange"));
    ox_im_skip_arguments(im);
  }
  take(im, "("); // in a constant expression
  OxType *type = ox_im_type(im);
  ox_set(im->b, "noWrapFlags", ox_i32_attr(im->ctx, flags));
  ox_set(im->b, "elem_type", ox_type_attr(type));
  want(im, ",");
  OxType *result = ox_value_type(add_typed(im));
  OX_VEC(int32_t) indices = {few, 0, OX_COUNT(few)};
  while (another(im)) {
    OxType *index_type = ox_im_type(im);
    bool is_vector = ox_type_class(index_type) == OX_TYPE_VECTOR;
    int32_t index =
        read_index(im, index_type, indices.count && ox_llvm_type_kind(type) == OX_LLVM_STRUCT_TYPE);
    if (is_vector)
      result = ox_vector_type(im->ctx, ox_type_scalar(result), ox_type_length(index_type));
    if (indices.count)
      type = ox_llvm_member(type, (uint64_t)index);
    OX_PUSH(im->arena, indices, index);
  }
  ox_set(im->b, "rawConstantIndices",
         ox_dense_array_attr(im->ctx, int_type(im, 32), indices.items, indices.count));
  ox_add_result(im->b, result);
}

#define ORDERINGS "- unordered monotonic - acquire release acq_rel seq_cst"

static void read_ordering(Importer *im, const char *ordering, const char *scope) {
  if (take(im, "syncscope(")) {
    ox_set(im->b, scope, ox_im_string(im));
    want(im, ")");
  }
  set_listed(im, ordering, ORDERINGS);
}

static void read_access(Importer *im, const OxOpKind *kind) {
  bool atomic = take(im, "atomic");
  set_flag(im, "volatile", "volatile_");
  if (ox_kind_def(kind)->code == OX_LLVM_LOAD)
    ox_add_result(im->b, ox_im_type(im));
  else
    add_typed(im);
  want(im, ",");
  add_typed(im);
  if (atomic)
    read_ordering(im, "ordering", "syncscope");
  read_alignment(im, "alignment");
}

static void read_atomic(Importer *im, const OxOpKind *kind) {
  bool compares = ox_kind_def(kind)->code == OX_LLVM_CMPXCHG;
  set_flag(im, "weak", "weak");
  set_flag(im, "volatile", "volatile_");
  take(im, "elementwise"); // a GPU's atomics on vectors are never more than that
  if (!compares)
    set_listed(im, "bin_op",
               "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap "
               "udec_wrap usub_cond usub_sat fmaximum fminimum");
  do
    add_typed(im);
  while (another(im));
  if (im->flags & OX_IMPORT_RELAXED_ATOMICS && take(im, compares ? "seq_cst seq_cst" : "seq_cst")) {
    ox_set(im->b, "syncscope", ox_string_attr(im->ctx, "device"));
    ox_set(im->b, "ordering", ox_i64_attr(im->ctx, OX_LLVM_MONOTONIC));
    if (compares)
      ox_set(im->b, "failure_ordering", ox_i64_attr(im->ctx, OX_LLVM_MONOTONIC));
  } else {
    read_ordering(im, "ordering", "syncscope");
    if (compares)
      set_listed(im, "failure_ordering", ORDERINGS);
  }
  read_alignment(im, "alignment");
}

static void read_fence(Importer *im, const OxOpKind *kind) {
  read_ordering(im, "ordering", "syncscope");
}

static void read_va_arg(Importer *im, const OxOpKind *kind) {
  add_typed(im);
  want(im, ",");
  ox_add_result(im->b, ox_im_type(im));
}

// ---- Terminators. The arguments of their successors are added once the phis are known. ----

static void read_return(Importer *im, const OxOpKind *kind) {
  if (!take(im, "void"))
    add_typed(im);
}

static void read_branch(Importer *im, const OxOpKind *kind) {
  if (ox_kind_def(kind)->code == OX_LLVM_BR)
    ox_im_successor(im);
  else
    add_typed(im);
  while (another(im)) {
    take(im, "[");
    if (*im->at != ']')
      ox_im_successor(im);
    take(im, "]");
  }
}

static void read_switch(Importer *im, const OxOpKind *kind) {
  OxType *type = ox_value_type(add_typed(im));
  OX_VEC(char) bytes = {0};
  int64_t count = 0;
  want(im, ",");
  ox_im_successor(im);
  want(im, "[");
  for (move_to(im, next_line(im->at)); !take(im, "]"); move_to(im, next_line(im->at)), count++) {
    const OxAttr *value = ox_im_number(im, ox_im_type(im));
    for (unsigned bit = 0; bit < ox_type_width(type); bit += 8)
      OX_PUSH(im->arena, bytes, (char)(ox_attr_word(value, bit / 64) >> bit % 64));
    want(im, ",");
    ox_im_successor(im);
  }
  if (count)
    ox_set(im->b, "case_values",
           ox_dense_attr(im->ctx, ox_vector_type(im->ctx, type, count), bytes.items, bytes.count));
}

// ---- From an opcode to its reader ----

static Reader *reader_of(const OxOpKind *kind) {
  static Reader *const by_form[] = {[OX_LLVM_FORM_BINARY] = read_binary,
                                    [OX_LLVM_FORM_CAST] = read_cast,
                                    [OX_LLVM_FORM_PLAIN] = read_plain,
                                    [OX_LLVM_FORM_INTRINSIC] = NULL};
  static Reader *const by_code[OX_LLVM_INTRINSIC + 1] = {[OX_LLVM_ICMP] = read_icmp,
                                                         [OX_LLVM_FCMP] = read_fcmp,
                                                         [OX_LLVM_EXTRACTVALUE] = read_extractvalue,
                                                         [OX_LLVM_INSERTVALUE] = read_insertvalue,
                                                         [OX_LLVM_SHUFFLEVECTOR] = read_shuffle,
                                                         [OX_LLVM_ALLOCA] = read_alloca,
                                                         [OX_LLVM_GEP] = read_gep,
                                                         [OX_LLVM_LOAD] = read_access,
                                                         [OX_LLVM_STORE] = read_access,
                                                         [OX_LLVM_ATOMICRMW] = read_atomic,
                                                         [OX_LLVM_CMPXCHG] = read_atomic,
                                                         [OX_LLVM_FENCE] = read_fence,
                                                         [OX_LLVM_VA_ARG] = read_va_arg,
                                                         [OX_LLVM_RETURN] = read_return,
                                                         [OX_LLVM_BR] = read_branch,
                                                         [OX_LLVM_COND_BR] = read_branch,
                                                         [OX_LLVM_INDIRECTBR] = read_branch,
                                                         [OX_LLVM_SWITCH] = read_switch};
  const OxOpDef *def = ox_kind_def(kind);
  OxLlvmForm form = ((const OxLlvmOpInfo *)def->data)->form;
  return form ? by_form[form] : by_code[def->code];
}

// Bytes are imported as integers, which no `bitcast` turns into pointers or back.
static Span name_of_bitcast(const char *line) {
  size_t size = strcspn(line, "\n");
  const char *to = memmem(line, size, " to ", 4);
  bool from_pointer = to && memmem(line, (size_t)(to - line), " ptr", 4);
  bool to_pointer = to && memmem(to, size - (size_t)(to - line), " ptr", 4);
  bool has_bytes = ox_starts_with(line, "bitcast b") || (to && ox_starts_with(to, " to b"));
  return span_of(!has_bytes || from_pointer == to_pointer ? "bitcast"
                 : to_pointer                             ? "inttoptr"
                                                          : "ptrtoint");
}

// Reads an opcode. Most are the names of their ops.
static const OxOpKind *read_opcode(Importer *im) {
  char name[32] = "llvm.";
  Span word = peek_word(im);
  Span ours = span_is(word, "ret")                 ? span_of("return")
              : strncmp(word.at, "br i1 ", 6) == 0 ? span_of("cond_br")
              : span_is(word, "bitcast")           ? name_of_bitcast(word.at)
              : span_is(word, "ptrtoaddr")         ? span_of("ptrtoint")
                                                   : word;
  memcpy(name + 5, ours.at, OX_MIN(ours.size, sizeof name - 6));
  const OxOpKind *kind = ox_find_op(im->ctx, name);
  if (!kind || !reader_of(kind))
    ox_im_refuse(im, NULL);
  take_word(im);
  return kind;
}

OxOp *ox_im_instruction(Importer *im) {
  const OxOpKind *kind = read_opcode(im);
  ox_begin_kind(im->b, kind);
  reader_of(kind)(im, kind);
  return ox_im_need(im, ox_finish(im->b));
}

OxValue *ox_im_expression(Importer *im) {
  OxBuilder *outer = im->b;
  const OxOpKind *kind = read_opcode(im);
  const OxOpDef *def = ox_kind_def(kind);
  im->b = im->constants;
  ox_begin_kind(im->b, kind);
  if (def->code == OX_LLVM_GEP) {
    read_gep(im, kind);
  } else {
    ox_im_flags(im, im->b, kind);
    want(im, "(");
    bool typed_operands = ((const OxLlvmOpInfo *)def->data)->form == OX_LLVM_FORM_BINARY;
    (typed_operands ? read_plain : reader_of(kind))(im, kind);
  }
  want(im, ")");
  OxValue *value = ox_im_need(im, ox_finish_value(im->b));
  im->b = outer;
  return value;
}
