// --free-locals: moves local variables into registers, whatever types they are reached as.
//
// A variable whose accesses all have constant offsets is cut wherever one of them starts or ends.
// Each piece becomes a variable of its own, for --mem2reg. If an array is left, the loops that
// index it are unrolled, and the pass tries again.
#include "dialects/llvm/optimise/passes.h"
#include "passes/generic.h"

enum { LARGEST = 4096, MOST_DEPTH = 32, MOST_ROUNDS = 8 };

typedef struct Use {
  OxOp *op;
  uint64_t offset, size;
  size_t operand;
} Use;

// What is known of the place between two bytes.
typedef struct Cut {
  bool is_cut, is_inside; // a scalar access spans it
  OxType *type;           // of a scalar access that starts here
  OxValue *slot;          // the piece that starts here
  uint64_t size;
} Cut;

typedef struct Splitter {
  OxArena *arena;
  OxBuilder *b;
  OxLlvmLayout *layout;
  const OxSymbolTable *symbols; // made when first needed
  uint64_t size;
  Cut *cuts;
  OX_VEC(Use) uses;
  OX_VEC(OxOp *) others; // steps and markers, each after the op that gives its address
} Splitter;

static bool has_members(const Splitter *s, const OxType *type) {
  uint64_t lane = ox_llvm_bits(s->layout, ox_type_scalar(type));
  return !lane || (ox_type_class(type) == OX_TYPE_VECTOR && lane >= 32 && !(lane & (lane - 1)));
}

static uint64_t bytes_of(const Splitter *s, const OxType *type) {
  uint64_t bits = ox_llvm_bits(s->layout, type);
  return bits ? (bits + 7) / 8 : ox_llvm_size(s->layout, type);
}

static uint64_t offset_in(const Splitter *s, const OxType *type, size_t index) {
  return ox_type_class(type) == OX_TYPE_VECTOR ? index * bytes_of(s, ox_type_element(type))
                                               : ox_llvm_offset(s->layout, type, index);
}

static OxType *type_moved_by(const OxOp *op) {
  return ox_llvm_op(op) == OX_LLVM_STORE ? ox_op_operand_type(op, 0) : ox_op_result_type(op, 0);
}

// ---- Finding the pieces ----

static bool is_fixed_bulk(const OxOp *op, int64_t *size) {
  OxLlvmOp code = ox_llvm_op(op);
  return code >= OX_LLVM_MEMCPY && code <= OX_LLVM_MEMSET &&
         !ox_attr_int(ox_op_attr(op, "isVolatile")) &&
         ox_llvm_is_number(ox_op_operand(op, 2), size);
}

// False if the variable must stay in memory. The recursion is bounded by `depth`.
static bool find_uses(Splitter *s, const OxValue *variable, const OxValue *address, int64_t offset,
                      int depth) {
  for (const OxUse *use = ox_value_first_use(address); use; use = ox_use_next(use)) {
    OxOp *op = ox_use_op(use);
    OxLlvmOp code = ox_llvm_op(op);
    int64_t size, moved = offset;
    if (code == OX_LLVM_GEP || code == OX_LLVM_ADDRSPACECAST) {
      OX_PUSH(s->arena, s->others, op);
      if (!depth || (code == OX_LLVM_GEP && !ox_llvm_add_offset(s->layout, op, &moved)) ||
          !find_uses(s, variable, ox_op_result(op, 0), moved, depth - 1))
        return false;
      continue;
    }
    if (code == OX_LLVM_LIFETIME_START || code == OX_LLVM_LIFETIME_END ||
        ox_op_has_trait(op, OX_DEBUG_RECORD)) {
      OX_PUSH(s->arena, s->others, op);
      continue;
    }
    if (ox_is_plain_access(op) && ox_use_index(use) == (code == OX_LLVM_STORE))
      size = (int64_t)bytes_of(s, type_moved_by(op));
    else if (!is_fixed_bulk(op, &size) ||
             ox_origin_of(ox_op_operand(op, !ox_use_index(use))) == variable)
      return false;
    if ((uint64_t)offset > s->size || (uint64_t)size > s->size - (uint64_t)offset)
      return false;
    OX_PUSH(s->arena, s->uses, (Use){op, (uint64_t)offset, (uint64_t)size, ox_use_index(use)});
  }
  return true;
}

// The recursion here and below is bounded by OX_MAX_ATTR_DEPTH.
static void cut_for(Splitter *s, OxType *type, uint64_t offset) {
  uint64_t size = bytes_of(s, type);
  if (has_members(s, type)) {
    for (size_t i = 0; size && i < ox_llvm_member_count(type); i++)
      cut_for(s, ox_llvm_member(type, i), offset + offset_in(s, type, i));
    return;
  }
  s->cuts[offset].is_cut = s->cuts[offset + size].is_cut = true;
  if (!s->cuts[offset].type || ox_llvm_type_kind(type) == OX_LLVM_PTR_TYPE)
    s->cuts[offset].type = type;
  for (uint64_t at = offset + 1; at < offset + size; at++)
    s->cuts[at].is_inside = true;
}

// What only copies reach is cut into words. A piece has the type of an access that fills it.
static void make_pieces(Splitter *s, OxOp *variable) {
  ox_builder_before(s->b, variable);
  OxValue *one = ox_make_int(s->b, ox_iN(s->b, 32), 1);
  for (uint64_t at = 0, end; at < s->size; at = end) {
    for (end = at + 1;
         end < s->size && !s->cuts[end].is_cut && (s->cuts[end].is_inside || end % 8);)
      end++;
    Cut *cut = &s->cuts[at];
    cut->size = end - at;
    if (!cut->type || ox_llvm_bits(s->layout, cut->type) != 8 * cut->size)
      cut->type = ox_iN(s->b, 8 * (unsigned)cut->size);
    cut->slot = ox_make_alloca(s->b, cut->type, one, 0).address;
  }
}

// ---- Rewriting ----

// A piece that was never written must not spoil the others, so each is frozen.
static OxValue *read_pieces(Splitter *s, OxType *type, uint64_t offset) {
  uint64_t size = bytes_of(s, type);
  OxValue *whole = has_members(s, type) ? ox_make_undef(s->b, type) : NULL;
  if (whole) {
    for (size_t i = 0; size && i < ox_llvm_member_count(type); i++)
      whole = ox_make_insert(
          s->b, whole, i, read_pieces(s, ox_llvm_member(type, i), offset + offset_in(s, type, i)));
    return whole;
  }
  for (uint64_t at = 0; at < size; at += s->cuts[offset + at].size) {
    const Cut *cut = &s->cuts[offset + at];
    OxValue *piece = ox_make_load(s->b, cut->type, (OxPlace){cut->slot});
    if (cut->size < size) {
      OxType *number = ox_iN(s->b, 8 * (unsigned)size);
      piece = ox_formula(s->b, "shl(as:U(freeze(a)), b)", number,
                         OX_VALUES(piece, ox_make_bits(s->b, number, 8 * at)));
    }
    whole = whole ? ox_make2(s->b, "llvm.or", whole, piece) : piece;
  }
  return ox_make_as(s->b, whole, type);
}

static void write_pieces(Splitter *s, OxValue *value, uint64_t offset) {
  OxType *type = ox_value_type(value);
  uint64_t size = bytes_of(s, type);
  if (has_members(s, type)) {
    for (size_t i = 0; size && i < ox_llvm_member_count(type); i++)
      write_pieces(s, ox_make_extract(s->b, value, i), offset + offset_in(s, type, i));
    return;
  }
  if (s->cuts[offset].size < size)
    value = ox_make_as(s->b, value, ox_iN(s->b, 8 * (unsigned)size));
  for (uint64_t at = 0; at < size; at += s->cuts[offset + at].size) {
    OxValue *piece =
        at ? ox_make2(s->b, "llvm.lshr", value, ox_make_bits(s->b, ox_value_type(value), 8 * at))
           : value;
    ox_make_store(s->b, ox_make_as(s->b, piece, s->cuts[offset + at].type),
                  (OxPlace){s->cuts[offset + at].slot});
  }
}

static OxValue *repeat_byte(Splitter *s, OxValue *byte, const Cut *cut) {
  int64_t known;
  if (ox_llvm_is_number(byte, &known) && !known)
    return ox_make_zero(s->b, cut->type);
  OxType *bytes = ox_vector_type(ox_builder_context(s->b), ox_value_type(byte), (int64_t)cut->size);
  OxValue *whole = ox_make_undef(s->b, bytes);
  for (size_t i = 0; i < cut->size; i++)
    whole = ox_make_insert(s->b, whole, i, byte);
  return ox_make_as(s->b, whole, cut->type);
}

static void copy_pieces(Splitter *s, const Use *use) {
  OxPlace other = {
      ox_op_operand(use->op, !use->operand),
      (uint64_t)OX_MAX(ox_attr_int(ox_arg_attr(use->op, !use->operand, "llvm.align")), 1)};
  for (uint64_t at = 0; at < use->size; at += s->cuts[use->offset + at].size) {
    const Cut *cut = &s->cuts[use->offset + at];
    OxPlace own = {cut->slot};
    if (ox_llvm_op(use->op) == OX_LLVM_MEMSET)
      ox_make_store(s->b, repeat_byte(s, other.address, cut), own);
    else if (use->operand)
      ox_make_store(s->b, ox_make_load(s->b, cut->type, own), ox_make_place_at(s->b, other, at));
    else
      ox_make_store(s->b, ox_make_load(s->b, cut->type, ox_make_place_at(s->b, other, at)), own);
  }
}

static bool suits_mem2reg(const Splitter *s, OxType *type) {
  bool suits = true;
  for (const Use *use = s->uses.items; use < s->uses.items + s->uses.count; use++)
    suits &= ox_is_plain_access(use->op) && type_moved_by(use->op) == type;
  for (size_t i = 0; i < s->others.count; i++)
    suits &= !ox_op_result_count(s->others.items[i]);
  return suits;
}

static bool split(Splitter *s, OxOp *variable) {
  OxType *type = ox_get_type(variable, "elem_type");
  OxValue *address = ox_op_result(variable, 0);
  int64_t count;
  s->uses.count = s->others.count = 0;
  s->size = ox_llvm_size(s->layout, type);
  if (!ox_llvm_is_number(ox_op_operand(variable, 0), &count) || (uint64_t)count > LARGEST ||
      s->size > LARGEST || (s->size *= (uint64_t)count) > LARGEST ||
      !find_uses(s, address, address, 0, MOST_DEPTH) || (count == 1 && suits_mem2reg(s, type)))
    return false;
  memset(s->cuts, 0, (s->size + 1) * sizeof *s->cuts);
  for (const Use *use = s->uses.items; use < s->uses.items + s->uses.count; use++) {
    s->cuts[use->offset].is_cut = s->cuts[use->offset + use->size].is_cut = true;
    if (ox_is_plain_access(use->op))
      cut_for(s, type_moved_by(use->op), use->offset);
  }
  make_pieces(s, variable);
  for (const Use *use = s->uses.items; use < s->uses.items + s->uses.count; use++) {
    ox_builder_before(s->b, use->op);
    if (ox_llvm_op(use->op) == OX_LLVM_LOAD)
      ox_value_replace_uses(ox_op_result(use->op, 0),
                            read_pieces(s, type_moved_by(use->op), use->offset));
    else if (ox_llvm_op(use->op) == OX_LLVM_STORE)
      write_pieces(s, ox_op_operand(use->op, 0), use->offset);
    else
      copy_pieces(s, use);
    ox_op_erase(use->op);
  }
  while (s->others.count)
    ox_op_erase(s->others.items[--s->others.count]);
  ox_op_erase(variable);
  return true;
}

// ---- Copies of constants ----

// Says whether all uses read, but for one copy into the variable's start, which `*copy` gets.
static bool is_written_once(Splitter *s, const OxValue *address, OxOp **copy, int depth) {
  for (const OxUse *use = ox_value_first_use(address); use; use = ox_use_next(use)) {
    OxOp *op = ox_use_op(use);
    OxLlvmOp code = ox_llvm_op(op);
    if (code == OX_LLVM_LIFETIME_START || code == OX_LLVM_LIFETIME_END)
      OX_PUSH(s->arena, s->others, op);
    else if (code == OX_LLVM_MEMCPY && !ox_use_index(use) && !*copy &&
             ox_llvm_op(ox_value_op(address)) == OX_LLVM_ALLOCA)
      *copy = op;
    else if (code == OX_LLVM_GEP
                 ? !depth || !is_written_once(s, ox_op_result(op, 0), copy, depth - 1)
                 : !(code == OX_LLVM_LOAD && ox_is_plain_access(op)) &&
                       !(code == OX_LLVM_MEMCPY && ox_use_index(use)))
      return false;
  }
  return true;
}

// A table that each thread would copy from a constant global is read where it is.
static bool read_in_place(Splitter *s, OxOp *variable) {
  OxOp *copy = NULL;
  int64_t size, count;
  s->others.count = 0;
  if (!is_written_once(s, ox_op_result(variable, 0), &copy, MOST_DEPTH) || !copy ||
      !is_fixed_bulk(copy, &size) || !ox_llvm_is_number(ox_op_operand(variable, 0), &count) ||
      count != 1)
    return false;
  OxType *type = ox_get_type(variable, "elem_type");
  OxOp *source = ox_value_op(ox_op_operand(copy, 1));
  source =
      ox_llvm_op(source) == OX_LLVM_ADDRSPACECAST ? ox_value_op(ox_op_operand(source, 0)) : source;
  OxOp *module = ox_op_ancestor(variable, OX_SYMBOL_TABLE);
  if (ox_llvm_op(source) != OX_LLVM_ADDRESSOF || !module)
    return false;
  s->symbols = s->symbols ? s->symbols : ox_symbol_table_create(s->arena, module);
  const OxOp *global = ox_symbol_lookup(s->symbols, ox_get(source, "global_name"));
  if (ox_llvm_op(global) != OX_LLVM_GLOBAL || !ox_get(global, "constant") ||
      (uint64_t)size != ox_llvm_size(s->layout, type) ||
      OX_MAX(ox_get_uint(global, "alignment"), 1U) <
          OX_MAX(ox_get_uint(variable, "alignment"), ox_llvm_alignment(s->layout, type)))
    return false;
  ox_op_erase(copy);
  while (s->others.count)
    ox_op_erase(s->others.items[--s->others.count]);
  ox_builder_before(s->b, variable);
  OxValue *table = ox_op_result(ox_insert(s->b, ox_op_clone(source, NULL)), 0);
  return ox_replace(s->b, variable, ox_make_as(s->b, table, ox_op_result_type(variable, 0)));
}

// ---- The pass ----

static bool has_locals(const OxOp *function) {
  OX_EACH_OP(op, ox_op_body(function))
    if (ox_llvm_op(op) == OX_LLVM_ALLOCA)
      return true;
  return false;
}

static bool split_all(Splitter *s, OxOp *function) {
  OX_VEC(OxOp *) variables = {0};
  bool changed = false;
  OX_EACH_OP(op, ox_op_body(function))
    if (ox_llvm_op(op) == OX_LLVM_ALLOCA)
      OX_PUSH(s->arena, variables, op);
  for (size_t i = 0; i < variables.count; i++)
    changed |= read_in_place(s, variables.items[i]) || split(s, variables.items[i]);
  return changed;
}

// Freeing one variable can free another, whose address it held.
bool ox_free_locals(OxPass *pass, OxOp *function) {
  if (!ox_is_llvm_definition(function) || !has_locals(function))
    return ox_pass_end(pass, false);
  Splitter s = {ox_pass_arena(pass), ox_pass_builder(pass),
                ox_llvm_layout_create(ox_pass_arena(pass), function),
                .cuts = OX_NEW(ox_pass_arena(pass), Cut, LARGEST + 1)};
  bool ok = s.layout != NULL;
  for (int round = 0; ok && round < MOST_ROUNDS && has_locals(function); round++) {
    if (split_all(&s, function) || !round)
      ok = ox_run_unverified(function, "mem2reg") &&
           (!has_locals(function) || ox_run_unverified(function, "canonicalize"));
    else if (ox_unroll_for_locals(s.arena, s.b, function))
      ok = ox_run_unverified(function, "mem2reg,canonicalize");
    else
      break;
  }
  return ok;
}
