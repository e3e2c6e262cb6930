// Functions, kernels and the whole file.
#include "compiler.h"

// name(a: T, b: U) [-> R] { ... }
static void read_function(Compiler *c, OxOp *module, bool is_kernel) {
  Token name = expect_word(c), params[MAX_ITEMS];
  OxType *types[MAX_ITEMS];
  size_t count = 0;
  for (expect(c, "("); more_items(c, ")", count); count++) {
    params[count] = expect_word(c);
    expect(c, ":");
    types[count] = read_type(c);
  }
  c->result = !is_kernel && consume(c, "->") ? read_type(c) : NULL;
  OxType *signature = ox_function_type(c->ctx, types, count, &c->result, c->result != NULL);

  ox_builder_set_point(c->b, ox_op_body(module), NULL);
  ox_builder_set_loc(c->b, name.loc);
  c->function = (is_kernel ? ox_build_mir_kernel : ox_build_mir_func)(c->b, name.text, signature);
  if (!is_kernel) {
    ox_op_set_attr(c->function, "sym_visibility", ox_string_attr(c->ctx, "private"));
    declare(c, FUNCTION, name.text, signature);
  }
  Name *outer = c->names;
  OxBlock *entry = new_block(c);
  ox_builder_set_point(c->b, entry, NULL);
  for (size_t i = 0; i < count; i++)
    define_variable(c, params[i], ox_block_add_arg(entry, types[i], params[i].loc), false);
  read_block(c);
  c->names = outer;

  if (ox_builder_block(c->b) && c->result)
    fail(c, ox_builder_loc(c->b), "'%s' can end without returning a value", name.text);
  if (ox_builder_block(c->b))
    ox_build_mir_return(c->b, NULL);
}

static bool read_program(Compiler *c, OxOp *module) {
  if (setjmp(c->failure))
    return false;
  for (take_token(c); c->token.kind != END;) {
    if (consume(c, "struct"))
      read_record(c, STRUCT);
    else if (consume(c, "enum"))
      read_record(c, ENUM);
    else if (next_is(c, "fn") || next_is(c, "kernel"))
      read_function(c, module, *take_token(c).text == 'k');
    else
      fail(c, c->token.loc, "expected 'struct', 'enum', 'fn' or 'kernel'");
  }
  return true;
}

OxOp *kern_compile(OxContext *ctx, const char *path) {
  OxBuffer source = {.ctx = ctx};
  if (!ox_read_file(&source, path) || !ox_context_add_source(ctx, path, source.data, source.size))
    return NULL;
  Compiler c = {ctx, ox_arena_create(ctx), ox_builder_create(ctx), .path = path, .line = 1};
  c.at = ox_buffer_string(&source);
  c.end = c.at + source.size;
  c.line_start = c.at += strncmp(c.at, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  OxOp *module = ox_module_create(ctx, ox_loc_file(ctx, path, 1, 1));
  c.symbols = ox_symbol_table_create(c.arena, module);
  if (!read_program(&c, module) || !ox_verify(module)) {
    ox_op_erase(module);
    module = NULL;
  }
  ox_builder_destroy(c.b);
  ox_arena_destroy(c.arena);
  ox_buffer_free(&source);
  return module;
}
