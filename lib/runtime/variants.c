// Specialised launches. A variant is a kernel that was compiled again, in a program of its own,
// with what one launch says of its shape and arguments. It serves each launch of which the same is
// true.
#include "dialects/llvm/make.h"
#include "dialects/nvvm/rows.h"
#include "driver/driver.h"
#include "runtime/internal.h"

// The first variants know each value. Later ones know only what all launches had in common, so a
// counter among the arguments costs one more variant, and not one for each launch.
enum { MOST_EXACT = 4, MOST_VARIANTS = 8 };
enum { ALIGNMENT = 16, LOW_BITS = ALIGNMENT - 1 };
// The order of the facts: the block's sizes, the grid's, and then one for each parameter.
enum { BLOCK = 0, GRID = 3, PARAMS = 6 };

// Some bits of a number: all of them, none, or the low ones, which are then zero.
typedef struct Fact {
  uint64_t known, bits;
} Fact;

struct OxVariant {
  OxVariant *next; // a later one
  OxKernel *kernel;
  Fact facts[];
};

// ---- What a launch says ----

static Fact alignment_of(uint64_t bits) { return (Fact){bits & LOW_BITS ? 0 : LOW_BITS}; }

static Fact fact_of(const OxLaunch *launch, size_t index) {
  if (index < PARAMS)
    return (Fact){UINT64_MAX, (index < GRID ? launch->shape.block : launch->shape.grid)[index % 3]};
  const OxParam *param = &launch->general->params[index - PARAMS];
  OxParamKind kind = param->kind;
  uint64_t bits = 0;
  if (param->bytes > sizeof bits || kind == OX_PARAM_FLOAT || kind == OX_PARAM_AGGREGATE)
    return (Fact){0};
  memcpy(&bits, launch->args[index - PARAMS], param->bytes);
  bool points =
      kind == OX_PARAM_POINTER || (kind == OX_PARAM_MEMREF && param[-1].kind == OX_PARAM_POINTER);
  return points ? alignment_of(bits) : (Fact){UINT64_MAX, bits};
}

static Fact common(Fact a, Fact b) {
  return a.known == b.known && a.bits == b.bits ? a
         : a.known && b.known                   ? alignment_of(a.bits | b.bits)
                                                : (Fact){0};
}

static bool serves(const OxVariant *variant, const OxLaunch *launch, bool exactly) {
  for (size_t i = 0; i < PARAMS + launch->general->param_count; i++) {
    Fact own = fact_of(launch, i), assumed = variant->facts[i];
    Fact both = exactly ? own : common(own, assumed);
    if (both.known != assumed.known || both.bits != assumed.bits)
      return false;
  }
  return true;
}

// ---- Making a variant ----

// A variant has its own copy of each global, of each function, and on the CPU of the heap. The
// kernel must have no way to tell.
static bool can_be_copied(OxOp *module, OxArena *arena) {
  const OxSymbolTable *symbols = ox_symbol_table_create(arena, module);
  OX_WALK(op, module) {
    OxLlvmOp code = ox_llvm_op(op);
    const char *callee = ox_called_name(op);
    if (code == OX_LLVM_CALL && (!*callee || !strcmp(callee, "malloc") || !strcmp(callee, "free")))
      return false;
    const OxOp *global = code == OX_LLVM_GLOBAL ? op : NULL;
    if (code == OX_LLVM_ADDRESSOF) {
      global = ox_symbol_lookup(symbols, ox_attr_at(ox_get(op, "global_name"), 0));
      if (ox_llvm_op(global) != OX_LLVM_GLOBAL)
        return false;
    }
    if (global && ox_get_uint(global, "addr_space") != OX_SHARED &&
        (!ox_get(global, "constant") || ox_get(global, "externally_initialized") ||
         (global != op && !ox_get_int(global, "unnamed_addr"))))
      return false;
  }
  return true;
}

static void assume_shape(OxBuilder *b, OxOp *module, const Fact *facts) {
  static const char *const registers[] = {"tid.", "ctaid."};
  OxContext *ctx = ox_op_context(module);
  for (OxOp *op = module, *next; op; op = next) {
    next = ox_walk_next(module, op);
    const char *name = ox_after(ox_op_name(op), "nvvm.read.ptx.sreg."), *axis;
    for (size_t i = 0; name && i < OX_COUNT(registers); i++) {
      if (!(axis = ox_after(name + (*name == 'n'), registers[i])))
        continue;
      Fact size = facts[i * GRID + (size_t)(*axis - 'x')];
      OxAttr *ends[] = {ox_i32_attr(ctx, 0), ox_i32_attr(ctx, (int32_t)size.bits)};
      ox_builder_before(b, op);
      if (size.bits && *name == 'n')
        ox_replace(b, op, ox_make_bits(b, ox_iN(b, 32), size.bits));
      else if (size.bits)
        ox_op_set_attr(op, "range", ox_attr_get(ctx, "llvm.constant_range", ends, 2));
    }
  }
}

static void assume_arguments(OxBuilder *b, OxOp *kernel, const Fact *facts, OxArena *arena) {
  OxContext *ctx = ox_op_context(kernel);
  OxBlock *entry = ox_op_body(kernel);
  size_t count = ox_block_arg_count(entry);
  OxAttr **dicts = OX_NEW(arena, OxAttr *, count);
  ox_builder_before(b, ox_block_first(entry));
  for (size_t i = 0; i < count; i++) {
    OxValue *arg = ox_block_arg(entry, i);
    OxType *type = ox_value_type(arg);
    dicts[i] = ox_attr_at(ox_op_attr(kernel, "arg_attrs"), i);
    dicts[i] = dicts[i] ? dicts[i] : ox_dict_attr(ctx, NULL, 0);
    if (!facts[i].known || ox_attr_find(dicts[i], "llvm.byval"))
      continue;
    if (ox_type_class(type) != OX_TYPE_INTEGER) {
      int64_t stated = ox_attr_int(ox_attr_find(dicts[i], "llvm.align"));
      dicts[i] =
          ox_dict_with(ctx, dicts[i], "llvm.align", ox_i64_attr(ctx, OX_MAX(stated, ALIGNMENT)));
    } else if (facts[i].known == UINT64_MAX) {
      ox_value_replace_uses(arg, ox_make_bits(b, type, facts[i].bits));
    } else {
      OxValue *rounded = ox_make2(b, "llvm.and", arg, ox_make_int(b, type, -ALIGNMENT));
      ox_wrap_uses(arg, ox_value_op(rounded), rounded);
    }
  }
  if (count)
    ox_op_set_attr(kernel, "arg_attrs", ox_array_attr(ctx, dicts, count));
}

// Leaves a copy of the lowered module with one kernel, which relies on the facts.
static void specialise(OxOp *module, const OxKernel *general, const Fact *facts, OxArena *arena) {
  OxContext *ctx = ox_op_context(module);
  OxBuilder *b = ox_builder_create(ctx);
  for (OxOp *op = ox_block_first(ox_op_body(module)), *next; op; op = next) {
    next = ox_op_next(op);
    if (!ox_op_body(op) || !ox_is_kernel(op))
      continue;
    if (strcmp(ox_attr_bytes(ox_symbol_name(op)), general->name) != 0) {
      ox_op_erase(op);
      continue;
    }
    int32_t block[] = {(int32_t)facts[0].bits, (int32_t)facts[1].bits, (int32_t)facts[2].bits};
    ox_op_set_attr(op, "nvvm.maxntid", NULL);
    ox_op_set_attr(op, "nvvm.reqntid", ox_dense_array_attr(ctx, ox_iN(b, 32), block, 3));
    // An argument of no size is not a parameter.
    if (ox_block_arg_count(ox_op_body(op)) == general->param_count)
      assume_arguments(b, op, facts + PARAMS, arena);
  }
  assume_shape(b, module, facts);
  ox_builder_destroy(b);
}

static bool add_variant(void *data) {
  OxLaunch *launch = data;
  OxKernel *general = launch->general;
  OxProgram *program = general->program;
  OxOp *module = program->source;
  program->source = NULL; // a failure leaves it half lowered
  if (!ox_lower_fully(module, &program->compile, !program->device->properties[OX_DEVICE_IS_GPU]))
    return false;
  if (!can_be_copied(module, program->arena)) {
    ox_op_erase(module);
    return true;
  }
  program->source = module;
  size_t count = PARAMS + general->param_count;
  OxVariant *variant = ox_arena_alloc(program->arena, 1, sizeof *variant + count * sizeof(Fact));
  OxVariant **link = &general->variants;
  for (size_t i = 0; i < count; i++)
    variant->facts[i] = fact_of(launch, i);
  // The block's shape stays known, as that keeps the registers within what such a block may have.
  for (; *link; link = &(*link)->next)
    for (size_t i = GRID; i < count && general->variant_count >= MOST_EXACT; i++)
      variant->facts[i] = common(variant->facts[i], (*link)->facts[i]);
  module = ox_op_clone(module, NULL);
  specialise(module, general, variant->facts, program->arena);
  if (!(variant->kernel = ox_load_variant(general, module)))
    return false;
  *link = variant;
  general->variant_count++;
  launch->kernel = variant->kernel;
  return true;
}

bool ox_choose_variant(OxLaunch *launch) {
  OxKernel *general = launch->kernel = launch->general;
  // With more registers, fewer blocks would fit at once.
  if (!general->program->source || launch->shape.cooperative || general->counts_clusters)
    return true;
  for (const OxVariant *variant = general->variants; variant; variant = variant->next)
    if (serves(variant, launch, general->variant_count < MOST_EXACT)) {
      launch->kernel = variant->kernel;
      return true;
    }
  return general->variant_count == MOST_VARIANTS ||
         ox_protect(general->program->device->ctx, add_variant, launch);
}
