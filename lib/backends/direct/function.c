// One function: its blocks in an order that puts each definition before its uses, the copies that
// stand for block arguments, and the ops that only rearrange parts.
#include "backends/direct/direct.h"

// ---- Constants ----

typedef struct Filling {
  Emitter *e;
  Part *next;
  size_t element; // of dense data or a string
} Filling;

static uint64_t word_of(Filling *f, const OxAttr *value, Slot slot, size_t bytes) {
  OxClass cls = ox_attr_class(value);
  uint64_t word = 0;
  if (cls == OX_ATTR_INTEGER || cls == OX_ATTR_FLOAT)
    word = ox_attr_word(value, slot.start / 64);
  else if (value && !ox_llvm_attr(value)) // a splat holds one element, which repeats
    memcpy(&word, ox_attr_bytes(value) + f->element * bytes % ox_attr_size(value) + slot.start / 8,
           (slot.bits + 7U) / 8);
  return word & ox_low_bits(slot.bits);
}

// With no attribute the parts are zero. The recursion is bounded by OX_MAX_ATTR_DEPTH.
static void fill(Filling *f, OxType *type, const OxAttr *value) {
  Emitter *e = f->e;
  const Shape *shape = ox_shape_of(e, type);
  if (!ox_llvm_member_count(type)) {
    for (const Slot *slot = shape->held.at; slot < shape->held.at + shape->held.count; slot++)
      *f->next++ = ox_number(slot->cls, word_of(f, value, *slot, (ox_type_width(type) + 7) / 8));
    f->element++;
    return;
  }
  Part *result = f->next, *lanes = f->next = OX_NEW(e->scratch, Part, shape->lanes.count + 1);
  bool is_list = ox_attr_class(value) == OX_ATTR_ARRAY;
  for (size_t i = 0; shape->held.count && i < ox_llvm_member_count(type); i++) {
    f->element = is_list ? 0 : f->element;
    fill(f, ox_llvm_member(type, i), is_list ? ox_attr_at(value, i) : value);
  }
  ox_regroup(e, shape->lanes, lanes, shape->held, result);
  f->next = result + shape->held.count;
}

// ---- Members ----

// Where the member that an op inserts or extracts starts among the parts of operand 0.
static size_t position_of(Emitter *e) {
  const OxAttr *path = ox_get(e->op, "position");
  OxType *type = ox_op_operand_type(e->op, 0);
  size_t first = 0;
  for (size_t i = 0; i < ox_attr_count(path); i++) {
    size_t index = (size_t)ox_attr_int_at(path, i), *fields = ox_shape_of(e, type)->first;
    type = ox_llvm_member(type, index);
    first += fields ? fields[index] : index * ox_shape_of(e, type)->held.count;
  }
  return first;
}

static void copy_parts(Emitter *e, Part *to, const Part *from, const OxValue *like) {
  memcpy(to, from, ox_shape_of(e, ox_value_type(like))->held.count * sizeof *to);
}

// A chain of insertions, each the only use of the last, shares one list of parts.
static void insert_value(Emitter *e, const OxValue *result) {
  const OxValue *old = ox_op_operand(e->op, 0), *member = ox_op_operand(e->op, 1);
  Held *from = &e->values[ox_value_id(old)], *to = &e->values[ox_value_id(result)];
  if (ox_llvm_op(ox_value_op(old)) == OX_LLVM_INSERTVALUE && from->all != &from->one &&
      !ox_use_next(ox_value_first_use(old)))
    to->all = from->all;
  else
    copy_parts(e, ox_define(e, result), from->all, result);
  copy_parts(e, to->all + position_of(e), ox_parts_of(e, member), member);
}

// A lane of 16 bits shares a register with its neighbour, which `pair` then gets too.
static const Part *find_lane(Emitter *e, const OxValue *vector, size_t index, Part *pair) {
  const Shape *shape = ox_shape_of(e, ox_value_type(vector));
  size_t words = ox_shape_of(e, ox_type_element(ox_value_type(vector)))->held.count;
  if (shape->held.count == shape->lanes.count)
    return ox_parts_of(e, vector) + index * words;
  ox_regroup(e, (Slots){shape->held.at, 1}, ox_parts_of(e, vector) + index / 2,
             (Slots){shape->lanes.at, 2}, pair);
  return pair + index % 2;
}

// The legalise step has made the index of an insertion or an extraction constant.
static void move_lane(Emitter *e, OxLlvmOp code, const OxValue *result) {
  const OxValue *vector = ox_op_operand(e->op, 0), *lane = ox_op_operand(e->op, 1);
  const Shape *shape = ox_shape_of(e, ox_value_type(vector));
  size_t index = ox_parts_of(e, ox_op_operand(e->op, ox_op_operand_count(e->op) - 1))->bits %
                 ox_llvm_member_count(ox_value_type(vector));
  Part pair[2], *parts = ox_define(e, result);
  const Part *old = find_lane(e, vector, index, pair);
  copy_parts(e, parts, code == OX_LLVM_EXTRACTELEMENT ? old : ox_parts_of(e, vector), result);
  if (code == OX_LLVM_INSERTELEMENT && shape->held.count == shape->lanes.count) {
    copy_parts(e, parts + (old - ox_parts_of(e, vector)), ox_parts_of(e, lane), lane);
  } else if (code == OX_LLVM_INSERTELEMENT) {
    pair[index % 2] = *ox_parts_of(e, lane);
    ox_regroup(e, (Slots){shape->lanes.at, 2}, pair, (Slots){shape->held.at, 1}, parts + index / 2);
  }
}

static void shuffle(Emitter *e, const OxValue *result) {
  const OxAttr *mask = ox_get(e->op, "mask");
  Slots slots = ox_shape_of(e, ox_value_type(result))->lanes;
  size_t length = ox_llvm_member_count(ox_op_operand_type(e->op, 0)),
         words = slots.count / ox_attr_count(mask);
  const Part *sources[] = {ox_lanes_of(e, ox_op_operand(e->op, 0)),
                           ox_lanes_of(e, ox_op_operand(e->op, 1))};
  Part *lanes = OX_NEW(e->scratch, Part, slots.count);
  for (size_t i = 0; i < ox_attr_count(mask); i++) {
    size_t from = (size_t)OX_MAX(ox_attr_int_at(mask, i), 0);
    memcpy(lanes + i * words, sources[from >= length] + from % length * words,
           words * sizeof *lanes);
  }
  ox_define_from(e, result, slots, lanes);
}

static void choose(Emitter *e, const OxValue *result) {
  const Shape *shape = ox_shape_of(e, ox_value_type(result));
  size_t conditions = OX_MAX(ox_llvm_member_count(ox_op_operand_type(e->op, 0)), 1U);
  const Part *(*get)(Emitter *, const OxValue *) = conditions > 1 ? ox_lanes_of : ox_parts_of;
  Slots slots = conditions > 1 ? shape->lanes : shape->held;
  const Part *condition = get(e, ox_op_operand(e->op, 0)), *yes = get(e, ox_op_operand(e->op, 1));
  const Part *no = get(e, ox_op_operand(e->op, 2));
  Part *chosen = OX_NEW(e->scratch, Part, slots.count + 1);
  for (size_t i = 0; i < slots.count; i++)
    chosen[i] = ox_choose(e, condition[i / (slots.count / conditions)], yes[i], no[i]);
  ox_define_from(e, result, slots, chosen);
}

// ---- Ops that work on each lane ----

static void each_lane(Emitter *e, OxLlvmOp code, const char *opcode, size_t count) {
  const OxValue *result = ox_op_result(e->op, 0);
  OxType *type = ox_value_type(result);
  Lane lane = {code, opcode,
               code == OX_LLVM_ICMP || code == OX_LLVM_FCMP ? ox_get_int(e->op, "predicate") : 0,
               ox_type_scalar(ox_op_operand_type(e->op, 0)), ox_type_scalar(type)};
  if (lane.to != type && ox_emit_packed(e, opcode))
    return;
  void (*emit)(Emitter *, const Lane *) =
      ox_is_floats(lane.from) || ox_is_floats(lane.to) ? ox_emit_float : ox_emit_integer;
  for (size_t k = 0; k < count; k++)
    lane.x[k] = ox_lanes_of(e, ox_op_operand(e->op, k));
  if (lane.to == type) {
    lane.result = ox_define(e, result);
    emit(e, &lane);
    return;
  }
  Slots slots = ox_shape_of(e, type)->lanes;
  Part *lanes = lane.result = OX_NEW(e->scratch, Part, slots.count);
  for (size_t i = 0; i < ox_llvm_member_count(type) && !e->failed; i++) {
    emit(e, &lane);
    lane.result += ox_shape_of(e, lane.to)->held.count;
    for (size_t k = 0; k < count; k++)
      lane.x[k] += ox_shape_of(e, lane.from)->held.count;
  }
  if (!e->failed)
    ox_define_from(e, result, slots, lanes);
}

// ---- Intrinsics. Those that legalise/direct.c keeps are here. ----

static const struct {
  const char *names, *opcode; // see floats.c for the signs in an opcode
  size_t operands;
} instructions[] = {
    {"fma fmuladd", "fma.rn~.*", 3},
    {"minnum minimumnum", "min~.*", 2},
    {"maxnum maximumnum", "max~.*", 2},
    {"fabs", "abs~.*", 1},
    {"sqrt", "sqrt.rn~.*", 1},
    {"floor", "cvt.rmi~.*.*", 1},
    {"ceil", "cvt.rpi~.*.*", 1},
    {"trunc", "cvt.rzi~.*.*", 1},
    {"rint nearbyint roundeven", "cvt.rni~.*.*", 1},
    {"smin", "min.s#", 2},
    {"smax", "max.s#", 2},
    {"umin", "min.u#", 2},
    {"umax", "max.u#", 2},
    {"abs", "abs.s#", 1},
    {"bitreverse", "brev.b#", 1},
};

static void call_intrinsic(Emitter *e) {
  const char *called = ox_called_name(e->op), *name = ox_after(ox_op_name(e->op), "llvm.intr.");
  name = name ? name : called + strlen("llvm.");
  OxSpan stem = {name, strcspn(name, ".")};
  for (size_t i = 0; i < OX_COUNT(instructions); i++)
    if (ox_word_index(instructions[i].names, stem) >= 0) {
      each_lane(e, OX_LLVM_INTRINSIC, instructions[i].opcode, instructions[i].operands);
      return;
    }
  if (ox_word_index("trap debugtrap", stem) >= 0) {
    ox_put_text(e->body, *name == 't' ? "\ttrap;\n" : "\tbrkpt;\n");
  } else if (ox_word_index("vastart va_start", stem) >= 0) {
    Part list = ox_variable_arguments(e);
    ox_store_parts(e, "st", (Address){ox_address_of(e, ox_op_operand(e->op, 0))}, 8,
                   ox_words(e, 8, 8), &list);
  } else {
    ox_lacks(e, "needs '%s', which the direct back end does not have; the LLVM back end may", name);
  }
}

// ---- Branches ----

static void put_label(Emitter *e, const char *before, uint32_t label, const char *after) {
  ox_put_text(e->body, before);
  ox_put_text(e->body, "$L");
  ox_put_uint(e->body, label);
  ox_put_text(e->body, after);
}

// The copies happen as if all at once. A block's arguments have registers that follow each other,
// so a source that is one of them is known by its number, and is saved first.
static void pass_arguments(Emitter *e, size_t successor) {
  static const char *const moves[CLASS_COUNT] = {NULL, "mov.pred $, $;", "mov.b16 $, $;",
                                                 "mov.b32 $, $;", "mov.b64 $, $;"};
  const OxBlock *target = ox_op_successor(e->op, successor);
  size_t first, count = ox_op_successor_args(e->op, successor, &first);
  OX_VEC(Part) pairs = {0};
  uint32_t lowest[CLASS_COUNT] = {0}, lengths[CLASS_COUNT] = {0};
  for (size_t i = 0; i < count; i++) {
    const OxValue *arg = ox_block_arg(target, i), *value = ox_op_operand(e->op, first + i);
    OxLlvmOp source = ox_llvm_op(ox_value_op(value));
    const Part *to = ox_parts_of(e, arg), *from = ox_parts_of(e, value);
    for (size_t k = 0; k < ox_shape_of(e, ox_value_type(arg))->held.count; k++) {
      lowest[to[k].cls] = lengths[to[k].cls]++ ? lowest[to[k].cls] : to[k].number;
      if (source != OX_LLVM_POISON && (from[k].is_constant || from[k].number != to[k].number)) {
        OX_PUSH(e->scratch, pairs, to[k]);
        OX_PUSH(e->scratch, pairs, from[k]);
      }
    }
  }
  for (Part *from = pairs.items + 1; pairs.count && from < pairs.items + pairs.count; from += 2)
    if (!from->is_constant && from->number - lowest[from->cls] < lengths[from->cls]) {
      Part saved = ox_register(e, from->cls);
      LINE(e, moves[from->cls], saved, *from);
      *from = saved;
    }
  for (size_t i = 0; i < pairs.count; i += 2)
    ox_line(e, moves[pairs.items[i].cls], &pairs.items[i]);
}

// `next` is the block whose code follows, or NULL.
static void jump(Emitter *e, size_t successor, const OxBlock *next) {
  const OxBlock *target = ox_op_successor(e->op, successor);
  pass_arguments(e, successor);
  if (target != next)
    put_label(e, "\tbra.uni ", ox_block_id(target), ";\n");
}

static void branch_to_label(Emitter *e, Part condition, bool when, uint32_t label) {
  LINE(e, when ? "@$ bra " : "@!$ bra ", ox_in_register(e, condition));
  e->body->size--;
  put_label(e, "", label, ";\n");
}

// The arguments of a block that is still to come are not in use here, so they can be set whether
// the edge is taken or not. ptxas then turns more short branches into predicates.
static void jump_if(Emitter *e, Part condition, bool when, size_t successor) {
  const OxBlock *target = ox_op_successor(e->op, successor);
  // ptxas needs fewer instructions for a guarded trap than for a branch to one. Only the latter has
  // a source line of its own.
  if (ox_llvm_op(ox_block_first(target)) == OX_LLVM_TRAP &&
      !ox_job_has(e->job, OX_COMPILE_LINE_INFO)) {
    LINE(e, when ? "@$ trap;" : "@!$ trap;", ox_in_register(e, condition));
    return;
  }
  if (!ox_block_arg_count(target) || !e->is_written[ox_block_id(target)]) {
    pass_arguments(e, successor);
    branch_to_label(e, condition, when, ox_block_id(target));
    return;
  }
  uint32_t skip = e->labels++;
  branch_to_label(e, condition, !when, skip);
  jump(e, successor, NULL);
  put_label(e, "", skip, ":\n");
}

// ptxas makes a table of three tests or more. If no other value can occur, the last is left out.
static void switch_on(Emitter *e, const OxBlock *next) {
  OxType *type = ox_op_operand_type(e->op, 0);
  const Part *value = ox_parts_of(e, ox_op_operand(e->op, 0));
  Part *words = OX_NEW(e->scratch, Part, ox_shape_of(e, type)->held.count);
  size_t count = ox_op_successor_count(e->op);
  bool is_complete = ox_llvm_op(ox_block_first(ox_op_successor(e->op, 0))) == OX_LLVM_UNREACHABLE;
  for (size_t i = 1; i + is_complete < count; i++) {
    fill(&(Filling){e, words, i - 1}, type, ox_get(e->op, "case_values"));
    jump_if(e, ox_compare(e, OX_LLVM_EQ, ox_type_width(type), value, words), true, i);
  }
  jump(e, is_complete ? count - 1 : 0, next);
}

static void end_block(Emitter *e, OxLlvmOp code, const OxBlock *next) {
  if (code == OX_LLVM_COND_BR) {
    size_t last = ox_op_successor(e->op, 0) != next;
    jump_if(e, *ox_parts_of(e, ox_op_operand(e->op, 0)), last, !last);
    jump(e, last, next);
  } else if (code == OX_LLVM_BR) {
    jump(e, 0, next);
  } else if (code == OX_LLVM_SWITCH) {
    switch_on(e, next);
  } else if (code == OX_LLVM_RETURN) {
    ox_emit_return(e);
  } else if (code ==
             OX_LLVM_UNREACHABLE) { // without an end, ptxas would see a way to the next block
    ox_put_text(e->body,
                ox_llvm_op(ox_op_prev(e->op)) == OX_LLVM_TRAP ? "\texit;\n" : "\ttrap;\n\texit;\n");
  } else {
    ox_lacks(e, "has no form in PTX");
  }
}

// ---- The walk ----

static void emit_op(Emitter *e, OxLlvmOp code) {
  const OxValue *result = ox_op_result(e->op, 0), *first = ox_op_operand(e->op, 0);
  if (e->liveness)
    ox_pass_on_registers(e, code);
  switch (code) {
  case OX_LLVM_CONSTANT:
  case OX_LLVM_UNDEF:
  case OX_LLVM_POISON:
  case OX_LLVM_ZERO:
    fill(&(Filling){e, ox_define(e, result)}, ox_value_type(result),
         code == OX_LLVM_CONSTANT ? ox_value_constant(result) : NULL);
    break;
  case OX_LLVM_BITCAST:
  case OX_LLVM_FREEZE:
    ox_define_from(e, result, ox_shape_of(e, ox_value_type(first))->held, ox_parts_of(e, first));
    break;
  case OX_LLVM_SELECT:
    choose(e, result);
    break;
  case OX_LLVM_EXTRACTVALUE:
    copy_parts(e, ox_define(e, result), ox_parts_of(e, first) + position_of(e), result);
    break;
  case OX_LLVM_INSERTVALUE:
    insert_value(e, result);
    break;
  case OX_LLVM_EXTRACTELEMENT:
  case OX_LLVM_INSERTELEMENT:
    move_lane(e, code, result);
    break;
  case OX_LLVM_SHUFFLEVECTOR:
    shuffle(e, result);
    break;
  case OX_LLVM_ADDRESSOF:
  case OX_LLVM_ALLOCA:
  case OX_LLVM_LOAD:
  case OX_LLVM_STORE:
  case OX_LLVM_GEP:
    ox_emit_memory(e, code);
    break;
  case OX_LLVM_INLINE_ASM:
    ox_emit_assembly(e);
    break;
  default:
    if (code && (code <= OX_LLVM_FNEG || code == OX_LLVM_ICMP || code == OX_LLVM_FCMP))
      each_lane(e, code, NULL, ox_op_operand_count(e->op));
    else if (code >= OX_LLVM_MEMCPY || ox_starts_with(ox_called_name(e->op), "llvm."))
      call_intrinsic(e);
    else if (code == OX_LLVM_CALL)
      ox_emit_call(e);
    else
      ox_lacks(e, "has no form in PTX");
  }
}

// A file's name is written as a string in which every odd byte is an underscore.
static void note_place(Emitter *e, OxLoc *last) {
  const char *file;
  unsigned line, column;
  if (ox_op_loc(e->op) == *last || ox_op_has_trait(e->op, OX_CONSTANT) ||
      !ox_loc_position(e->ctx, *last = ox_op_loc(e->op), &file, &line, &column))
    return;
  OxAttr *name = ox_string_attr(e->ctx, file);
  unsigned *number = ox_map_get(e->files, name);
  if (!number) {
    ox_map_set(e->files, name, number = OX_NEW(e->arena, unsigned, 1));
    ox_buffer_format(e->sources, ".file %u \"", *number = ++e->file_count);
    for (; *file; file++)
      ox_put_char(e->sources, *file < ' ' || strchr("\"\\\x7f", *file) ? '_' : *file);
    ox_put_text(e->sources, "\"\n");
  }
  ox_buffer_format(e->body, "\t.loc %u %u %u\n", *number, line, column);
}

// ptxas unrolls only a loop that is tested at its end. So where a branch goes back to a block that
// only compares and branches, that test is written again.
static bool repeat_test(Emitter *e, const OxBlock *next) {
  const OxBlock *header = ox_op_successor(e->op, 0);
  if (ox_llvm_op(e->op) != OX_LLVM_BR || !e->is_written[ox_block_id(header)] ||
      ox_llvm_forbids_unrolling(header))
    return false;
  OxOp *back = e->op, *test = ox_block_first(header), *branch = ox_op_next(test);
  if (ox_llvm_op(test) != OX_LLVM_ICMP || ox_llvm_op(branch) != OX_LLVM_COND_BR ||
      ox_op_operand(branch, 0) != ox_op_result(test, 0) ||
      ox_use_next(ox_value_first_use(ox_op_result(test, 0))))
    return false;
  pass_arguments(e, 0);
  e->op = test;
  emit_op(e, OX_LLVM_ICMP);
  e->op = branch;
  end_block(e, OX_LLVM_COND_BR, next);
  e->op = back;
  return true;
}

// The reachable blocks in reverse post-order, and then NULL. Those that lead nowhere but to a trap
// come last, out of the way.
static OxBlock **order_blocks(Emitter *e, OxRegion *region, size_t count) {
  OxBlock **order = OX_NEW(e->scratch, OxBlock *, 2 * count + 1),
          **path = OX_NEW(e->scratch, OxBlock *, count);
  size_t *visits = OX_NEW(e->scratch, size_t, count), first = count, end = count, depth = 1;
  for (*path = ox_region_first(region); depth;) {
    OxBlock *block = path[depth - 1];
    const OxOp *last = ox_block_last(block);
    size_t edges = ox_op_successor_count(last), done = visits[ox_block_id(block)]++;
    if (done < edges && !visits[ox_block_id(ox_op_successor(last, edges - 1 - done))])
      path[depth++] = ox_op_successor(last, edges - 1 - done);
    else if (done == edges)
      order[--depth && ox_llvm_op(last) == OX_LLVM_UNREACHABLE ? end++ : --first] = block;
  }
  return order + first;
}

static void emit_blocks(Emitter *e) {
  OxRegion *region = ox_op_region(e->function, 0);
  OxBlock **order = order_blocks(e, region, e->labels = (uint32_t)ox_number_blocks(region));
  for (OxBlock **block = order + 1; *block; block++)
    for (size_t i = 0; i < ox_block_arg_count(*block) && !e->failed; i++) {
      Slots held = ox_shape_of(e, ox_value_type(ox_block_arg(*block, i)))->held;
      Part *parts = ox_define(e, ox_block_arg(*block, i));
      for (size_t k = 0; k < held.count; k++)
        parts[k] = ox_register(e, held.at[k].cls);
    }
  OxLoc place = OX_UNKNOWN_LOC;
  e->is_written = OX_NEW(e->scratch, bool, e->labels);
  for (OxBlock **block = order; *block && !e->failed; block++) {
    e->is_written[ox_block_id(*block)] = true;
    if (block > order)
      put_label(e, "", ox_block_id(*block), ":\n");
    if (ox_llvm_forbids_unrolling(*block))
      ox_put_text(e->body, "\t.pragma \"nounroll\";\n");
    for (e->op = ox_block_first(*block); e->op && !e->failed; e->op = ox_op_next(e->op)) {
      const OxValue *result = ox_op_result(e->op, 0);
      if (result && (e->values[ox_value_id(result)].all ||
                     (ox_shape_of(e, ox_value_type(result)), e->failed)))
        continue;
      if (ox_job_has(e->job, OX_COMPILE_LINE_INFO))
        note_place(e, &place);
      if (ox_op_next(e->op))
        emit_op(e, ox_llvm_op(e->op));
      else if (!repeat_test(e, block[1]))
        end_block(e, ox_llvm_op(e->op), block[1]);
    }
  }
}

static bool asks_to_flush(const OxOp *function) {
  const char *mode = ox_llvm_passed(function, "denormal-fp-math-f32");
  const OxAttr *own = ox_op_attr(function, "denormal_fp_math_f32");
  own = own ? own : ox_op_attr(function, "denormal_fp_math");
  mode = own ? ox_attr_bytes(own) : mode ? mode : ox_llvm_passed(function, "denormal-fp-math");
  return mode && ox_starts_with(mode, "preserve-sign");
}

void ox_emit_function(Emitter *e, OxOp *function) {
  static const char *const declarations[CLASS_COUNT] = {NULL,      ".pred %p", ".b16 %rs",
                                                        ".b32 %r", ".b64 %rd", ".b128 %rq"};
  e->op = e->function = function;
  e->scratch = ox_arena_create(e->ctx);
  e->values = OX_NEW(e->scratch, Held, ox_number_values(function) + 1);
  e->flushes = ox_job_has(e->job, OX_COMPILE_FTZ) || asks_to_flush(function);
  e->body->size = 0;
  memset(&e->pairs, 0, sizeof e->pairs);
  memset(e->registers, 0, sizeof e->registers);
  ox_prepare_ties(e);
  ox_put_head(e, function, function);
  ox_put_text(e->out, "\n{\n");
  ox_receive_parameters(e);
  emit_blocks(e);
  for (Class cls = PRED; cls < CLASS_COUNT; cls++)
    if (e->registers[cls])
      ox_buffer_format(e->out, "\t.reg %s<%u>;\n", declarations[cls], e->registers[cls]);
  ox_put_span(e->out, ox_buffer_span(e->body));
  ox_put_text(e->out, "}\n\n");
  ox_arena_destroy(e->scratch);
  e->scratch = NULL;
}
