// The `gpu` ops that hold device code: modules, functions and launches. As in MLIR, a function's
// name and its count of workgroup arguments are attributes that its row does not declare.
#include "dialects/gpu/gpu.h"
#include "ir/implied.h"

// ---- Workgroup and private memory: the last arguments of a body ----

static const char *const memories[] = {"workgroup", "private"};
static const char *const memory_attrs[] = {"workgroup_attrib_attrs", "private_attrib_attrs"};

static bool parse_memory(OxParser *p, size_t which) {
  OxContext *ctx = ox_parser_context(p);
  OX_VEC(OxAttr *) dicts = {0};
  bool listed = ox_parse_optional_token(p, memories[which]), has_attrs = false;
  if (listed && !ox_parse_token(p, "("))
    return false;
  while (listed && !ox_parse_optional_token(p, ")")) {
    OxType *type =
        (!dicts.count || ox_parse_token(p, ",")) && ox_parse_argument(p) && ox_parse_token(p, ":")
            ? ox_parse_type(p)
            : NULL;
    OxAttr *dict = type && ox_parser_peek(p) == '{' ? ox_parse_attr(p) : ox_dict_attr(ctx, NULL, 0);
    if (!dict || !ox_parse_argument_end(p, type))
      return false;
    has_attrs |= ox_attr_count(dict) != 0;
    OX_PUSH(ox_parser_arena(p), dicts, dict);
  }
  return (which || ox_parser_set_attr(p, "workgroup_attributions",
                                      ox_i64_attr(ctx, (int64_t)dicts.count))) &&
         (!has_attrs ||
          ox_parser_set_attr(p, memory_attrs[which], ox_array_attr(ctx, dicts.items, dicts.count)));
}

static void print_memories(OxPrinter *p, const OxOp *op) {
  const OxBlock *entry = ox_op_body(op);
  size_t first = gpu_own_arguments(op), middle = first + gpu_workgroup_count(op);
  for (size_t i = first; i < ox_block_arg_count(entry); i++) {
    size_t which = i >= middle, position = i - (which ? middle : first);
    const OxAttr *dict = ox_attr_at(ox_op_attr(op, memory_attrs[which]), position);
    ox_print_text(p, position ? ", " : which ? " private(" : " workgroup(");
    ox_print_value(p, ox_block_arg(entry, i));
    ox_print_text(p, " : ");
    ox_print_type(p, ox_value_type(ox_block_arg(entry, i)));
    if (ox_attr_count(dict)) {
      ox_print_text(p, " ");
      ox_print_attr(p, dict);
    }
    ox_print_text(p, i + 1 == middle || i + 1 == ox_block_arg_count(entry) ? ")" : "");
  }
}

static bool verify_body(OxOp *op, const char *terminator) {
  const OxBlock *entry = ox_op_body(op);
  size_t first = gpu_own_arguments(op), shared = gpu_workgroup_count(op);
  size_t count = ox_block_arg_count(entry);
  const OxAttr *stated = ox_op_attr(op, "workgroup_attributions");
  if (stated && ox_attr_type(stated) != ox_int_type(ox_op_context(op), 64, OX_SIGNLESS))
    return ox_op_error(op, "needs 'workgroup_attributions' to be an i64");
  if (!entry || count < first || count - first < shared)
    return ox_op_error(op, "needs a body with %zu arguments, and then its workgroup memory", first);
  for (size_t i = 0; i < count; i++) {
    const OxType *type = ox_value_type(ox_block_arg(entry, i));
    const OxAttr *space = ox_memref_space(type);
    bool is_private = i >= first + shared;
    if (i < first &&
        type != (gpu_op(op) == GPU_FUNC ? ox_type_input(ox_get_type(op, "function_type"), i)
                                        : ox_index_type(ox_op_context(op))))
      return ox_op_error(op, "has a body whose argument %zu cannot be %s", i, ox_type_str(type));
    if (i >= first && (!ox_is_ranked(type) || (ox_attr_class(space) == OX_ATTR_DIALECT &&
                                               !strcmp(ox_attr_name(space), "gpu.address_space") &&
                                               ox_attr_int(space) != 2 + is_private)))
      return ox_op_error(op, "needs a memref in %s memory, not %s", memories[is_private],
                         ox_type_str(type));
  }
  OX_EACH_BLOCK(block, ox_op_region(op, 0)) {
    const OxOp *last = ox_block_last(block);
    if (last && ox_op_has_trait(last, OX_RETURNS) && !ox_op_is(last, terminator))
      return ox_op_error(last, "cannot end a '%s'; '%s' does", ox_op_name(op), terminator);
  }
  return true;
}

// ---- gpu.module and gpu.func ----

static bool verify_module(OxOp *op, const OxSymbolTable *symbols) {
  const OxAttr *targets = ox_get(op, "targets");
  if (targets && !ox_attr_count(targets))
    return ox_op_error(op, "cannot have an empty list of targets");
  return (ox_op_body(op) && !ox_block_arg_count(ox_op_body(op))) ||
         ox_op_error(op, "needs one block, without arguments");
}

static bool parse_func(OxParser *p) {
  OxSignature s;
  return ox_parser_set_attr(p, "sym_name", ox_parse_symbol_name(p)) && ox_parse_signature(p, &s) &&
         (!s.variadic || ox_parse_error(p, "a gpu.func cannot be variadic")) &&
         ox_parser_set(p, "function_type", ox_type_attr(s.type)) &&
         (!s.arg_attrs || ox_parser_set(p, "arg_attrs", s.arg_attrs)) &&
         (!s.result_attrs || ox_parser_set(p, "res_attrs", s.result_attrs)) && parse_memory(p, 0) &&
         parse_memory(p, 1) &&
         (!ox_parse_optional_token(p, "kernel") ||
          ox_parser_set_attr(p, "gpu.kernel", ox_unit_attr(ox_parser_context(p)))) &&
         ox_parse_attr_dict_with_keyword(p) && ox_parse_region(p);
}

static void print_func(OxPrinter *p, OxOp *op) {
  ox_print_text(p, " ");
  ox_print_symbol_name(p, ox_symbol_name(op));
  ox_print_signature(p,
                     &(OxSignature){ox_get_type(op, "function_type"), ox_get(op, "arg_attrs"),
                                    ox_get(op, "res_attrs")},
                     ox_op_body(op));
  print_memories(p, op);
  ox_print_text(p, ox_op_attr(op, "gpu.kernel") ? " kernel" : "");
  ox_print_attr_dict(p, op,
                     "sym_name function_type arg_attrs res_attrs gpu.kernel workgroup_attributions "
                     "workgroup_attrib_attrs private_attrib_attrs",
                     true);
  ox_print_text(p, " ");
  ox_print_region(p, ox_op_region(op, 0), false);
}

static bool verify_func(OxOp *op, const OxSymbolTable *symbols) {
  const OxType *type = ox_get_type(op, "function_type");
  const OxAttr *inputs = ox_get(op, "arg_attrs"), *results = ox_get(op, "res_attrs");
  if (!ox_symbol_name(op))
    return ox_op_error(op, "needs a name, in 'sym_name'");
  if (gpu_op(ox_op_parent(op)) != GPU_MODULE && !ox_op_attr(ox_op_parent(op), OX_GPU_TARGET))
    return ox_op_error(op, "must stand in a 'gpu.module'");
  if (ox_op_attr(op, "gpu.kernel") && ox_type_result_count(type))
    return ox_op_error(op, "is a kernel, so it cannot have results");
  if ((inputs && ox_attr_count(inputs) != ox_type_input_count(type)) ||
      (results && ox_attr_count(results) != ox_type_result_count(type)))
    return ox_op_error(op, "needs one dictionary for each parameter or result, or none");
  return verify_body(op, "gpu.return");
}

static bool verify_return(OxOp *op, const OxSymbolTable *symbols) {
  if (gpu_op(ox_op_parent(op)) != GPU_FUNC)
    return ox_op_error(op, "must stand in a 'gpu.func'");
  const OxType *type = ox_get_type(ox_op_parent(op), "function_type");
  size_t count = 0;
  while (count < ox_op_operand_count(op) &&
         ox_op_operand_type(op, count) == ox_type_result(type, count))
    count++;
  return (count == ox_op_operand_count(op) && count == ox_type_result_count(type)) ||
         ox_op_error(op, "must give the results of %s", ox_type_str(type));
}

// ---- gpu.launch ----

// Each has three indices and three sizes. These are their places among the body's arguments.
static const struct {
  const char *word;
  uint8_t group, indices, sizes;
} levels[] = {
    {"clusters", GPU_CLUSTER, 12, 15}, {"blocks", GPU_GRID, 0, 6}, {"threads", GPU_BLOCK, 3, 9}};

static bool parse_level(OxParser *p, size_t level, uint8_t *places) {
  for (uint8_t i = 0; i < 6; i++) {
    places[i] = (uint8_t)(i % 3 + (i < 3 ? levels[level].indices : levels[level].sizes));
    if ((i == 3 && !ox_parse_token(p, "in")) || !ox_parse_token(p, i % 3 ? "," : "(") ||
        !ox_parse_argument(p) || !ox_parse_argument_end(p, ox_index_type(ox_parser_context(p))) ||
        (i >= 3 &&
         !(ox_parse_token(p, "=") && ox_parse_operand(p, levels[level].group + i - 3U))) ||
        (i % 3 == 2 && !ox_parse_token(p, ")")))
      return false;
  }
  return true;
}

static bool parse_name(OxParser *p, const char *word) {
  return !ox_parse_optional_token(p, word) ||
         (ox_parse_token(p, "(") && ox_parser_set_attr(p, word, ox_parse_attr(p)) &&
          ox_parse_token(p, ")"));
}

static bool parse_launch(OxParser *p) {
  uint8_t places[18];
  size_t count = 0;
  if (!ox_gpu_parse_async(p, (const unsigned[]){GPU_ARGUMENTS, 0}))
    return false;
  for (size_t i = 0; i < OX_COUNT(levels); i++) {
    if (!i && !ox_parse_optional_token(p, levels[i].word))
      continue;
    if ((i && !ox_parse_token(p, levels[i].word)) || !parse_level(p, i, places + count))
      return false;
    count += 6;
  }
  ox_parser_place_arguments(p, places, count);
  return (!ox_parse_optional_token(p, "dynamic_shared_memory_size") ||
          ox_parse_operand(p, GPU_SHARED_SIZE)) &&
         parse_name(p, "module") && parse_name(p, "function") && parse_memory(p, 0) &&
         parse_memory(p, 1) && ox_parse_region(p) && ox_parse_attr_dict(p);
}

static void print_level(OxPrinter *p, const OxOp *op, size_t level) {
  ox_print_text(p, " ");
  ox_print_text(p, levels[level].word);
  for (size_t i = 0; i < 6; i++) {
    ox_print_text(p, i % 3 ? ", " : i ? ") in (" : "(");
    ox_print_value(p, ox_block_arg(ox_op_body(op),
                                   i % 3 + (i < 3 ? levels[level].indices : levels[level].sizes)));
    if (i >= 3) {
      ox_print_text(p, " = ");
      ox_print_value(p, gpu_operand(op, levels[level].group + i - 3));
    }
  }
  ox_print_text(p, ")");
}

static void print_launch(OxPrinter *p, OxOp *op) {
  ox_gpu_print_async(p, op, NULL);
  for (size_t i = !gpu_operand(op, GPU_CLUSTER); i < OX_COUNT(levels); i++)
    print_level(p, op, i);
  if (gpu_operand(op, GPU_SHARED_SIZE)) {
    ox_print_text(p, " dynamic_shared_memory_size ");
    ox_print_value(p, gpu_operand(op, GPU_SHARED_SIZE));
  }
  for (size_t slot = 0; slot < 2; slot++)
    if (ox_op_attr_at(op, slot)) {
      ox_print_text(p, slot ? " function(" : " module(");
      ox_print_attr(p, ox_op_attr_at(op, slot));
      ox_print_text(p, ")");
    }
  print_memories(p, op);
  ox_print_text(p, " ");
  ox_print_region(p, ox_op_region(op, 0), false);
  ox_print_attr_dict(p, op,
                     "module function operandSegmentSizes workgroup_attributions "
                     "workgroup_attrib_attrs private_attrib_attrs",
                     false);
}

static bool verify_launch(OxOp *op, const OxSymbolTable *symbols) {
  return ox_gpu_check_cluster(op) && verify_body(op, "gpu.terminator");
}

static bool verify_terminator(OxOp *op, const OxSymbolTable *symbols) {
  return gpu_op(ox_op_parent(op)) == GPU_LAUNCH || ox_op_error(op, "must stand in a 'gpu.launch'");
}

static bool refuse_launch(OxLowering *l, OxOp *op) {
  return ox_op_error(op, "cannot be lowered before --gpu-kernel-outlining has made it a kernel");
}

// ---- The tables ----

static bool is_sizes(OxAttr *attr) {
  return ox_attr_class(attr) == OX_ATTR_DENSE_ARRAY && ox_type_is_int(ox_attr_type(attr), 32) &&
         ox_attr_count(attr) == 3;
}

static bool is_dicts(OxAttr *attr) {
  size_t count = 0;
  while (ox_attr_class(ox_attr_at(attr, count)) == OX_ATTR_DICT)
    count++;
  return ox_attr_class(attr) == OX_ATTR_ARRAY && count == ox_attr_count(attr);
}

static const OxConstraintDef constraints[] = {
    {"sizes", "array<i32: x, y, z>", .accepts_attr = is_sizes},
    {"dicts", "an array of dictionaries", .accepts_attr = is_dicts},
};

static const OxOpDef ops[] = {
    {"gpu.module", "Code for the device. Its first #nvvm.target gives the default architecture.",
     "gpu.module @kernels [#nvvm.target<chip = \"sm_90\">] {\n}",
     .attributes = "sym_name: symbol_name, targets: array?, offloadingHandler: any?",
     .regions = "bodyRegion",
     .syntax = "$sym_name (`<` $offloadingHandler^ `>`)? ($targets^)? attr-dict-with-keyword "
               "$bodyRegion",
     .traits = OX_ISOLATED | OX_SYMBOL | OX_SYMBOL_TABLE | OX_NO_TERMINATOR | OX_GRAPH_REGIONS |
               OX_SINGLE_BLOCK,
     .code = GPU_MODULE, .verify = verify_module},
    {"gpu.func", "A function or a kernel, with the workgroup and private memory that it uses.",
     "gpu.func @sum(%in: memref<?xf32>) workgroup(%part : memref<32xf32, 3>) kernel {\n"
     "  gpu.return\n}",
     .attributes = "function_type: function, arg_attrs: dicts?, res_attrs: dicts?, "
                   "workgroup_attrib_attrs: dicts?, private_attrib_attrs: dicts?, "
                   "known_block_size: sizes?, known_grid_size: sizes?, known_cluster_size: sizes?",
     .regions = "body", .traits = OX_ISOLATED | OX_SYMBOL | OX_FUNCTION, .code = GPU_FUNC,
     .data = OX_LOWER(ox_gpu_lower_function, .enter = ox_gpu_enter_function), .verify = verify_func,
     .parse = parse_func, .print = print_func},
    {"gpu.return", "Ends a gpu.func.", "gpu.return %x : f32", "values: any*",
     .syntax = "attr-dict ($values^ `:` type($values))?",
     .traits = OX_TERMINATOR | OX_RETURNS | OX_PURE, .code = GPU_DEVICE,
     .data = OX_LOWER(ox_lower_return), .verify = verify_return},
    {"gpu.launch", "Runs its body on the device, once for each thread of a grid.",
     "gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)\n"
     "           threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {\n"
     "  gpu.terminator\n}",
     GPU_LAUNCH_OPERANDS("index", "index"), GPU_TOKEN, "module: symbol?, function: symbol?", "body",
     .traits = OX_SIDE_EFFECT | OX_CONVERGENT, .code = GPU_LAUNCH,
     .data = OX_LOWER(refuse_launch, .early = true), .verify = verify_launch, .parse = parse_launch,
     .print = print_launch},
    {"gpu.terminator", "Ends the body of a gpu.launch.", "gpu.terminator", .syntax = "attr-dict",
     .traits = OX_TERMINATOR | OX_RETURNS | OX_PURE, .code = GPU_DEVICE,
     .verify = verify_terminator},
};

bool ox_gpu_add_structure_ops(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_ops(d, OX_TABLE(ops));
}
