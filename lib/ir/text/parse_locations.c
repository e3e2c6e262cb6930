// The quick way to read the definitions of locations, which are most of the lines in a file with
// debug information. Each needs a few places in memory that are not in the cache, so a run of lines
// is read first, those places are fetched side by side, and only then are the locations made.
//
// It knows the forms that printers write. The general parser takes any other line, and any error.
#include "ir/text/parser.h"

enum { RUN = 48 };

typedef struct Row {
  const char *start, *end;
  OxAliasName name, uses[2]; // a use counts where its part is NULL
  OxAttr *parts[2];
  uint32_t range[4];
  OxNodeKey key;
} Row;

// Each of these gives the end of what it has read, or NULL.

OX_QUICK const char *text(const char *at, const char *wanted) {
  return at && memcmp(at, wanted, strlen(wanted)) == 0 ? at + strlen(wanted) : NULL;
}

OX_QUICK const char *alias(OxParser *p, const char *at, OxAliasName *name) {
  if (!at || *at != '#')
    return NULL;
  *name = ox_alias_name(p, at, &at);
  return at;
}

OX_QUICK const char *number(const char *at, uint32_t *value) {
  const char *end = at ? ox_short_number(at, value) : NULL;
  return end == at ? NULL : end;
}

static const char *string(OxParser *p, const char *at, OxAttr **value) {
  size_t size = strcspn(at, "\"\\\n\r");
  return at[size] == '"' && (*value = ox_recent_string(p, at, size)) ? at + size + 1 : NULL;
}

static const char *scan(OxParser *p, const char *at, Row *row) {
  const char *rest;
  row->start = at;
  row->parts[0] = row->parts[1] = NULL;
  row->key = (OxNodeKey){.parts = row->parts, .count = 2};
  // Any other name might be one that an alias cannot have.
  if (!text(at, "#loc") || !(at = text(alias(p, at, &row->name), " = loc(")) || row->name >> 32)
    return NULL;
  if ((rest = text(at, "callsite("))) {
    row->key.cls = OX_LOC_CALL_SITE;
    return text(alias(p, text(alias(p, rest, &row->uses[0]), " at "), &row->uses[1]), "))");
  }
  if ((rest = text(at, "fused<"))) {
    row->key.cls = OX_LOC_FUSED;
    return text(alias(p, text(alias(p, rest, &row->uses[0]), ">["), &row->uses[1]), "])");
  }
  if (*at != '"' || !(at = string(p, at + 1, &row->parts[0])))
    return NULL;
  if (*at == '(') {
    row->key.cls = OX_LOC_NAMED;
    return text(alias(p, at + 1, &row->uses[1]), "))");
  }
  at = text(number(text(number(text(at, ":"), &row->range[0]), ":"), &row->range[1]), ")");
  memcpy(row->range + 2, row->range, sizeof row->range / 2);
  row->key = ox_file_loc_key(row->parts, row->range);
  return at;
}

static inline bool find_parts(OxParser *p, Row *row) {
  for (size_t i = 0; i < row->key.count; i++)
    if (!row->parts[i] && !(row->parts[i] = ox_find_alias(p, row->uses[i])))
      return false;
  return true;
}

static bool define(OxParser *p, Row *row) {
  OxAttr **place = ox_alias_place(p, row->name);
  OxClass cls = row->key.cls;
  if (*place || !find_parts(p, row) ||
      (cls != OX_LOC_FILE && row->parts[1]->cls < OX_LOC_UNKNOWN) ||
      (cls == OX_LOC_CALL_SITE && row->parts[0]->cls < OX_LOC_UNKNOWN))
    return false;
  ox_blame(p, row->start);
  return (*place = ox_intern(p->ctx, &row->key)) != NULL;
}

size_t ox_parse_plain_locations(OxParser *p) {
  Row rows[RUN];
  size_t count = 0, done = 0;
  for (const char *at = p->cur; count < RUN && (at = scan(p, at, &rows[count])); count++) {
    __builtin_prefetch(at + 4096);
    rows[count].end = at;
    at += *at == '\r';
    at += *at == '\n';
  }
  for (Row *row = rows; row < rows + count; row++)
    if (find_parts(p, row))
      ox_intern_soon(p->ctx, &row->key);
  while (done < count && define(p, &rows[done]))
    done++;
  if (done)
    ox_advance(p, rows[done - 1].end);
  return done;
}
