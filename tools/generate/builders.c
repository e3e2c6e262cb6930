// Writes a dialect's typed builders from its op table, at build time:
//
//   ox-generate-builders DIALECT HEADER SOURCE
//
// A builder takes only what an op must have, so an op can gain optional attributes without a change
// to any exported function. docs/library.md gives the order of the parameters.
#include "dialects/llvm.h"
#include "dialects/mir.h"
#include "dialects/nvvm.h"
#include "ir/internal.h"

#include <ctype.h>
#include <stdio.h>

typedef struct Function {
  OxArena *arena;
  OxBuffer params, checks, body, notes;
} Function;

static const char *identifier(OxArena *arena, const char *name) {
  static const char reserved[] =
      " and asm auto bool break builder case catch char class const continue default delete do "
      "double else enum explicit extern false float for friend goto if inline int long namespace "
      "new not operator or private protected public register restrict return short signed static "
      "struct switch template this throw true try typedef union unsigned void volatile while xor ";
  bool taken = strstr(reserved, ox_arena_format(arena, " %s ", name)) != NULL;
  char *text = ox_arena_format(arena, "%s%s", name, taken ? "_" : "");
  for (char *at = text; *at; at++)
    *at = isalnum((unsigned char)*at) ? *at : '_';
  return text;
}

// Adds the parameters for one, at most one, or many things, and returns their name.
static const char *declare(Function *f, const char *type, const char *row_name, OxArity arity) {
  const char *name = identifier(f->arena, row_name);
  if (arity == OX_VARIADIC)
    ox_buffer_format(&f->params, ", %s *const *%s, size_t %s_count", type, name, name);
  else
    ox_buffer_format(&f->params, ", %s *%s", type, name);
  if (arity == OX_OPTIONAL)
    ox_buffer_format(&f->notes, " `%s` may be NULL.", name);
  return name;
}

// ---- Results and operands ----

static bool follows_from_operands(const OxOpKind *kind, const OxGroup *group) {
  for (size_t g = 0; g < kind->operand_groups; g++)
    if (group->same >> g & 1 && kind->groups[g].arity == OX_ONE)
      return true;
  return group->derive ? follows_from_operands(kind, &kind->groups[group->source])
                       : group->exact != NULL;
}

static void add_results(Function *f, const OxOpKind *kind) {
  bool implied = !kind->loose_results, exact = false;
  for (size_t g = kind->operand_groups; g < kind->group_count; g++) {
    implied &= follows_from_operands(kind, &kind->groups[g]);
    exact |= kind->groups[g].exact != NULL;
  }
  // Where `ui32` serves for `i32`, the caller may still choose.
  if (implied && !(kind->plain && exact))
    return;
  for (size_t g = kind->operand_groups; g < kind->group_count; g++) {
    const OxGroup *group = &kind->groups[g];
    OxArity arity = implied ? OX_OPTIONAL : group->arity;
    const char *name =
        declare(f, "OxType", ox_arena_format(f->arena, "%s_type", group->name), arity);
    if (arity == OX_VARIADIC)
      ox_buffer_format(&f->body, "  for (size_t i = 0; i < %s_count; i++)\n", name);
    else if (arity == OX_OPTIONAL)
      ox_buffer_format(&f->body, "  if (%s)\n", name);
    ox_buffer_format(&f->body, "  ox_add_result(builder, %s%s);\n", name,
                     arity == OX_VARIADIC ? "[i]" : "");
  }
}

static void add_operand(Function *f, const OxGroup *group) {
  const char *name = declare(f, "OxValue", group->name, group->arity);
  if (group->arity == OX_ONE)
    ox_buffer_format(&f->body, "  ox_add_operand(builder, %s);\n", name);
  else
    ox_buffer_format(&f->body,
                     group->arity == OX_OPTIONAL
                         ? "  ox_add_operand_group(builder, &%s, %s != NULL);\n"
                         : "  ox_add_operand_group(builder, %s, %s_count);\n",
                     name, name);
}

// ---- Attributes ----

// A parameter's C type, and the start of the call that makes an attribute of it.
typedef struct Spelling {
  const char *type, *maker;
} Spelling;

static Spelling spell(OxArena *arena, const OxSlot *slot) {
  static const Spelling any = {"OxAttr *", "("}, type = {"OxType *", "ox_type_attr("};
  if (slot->list || slot->constraint.count != 1)
    return any;
  const OxAlternative *a = slot->constraint.alternatives;
  const char *name = a->def ? a->def->name : "";
  if (ox_type_is_int(a->exact, 1) || strcmp(name, "bool") == 0)
    return (Spelling){"bool ", "ox_bool_attr(CTX, "};
  if (ox_type_class(a->exact) == OX_TYPE_INTEGER && ox_type_width(a->exact) <= 64)
    return (Spelling){"int64_t ",
                      ox_arena_format(arena, "ox_int_attr(CTX, ox_int_type(CTX, %u, %u), ",
                                      ox_type_width(a->exact), ox_type_sign(a->exact))};
  if (strcmp(name, "string") == 0 || strcmp(name, "symbol_name") == 0)
    return (Spelling){"const char *", "ox_string_attr(CTX, "};
  if (strcmp(name, "symbol") == 0)
    return (Spelling){"const char *", "SYMBOL("};
  if (a->kind && a->kind->is_enum && !a->kind->enum_def.separator)
    return (Spelling){"const char *", ox_arena_format(arena, "ox_enum_attr_named(CTX, \"%s\", ",
                                                      a->kind->def.name)};
  return (a->def ? !a->def->accepts_attr : a->kind && a->kind->is_type) ? type : any;
}

static void add_attribute(Function *f, const OxOpKind *kind, int index) {
  const OxSlot *slot = &kind->slots[index];
  if (slot->optional || index == kind->segment_slot)
    return;
  Spelling spelling = spell(f->arena, slot);
  const char *name = identifier(f->arena, ox_attr_bytes(slot->name));
  ox_buffer_format(&f->params, ", %s%s", spelling.type, name);
  ox_buffer_format(&f->checks, "  REQUIRE(%s, \"%s\", %s%s));\n", name, kind->def.name,
                   spelling.maker, name);
  ox_buffer_format(&f->body, "  ox_add_attr_at(builder, %d, attribute_%s);\n", index, name);
  if (strstr(spelling.maker, "ox_enum"))
    ox_buffer_format(&f->notes, " `%s` is a keyword of %s.", name,
                     slot->constraint.alternatives->kind->def.name);
}

// ---- Successors and regions ----

static void add_successors(Function *f, const OxOpKind *kind) {
  const char *at = kind->def.successors;
  for (size_t i = 0; i < kind->fixed_edges + (size_t)kind->more_edges; i++) {
    at += strspn(at, ", ");
    size_t size = strcspn(at, ",* ");
    const char *word = ox_arena_string(f->arena, at, size);
    const char *args = ox_arena_format(f->arena, "%s_args", word);
    at += size;
    if (i < kind->fixed_edges) {
      const char *block = declare(f, "OxBlock", word, OX_ONE);
      declare(f, "OxValue", args, OX_VARIADIC);
      ox_buffer_format(&f->body, "  ox_add_successor(builder, %s, %s, %s_count);\n", block, args,
                       args);
      continue;
    }
    const char *blocks = declare(f, "OxBlock", word, OX_VARIADIC);
    ox_buffer_format(&f->params, ", OxValue *const *%s, const size_t *%s_counts", args, args);
    ox_buffer_format(&f->body, "  SUCCESSORS(%s, %s_count, %s, %s_counts);\n", blocks, blocks, args,
                     args);
    ox_buffer_format(&f->notes, " `%s_counts` shares `%s` among `%s`; NULL gives each none.", args,
                     args, blocks);
  }
  if (kind->more_regions) {
    ox_buffer_text(&f->params, ", size_t more_regions");
    ox_buffer_text(&f->body, "  ox_add_regions(builder, more_regions);\n");
  }
}

// ---- The files ----

static void write_builder(const OxOpKind *kind, OxBuffer *header, OxBuffer *source) {
  OxContext *ctx = kind->ctx;
  Function f = {ox_arena_create(ctx), {.ctx = ctx}, {.ctx = ctx}, {.ctx = ctx}, {.ctx = ctx}};
  add_results(&f, kind);
  for (size_t g = 0; g < kind->operand_groups; g++)
    add_operand(&f, &kind->groups[g]);
  for (int slot = 0; slot < kind->slot_count; slot++)
    add_attribute(&f, kind, slot);
  add_successors(&f, kind);
  bool value = kind->fixed_results == 1 && !kind->loose_results && !kind->def.regions;
  const char *signature =
      ox_arena_format(f.arena, "%s *ox_build_%s(OxBuilder *builder%s)", value ? "OxValue" : "OxOp",
                      identifier(f.arena, kind->def.name), ox_buffer_string(&f.params));
  ox_buffer_format(header, "/// `%s`: %s%s\nOX_API %s;\n", kind->def.name,
                   kind->def.summary ? kind->def.summary : "", ox_buffer_string(&f.notes),
                   signature);
  ox_buffer_format(source,
                   "\n%s {\n%s  ox_begin(builder, \"%s\");\n%s  return ox_finish%s(builder);\n}\n",
                   signature, ox_buffer_string(&f.checks), kind->def.name,
                   ox_buffer_string(&f.body), value ? "_value" : "");
}

static const char header_start[] =
    "// Typed builders for the `%s` ops, generated from the dialect's table. Each inserts an op "
    "at\n"
    "// the builder's point, whose block then owns it, or reports a mistake and returns NULL.\n"
    "// ox_op_set_attr() adds the optional attributes, and ox_verify() checks the types.\n"
    "#ifndef OX_BUILDERS_%s_H\n#define OX_BUILDERS_%s_H\n\n#include "
    "<ox/ir/builder.h>\n\nOX_BEGIN_DECLS\n\n";

static bool generate(OxContext *ctx, const char *dialect, const char *header_path,
                     const char *source_path) {
  OxBuffer header = {.ctx = ctx}, source = {.ctx = ctx};
  if (!ox_check_dialect(ctx, dialect))
    return false;
  ox_buffer_format(&header, header_start, dialect, dialect, dialect);
  ox_buffer_format(&source, "#include \"generate/support.h\"\n#include <ox/builders/%s.h>\n",
                   dialect);
  const OxOpDef *op;
  for (size_t i = 0; (op = ox_dialect_op_at(ctx, dialect, i)); i++)
    write_builder(ox_find_op(ctx, op->name), &header, &source);
  return ox_buffer_text(&header, "\nOX_END_DECLS\n#endif\n") &&
         ox_write_file(ctx, header_path, header.data, header.size) &&
         ox_write_file(ctx, source_path, source.data, source.size);
}

int main(int argc, char **argv) {
  OxContext *ctx = ox_context_create();
  bool ok = argc == 4 && ox_register_llvm(ctx) && ox_register_nvvm(ctx) && ox_register_mir(ctx) &&
            generate(ctx, argv[1], argv[2], argv[3]);
  fputs(ox_context_take_diagnostics(ctx), stderr);
  ox_context_destroy(ctx);
  return !ok;
}
