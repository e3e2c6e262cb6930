// Sizes and offsets. A module may state a data layout of its own, and the target's is fixed, so
// whatever would lie elsewhere in the target's is spelt out in bytes. Padding gets the same care.
#include "backends/legalise/rules.h"

const char *ox_target_layout(unsigned reader) {
#define NVVM                                                                                       \
  "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:"        \
  "64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
  if (reader & OX_FOR_NVVM)
    return reader == OX_FOR_NVVM7 ? NVVM : NVVM "-p6:32:32";
  if (reader & (OX_FOR_CPU | OX_FOR_JIT | OX_FOR_HOST))
    return "e-i64:64-i128:128-f80:128";
  return reader == OX_FOR_LLVM21 ? "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
                                 : "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
}

static bool is_aggregate(const OxType *type) {
  OxLlvmTypeKind kind = ox_llvm_type_kind(type);
  return kind == OX_LLVM_STRUCT_TYPE || kind == OX_LLVM_ARRAY_TYPE;
}

// The members whose types need a look: one stands for all of an array's.
static size_t distinct_members(const OxType *type) {
  return ox_llvm_type_kind(type) == OX_LLVM_ARRAY_TYPE ? 1 : ox_llvm_member_count(type);
}

static OxType *bytes_type(OxLegaliser *l, uint64_t size) {
  return ox_llvm_array_type(l->ctx, ox_iN(l->b, 8), size);
}

void ox_retype_by_value(OxOp *op, size_t index, OxType *type, uint64_t alignment) {
  OxContext *ctx = ox_op_context(op);
  OxAttr *list = ox_op_attr(op, "arg_attrs");
  OxAttr **dicts = ox_alloc(ctx, ox_attr_count(list) * sizeof *dicts);
  for (size_t i = 0; i < ox_attr_count(list); i++)
    dicts[i] = ox_attr_at(list, i);
  dicts[index] = ox_dict_with(ctx, dicts[index], "llvm.byval", ox_type_attr(type));
  // A parameter in PTX has at least its type's alignment, whatever the attribute says.
  alignment = OX_MAX(alignment, (uint64_t)ox_attr_int(ox_attr_find(dicts[index], "llvm.align")));
  dicts[index] =
      ox_dict_with(ctx, dicts[index], "llvm.align", ox_i64_attr(ctx, (int64_t)alignment));
  ox_op_set_attr(op, "arg_attrs", ox_array_attr(ctx, dicts, ox_attr_count(list)));
  ox_free(ctx, (void *)dicts);
}

// ---- Padding ----

// The type with each of its gaps as a field of bytes; itself if it has none. The recursion here and
// below is bounded by OX_MAX_ATTR_DEPTH.
static OxType *without_gaps(OxLegaliser *l, OxType *type) {
  uint64_t size = ox_llvm_size(l->layout, type), at = 0;
  if (!is_aggregate(type)) {
    uint64_t lane = ox_llvm_bits(l->layout, ox_type_scalar(type));
    bool whole = ox_llvm_bits(l->layout, type) == 8 * size && lane >= 8 && lane <= 128;
    return whole ? type : bytes_type(l, size);
  }
  OxType *known = ox_map_get(l->memo, type);
  if (known)
    return known;
  OX_VEC(OxType *) fields = {0};
  bool same = true;
  for (size_t i = 0, count = distinct_members(type); i <= count; i++) {
    OxType *member = i < count ? ox_llvm_member(type, i) : NULL;
    uint64_t offset = member ? ox_llvm_offset(l->layout, type, i) : size;
    if (offset > at && ox_llvm_type_kind(type) == OX_LLVM_STRUCT_TYPE)
      OX_PUSH(l->arena, fields, bytes_type(l, offset - at)), same = false;
    if (!member)
      break;
    OxType *filled = without_gaps(l, member);
    OX_PUSH(l->arena, fields, filled);
    same &= filled == member;
    at = offset + ox_llvm_size(l->layout, member);
  }
  known = same ? type
          : ox_llvm_type_kind(type) == OX_LLVM_ARRAY_TYPE
              ? ox_llvm_array_type(l->ctx, fields.items[0], ox_llvm_member_count(type))
              : ox_llvm_struct_type(l->ctx, NULL, fields.items, fields.count, true);
  ox_map_set(l->memo, type, known);
  return known;
}

bool ox_is_dense(OxLegaliser *l, OxType *type) { return without_gaps(l, type) == type; }

static void fill_gaps(OxLegaliser *l, OxOp *op) {
  for (size_t i = 0; i < ox_attr_count(ox_op_attr(op, "arg_attrs")); i++) {
    OxType *type = ox_attr_as_type(ox_arg_attr(op, i, "llvm.byval"));
    if (type && !ox_is_dense(l, type))
      ox_retype_by_value(op, i, without_gaps(l, type), ox_llvm_alignment(l->layout, type));
  }
}

static void fill_gaps_of_functions(OxLegaliser *l) {
  OX_EACH_OP(op, ox_op_body(l->module))
    fill_gaps(l, op);
}

static bool fill_gaps_of_call(OxLegaliser *l, const OxOperation *o) {
  fill_gaps(l, o->op);
  return false;
}

// Back ends pass a by-value parameter field by field. A union has the type of one of its members,
// and what is padding there may be data in another.
const OxFault ox_fault_padding = {"padding", OX_FOR_GPU,
                                  RULES({"call", .rewrite = fill_gaps_of_call}),
                                  .first = fill_gaps_of_functions};

// ---- The module's own layout ----

typedef struct Relayout {
  OxLegaliser *l;
  OxLlvmLayout *own;
  OxMap *differs; // from a type to itself if it does, and to the map if it does not
  bool odd_lanes; // the layouts are the same, but vectors of odd integers count as differing
} Relayout;

static bool differs(Relayout *r, OxType *type) {
  const void *known = type ? ox_map_get(r->differs, type) : r->differs;
  if (known)
    return known == type;
  OxLlvmLayout *target = r->l->layout;
  bool found = r->odd_lanes
                   ? ox_has_odd_lanes(type)
                   : ox_llvm_is_sized(type) &&
                         (ox_llvm_size(r->own, type) != ox_llvm_size(target, type) ||
                          ox_llvm_alignment(r->own, type) != ox_llvm_alignment(target, type));
  for (size_t i = 0; is_aggregate(type) && !found && i < distinct_members(type); i++)
    found = differs(r, ox_llvm_member(type, i));
  ox_map_set(r->differs, type, found ? (void *)type : r->differs);
  return found;
}

// The integer that holds a pointer in the module's layout, if the target's pointers have another
// size; else NULL.
static OxType *short_form(const Relayout *r, const OxType *type) {
  uint64_t bits = ox_llvm_bits(r->own, ox_type_scalar(type));
  return bits != ox_llvm_bits(r->l->layout, ox_type_scalar(type))
             ? ox_shaped_like(ox_iN(r->l->b, (unsigned)bits), type)
             : NULL;
}

static OxValue *address_in_bytes(Relayout *r, OxOp *op) {
  OxBuilder *b = r->l->b;
  const OxAttr *indices = ox_get(op, "rawConstantIndices");
  OxType *type = ox_get_type(op, "elem_type");
  OxValue *address = ox_op_operand(op, 0);
  OxType *narrow = ox_type_scalar(short_form(r, ox_value_type(address)));
  for (size_t i = 0, operand = 1; i < ox_attr_count(indices); i++) {
    int64_t index = ox_attr_int_at(indices, i);
    OxType *whole = type;
    type = i ? ox_llvm_member(whole, (uint64_t)OX_MAX(index, 0)) : whole;
    if (i && ox_llvm_type_kind(whole) == OX_LLVM_STRUCT_TYPE) {
      address = ox_make_offset(b, address, (int64_t)ox_llvm_offset(r->own, whole, (uint64_t)index),
                               false);
    } else if (index != OX_LLVM_DYNAMIC_INDEX) {
      address = ox_make_offset(b, address, (int64_t)((uint64_t)index * ox_llvm_size(r->own, type)),
                               false);
    } else {
      OxValue *count = ox_op_operand(op, operand++);
      if (narrow)
        count = ox_make_resize(b, count, ox_shaped_like(narrow, ox_value_type(count)), true);
      address =
          ox_make_index(b, address, bytes_type(r->l, ox_llvm_size(r->own, type)), count, false);
    }
  }
  return address;
}

// Loads a value of `type` from `place`, or with `value` stores that. Only `op` knows the ordering.
static OxValue *access_parts(Relayout *r, OxOp *op, OxType *type, OxPlace place, OxValue *value) {
  OxBuilder *b = r->l->b;
  if (is_aggregate(type) && differs(r, type)) {
    OxValue *whole = value ? value : ox_make_undef(b, type);
    for (size_t i = 0; i < ox_llvm_member_count(type); i++) {
      OxPlace part = ox_make_place_at(b, place, ox_llvm_offset(r->own, type, i));
      OxValue *member = value ? ox_make_extract(b, value, i) : NULL;
      whole =
          ox_make_insert(b, whole, i, access_parts(r, op, ox_llvm_member(type, i), part, member));
    }
    return value ? NULL : whole;
  }
  OxType *held = short_form(r, type) ? short_form(r, type) : type;
  OxOp *made = value ? ox_make_store(b, ox_make_as(b, value, held), place)
                     : ox_value_op(ox_make_load(b, held, place));
  ox_op_set_attr(made, "ordering", ox_get(op, "ordering"));
  ox_op_set_attr(made, "syncscope", ox_get(op, "syncscope"));
  return value ? NULL : ox_make_as(b, ox_op_result(made, 0), type);
}

static void respell_parameters(Relayout *r, OxOp *op) {
  for (size_t i = 0; i < ox_attr_count(ox_op_attr(op, "arg_attrs")); i++) {
    OxType *type = ox_attr_as_type(ox_arg_attr(op, i, "llvm.byval"));
    if (differs(r, type))
      ox_retype_by_value(op, i, bytes_type(r->l, ox_llvm_size(r->own, type)),
                         ox_llvm_alignment(r->own, type));
  }
  const OxType *signature =
      ox_is_kernel(op) && !r->odd_lanes ? ox_attr_as_type(ox_op_attr(op, "function_type")) : NULL;
  for (size_t i = 0; i < ox_llvm_member_count(signature); i++)
    if (differs(r, ox_llvm_member(signature, i)))
      ox_give_up(r->l, op,
                 "takes %s, which the module's data layout and the target's lay out differently; "
                 "pass it with 'llvm.byval'",
                 ox_type_str(ox_llvm_member(signature, i)));
}

static void respell(Relayout *r, OxOp *op) {
  OxBuilder *b = r->l->b;
  OxLlvmOp code = ox_llvm_op(op);
  OxValue *first = ox_op_operand(op, 0);
  OxType *result = ox_op_result_type(op, 0);
  OxType *type = code == OX_LLVM_STORE ? ox_value_type(first) : result;
  ox_builder_before(b, op);
  if (code == OX_LLVM_FUNC || code == OX_LLVM_CALL) {
    respell_parameters(r, op);
  } else if (code == OX_LLVM_GEP) {
    if (differs(r, ox_get_type(op, "elem_type")) ||
        (short_form(r, result) && ox_type_width(ox_op_operand_type(op, 1)) > 32))
      ox_replace(b, op, address_in_bytes(r, op));
  } else if (code == OX_LLVM_ALLOCA &&
             differs(r, type = ox_attr_as_type(ox_op_attr(op, "elem_type")))) {
    ox_op_set_attr(op, "elem_type", ox_type_attr(bytes_type(r->l, ox_llvm_size(r->own, type))));
    if (!ox_op_attr(op, "alignment"))
      ox_op_set_attr(op, "alignment",
                     ox_i64_attr(r->l->ctx, (int64_t)ox_llvm_alignment(r->own, type)));
  } else if ((code == OX_LLVM_LOAD || code == OX_LLVM_STORE) && differs(r, type)) {
    ox_replace(b, op,
               access_parts(r, op, type, ox_place_of_access(r->own, op),
                            code == OX_LLVM_STORE ? first : NULL));
  } else if (code == OX_LLVM_PTRTOINT || code == OX_LLVM_INTTOPTR) {
    OxType *narrow = short_form(r, code == OX_LLVM_PTRTOINT ? ox_value_type(first) : result);
    if (narrow && ox_lane_width(code == OX_LLVM_PTRTOINT ? result : ox_value_type(first)) > 32)
      ox_replace(b, op, ox_make_as(b, ox_make_as(b, first, narrow), result));
  } else if ((code == OX_LLVM_ATOMICRMW || code == OX_LLVM_CMPXCHG) &&
             short_form(r, ox_op_operand_type(op, 1))) {
    ox_give_up(r->l, op, "is atomic on a pointer that the target stores in another size");
  }
}

static void respell_all(Relayout *r) {
  OxOp *module = r->l->module;
  for (OxOp *op = module, *next; op; op = next) {
    next = ox_walk_next(module, op);
    respell(r, op);
  }
  OX_EACH_OP(op, ox_op_body(module))
    if (ox_llvm_op(op) == OX_LLVM_GLOBAL && differs(r, ox_get_type(op, "type")))
      ox_flatten_global(r->l, op, r->own);
}

void ox_spell_out_odd_lanes(OxLegaliser *l) {
  respell_all(&(Relayout){l, l->layout, ox_map_create(l->arena), .odd_lanes = true});
}

static void honour_layout(OxLegaliser *l) {
  const char *wanted = ox_target_layout(l->target.reader);
  Relayout r = {l, ox_llvm_layout_create(l->arena, l->module), ox_map_create(l->arena)};
  const char *stated = r.own ? ox_llvm_layout_string(r.own) : NULL;
  l->failed = !r.own;
  if (l->failed || strcmp(stated ? stated : ox_target_layout(OX_FOR_LLVM22), wanted) == 0)
    return;
  if (ox_llvm_is_big_endian(r.own) || short_form(&r, ox_ptr_in(l->b, OX_GENERIC))) {
    ox_give_up(l, l->module,
               "has a data layout that is big-endian, or whose pointers are not 64 "
               "bits wide; the GPU's is neither");
    return;
  }
  respell_all(&r);
  ox_op_set_attr(l->module, "dlti.dl_spec", NULL);
  ox_op_set_attr(l->module, "llvm.data_layout", ox_string_attr(l->ctx, wanted));
}

// Every back end replaces the module's layout by its own.
const OxFault ox_fault_data_layout = {"data-layout", OX_FOR_ALL, .first = honour_layout};
