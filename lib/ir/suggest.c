// "Did you mean": the known name that is fewest edits away from a wrong one.
#include "ir/internal.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST = 96 };

// Counts insertions, deletions, changes and swaps of neighbours, without regard to case.
static size_t distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  uint8_t rows[3][LONGEST + 1];
  for (size_t i = 0; i <= a_size; i++)
    for (size_t k = 0; k <= b_size; k++) {
      const uint8_t *above = rows[(i + 2) % 3];
      int best = (int)(i + k);
      if (i && k) {
        best = OX_MIN(above[k], rows[i % 3][k - 1]) + 1;
        int differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[k - 1]);
        best = OX_MIN(best, above[k - 1] + differs);
      }
      if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
        best = OX_MIN(best, rows[(i + 1) % 3][k - 2] + 1);
      rows[i % 3][k] = (uint8_t)best;
    }
  return rows[a_size % 3][b_size];
}

static const char *suggest(OxContext *ctx, const char *name) {
  ox_lock(ctx);
  const char *text = ox_arena_format(ctx->arena, "; did you mean '%s'?", name);
  ox_unlock(ctx);
  return text ? text : "";
}

const char *ox_did_you_mean(OxContext *ctx, const char *wrong, const char *(*next_name)(void *data),
                            void *data) {
  if (!wrong)
    return "";
  size_t size = strlen(wrong);
  const char *dot = strchr(wrong, '.'), *best = NULL;
  // A dialect's name is no evidence of what was meant.
  size_t telling = dot ? strlen(dot + 1) : size, least = OX_MIN(telling / 3, 2U) + 2;
  for (const char *name; size <= LONGEST && (name = next_name(data));) {
    size_t other = strlen(name);
    if (other > LONGEST || OX_MAX(size, other) - OX_MIN(size, other) >= least)
      continue;
    size_t edits = distance(wrong, size, name, other);
    if (edits < least && edits < size) {
      least = edits;
      best = name;
    }
  }
  return best ? suggest(ctx, best) : "";
}

// ---- Misspelt attributes ----

typedef struct AttrNames {
  const OxOpKind *kind;
  size_t slot;
  const char *common;
} AttrNames;

static const char *next_attr_name(void *data) {
  AttrNames *names = data;
  if (names->slot < names->kind->slot_count)
    return ox_attr_bytes(names->kind->slots[names->slot++].name);
  OxSpan word = ox_next_word(&names->common);
  return word.size ? ox_attr_bytes(ox_bytes_attr(names->kind->ctx, word.data, word.size)) : NULL;
}

// One name may also be the start of the other, as with `align` and `alignment`.
static const char *longer_or_shorter(const OxOpKind *kind, const char *name) {
  for (size_t i = 0; i < kind->slot_count; i++) {
    const char *known = ox_attr_bytes(kind->slots[i].name);
    size_t common = OX_MIN(strlen(known), strlen(name));
    if (common >= 5 && strncmp(known, name, common) == 0 && !strchr(name, '_'))
      return suggest(kind->ctx, known);
  }
  return NULL;
}

// A name with a dot belongs to a dialect or a frontend, and one of a letter or two resembles any.
static const char *misspelling(const OxProps *props, const char **name) {
  const OxDialectDef *dialect = props->kind->dialect_def;
  const char *common = dialect ? dialect->common_attributes : NULL;
  for (size_t i = 0; common && i < ox_attr_count(props->extra); i++) {
    *name = ox_attr_bytes(ox_dict_name(props->extra, i));
    if (strchr(*name, '.') || strlen(*name) < 3 || ox_has_word(common, *name))
      continue;
    const char *hint = ox_did_you_mean(props->kind->ctx, *name, next_attr_name,
                                       &(AttrNames){props->kind, 0, common});
    char flag[LONGEST]; // the syntax spells `is_volatile` as `volatile`
    snprintf(flag, sizeof flag, "is_%s", *name);
    if (*hint || *(hint = ox_did_you_mean(props->kind->ctx, flag, next_attr_name,
                                          &(AttrNames){props->kind, 0, ""})))
      return hint;
    if ((hint = longer_or_shorter(props->kind, *name)))
      return hint;
  }
  return NULL;
}

// Ops share their attributes, so the context's few sets of them tell whether a walk is needed.
static bool has_misspelling(const OxContext *ctx) {
  const OxSetTable *table = ctx->props.table;
  const char *name;
  for (size_t i = 0; i <= table->mask; i++)
    if (table->marks[i] && misspelling(table->entries[i], &name))
      return true;
  return false;
}

bool ox_check_attr_names(OxOp *root, OxSeverity severity) {
  bool ok = root != NULL;
  if (!ok || !has_misspelling(ox_op_context(root)))
    return ok;
  OX_WALK(op, root) {
    const char *name, *hint = misspelling(op->props, &name);
    if (hint)
      ox_reportf(ox_op_context(op), severity, ox_op_loc(op), "'%s' op has no attribute '%s'%s",
                 ox_op_name(op), name, hint);
    ok &= !hint || severity != OX_ERROR;
  }
  return ok;
}
