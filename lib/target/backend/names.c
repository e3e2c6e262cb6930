// Names that PTX allows. A legal name stays. In any other, each byte that is not a letter, a digit
// or an underscore becomes `$` and two hex digits, so different names stay different, and separate
// modules agree on them.
#include "target/backend/job.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_plain(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

// ptxas keeps some words for itself, and the back ends number their own names after some stems.
static bool is_reserved(const char *name, size_t size) {
  static const char *const words[] = {"_", "$", "WARP_SZ", "function_name", "inlined_at"};
  static const char *const stems[] = {"param", "retval", "func_retval", "__local_depot",
                                      "prototype_"};
  for (size_t i = 0; i < OX_COUNT(words); i++)
    if (strcmp(name, words[i]) == 0)
      return true;
  size_t stem = size;
  while (stem && is_digit(name[stem - 1]))
    stem--;
  for (size_t i = 0; stem < size && i < OX_COUNT(stems); i++)
    if (strlen(stems[i]) == stem && memcmp(name, stems[i], stem) == 0)
      return true;
  return ox_starts_with(name, "$L__") ||
         (stem < size && stem > 7 && memcmp(name + stem - 7, "_param_", 7) == 0);
}

static bool is_legal(const char *name, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (!is_plain(name[i]) && name[i] != '$')
      return false;
  return size && !is_digit(name[0]) && !is_reserved(name, size);
}

static bool escape(OxBuffer *out, const char *name, size_t size) {
  bool ok = size || ox_buffer_text(out, "$$");
  bool first_too = is_digit(name[0]) || is_reserved(name, size);
  for (size_t i = 0; ok && i < size; i++)
    ok = is_plain(name[i]) && (i || !first_too)
             ? ox_buffer_append(out, &name[i], 1)
             : ox_buffer_format(out, "$%02X", (unsigned char)name[i]);
  return ok;
}

bool ox_ptx_name(OxBuffer *out, const char *name) {
  size_t size = strlen(name);
  return is_legal(name, size) ? ox_buffer_text(out, name) : escape(out, name, size);
}

static bool needs_new_name(const OxJob *job, const OxOp *op) {
  const OxAttr *name = ox_symbol_name(op);
  if (!name || is_legal(ox_attr_bytes(name), ox_attr_size(name)) ||
      ox_starts_with(ox_attr_bytes(name), "llvm.") || !ox_op_attr(op, "linkage"))
    return false;
  // Whoever compiles LLVM IR further renames the local symbols.
  return job->options.format != OX_TO_LLVM_IR || !ox_is_local_symbol(op);
}

static bool rename_symbol(OxJob *job, OxOp *op, OxMap *taken, OxMap *references) {
  OxAttr *old = ox_symbol_name(op), *name;
  OxBuffer *text = &job->log;
  text->size = 0;
  escape(text, ox_attr_bytes(old), ox_attr_size(old));
  OxOp *holder;
  while ((holder = ox_map_get(taken, name = ox_bytes_attr(job->ctx, text->data, text->size)))) {
    if (!ox_is_local_symbol(op)) {
      ox_op_error(op, "would be '%s' in PTX, which is another symbol's name", ox_attr_bytes(name));
      ox_report(job->ctx, OX_NOTE, ox_op_loc(holder), "the other symbol");
      return false;
    }
    ox_put_char(text, '$');
  }
  ox_map_set(taken, name, op);
  ox_map_set(references, ox_symbol_attr(job->ctx, old), ox_symbol_attr(job->ctx, name));
  return ox_op_set_attr(op, "sym_name", name);
}

void ox_update_references(OxOp *module, const OxMap *references) {
  for (OxOp *op = module; op; op = ox_walk_next(module, op)) {
    const char *slot_name;
    for (size_t slot = 0; (slot_name = ox_kind_slot_name(ox_op_kind(op), slot)); slot++) {
      OxAttr *old = ox_op_attr_at(op, slot), *renamed = old ? ox_map_get(references, old) : NULL;
      if (renamed)
        ox_op_set_attr(op, slot_name, renamed);
    }
  }
}

bool ox_legalize_names(OxJob *job) {
  OxMap *taken = ox_map_create(job->arena), *references = ox_map_create(job->arena);
  OX_VEC(OxOp *) illegal = {0};
  for (OxOp *op = ox_block_first(ox_op_body(job->module)); op; op = ox_op_next(op))
    if (needs_new_name(job, op))
      OX_PUSH(job->arena, illegal, op);
    else if (ox_symbol_name(op))
      ox_map_set(taken, ox_symbol_name(op), op);
  // Symbols that others can see choose first.
  for (int local = 0; local < 2; local++)
    for (size_t i = 0; i < illegal.count; i++)
      if (ox_is_local_symbol(illegal.items[i]) == local &&
          !rename_symbol(job, illegal.items[i], taken, references))
        return false;
  if (illegal.count)
    ox_update_references(job->module, references);
  return true;
}
