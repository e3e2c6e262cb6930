// The writer's small change: errors, kept spellings, escaping and marks.
#include "writer.h"

#include <stdarg.h>
#include <stdio.h>

bool ox_ll_fail(Writer *w, const char *format, ...) {
  if (w->failed)
    return false;
  char message[1024];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(message, sizeof message, format, args);
  va_end(args);
  w->failed = true;
  return ox_op_error(w->op, "%s", message);
}

Text ox_ll_cut(Writer *w, size_t start) {
  size_t size = w->out.size - start;
  char *data = OX_NEW(w->arena, char, size + 32);
  if (size)
    memcpy(data, w->out.data + start, size);
  w->out.size = start;
  return (Text){data, size};
}

CacheEntry *ox_ll_cache_add(Writer *w, const void *key, uintptr_t role) {
  Cache *cache = &w->cache;
  if (++cache->count > cache->mask / 2) {
    Cache old = *cache;
    cache->mask = old.mask * 4 + 3;
    cache->entries = OX_NEW(w->arena, CacheEntry, cache->mask + 1);
    for (size_t i = 0; i <= old.mask; i++)
      if (old.entries[i].key)
        *cache_slot(cache, old.entries[i].key, old.entries[i].role) = old.entries[i];
  }
  CacheEntry *entry = cache_slot(cache, key, role);
  *entry = (CacheEntry){.key = key, .role = role};
  return entry;
}

// A spelling that failed is not cached, so that each function that uses it reports the error.
Text ox_ll_remember(Writer *w, size_t start, const void *key, uintptr_t role) {
  Text text = ox_ll_cut(w, start);
  if (!w->failed)
    ox_ll_cache_add(w, key, role)->text = text;
  return text;
}

void ox_ll_escaped(Writer *w, const char *bytes, size_t size) {
  static const char digits[] = "0123456789ABCDEF";
  char *at = ox_room(&w->out, 3 * size);
  for (size_t i = 0; i < size; i++) {
    unsigned char c = (unsigned char)bytes[i];
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
      *at++ = (char)c;
    } else {
      *at++ = '\\';
      *at++ = digits[c >> 4];
      *at++ = digits[c & 15];
    }
  }
  w->out.size = (size_t)(at - w->out.data);
}

void ox_ll_quoted(Writer *w, const OxAttr *string) {
  put_char(w, '"');
  ox_ll_escaped(w, ox_attr_bytes(string), ox_attr_size(string));
  put_char(w, '"');
}

static bool is_bare_name(const char *name, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char c = name[i];
    bool letter = ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '.' || c == '$';
    if (!letter && !(i && c >= '0' && c <= '9'))
      return false;
  }
  return true;
}

void ox_ll_name(Writer *w, char sigil, const OxAttr *name) {
  const char *bytes = ox_attr_bytes(name);
  size_t size = ox_attr_size(name);
  put_char(w, sigil);
  if (!size || memchr(bytes, 0, size))
    ox_ll_fail(w, "uses the name %s, but a name in LLVM IR is not empty and has no NUL",
               ox_attr_str(name));
  else if (is_bare_name(bytes, size))
    ox_put(&w->out, bytes, size);
  else
    ox_ll_quoted(w, name);
}

void ox_ll_mark(Writer *w, Mark mark, const OxAttr *attr) {
  char *at = ox_room(&w->out, MARK_SIZE);
  at[0] = MARK_BYTE;
  at[1] = (char)mark;
  memcpy(at + 2, (const void *)&attr, sizeof attr);
  memcpy(at + 2 + sizeof attr, &(uint32_t){ox_attr_id(attr)}, sizeof(uint32_t));
  w->out.size += MARK_SIZE;
}

OxAttr *ox_ll_take(Writer *w, size_t start) {
  OxAttr *text = ox_bytes_attr(w->ctx, w->out.data + start, w->out.size - start);
  w->out.size = start;
  return text;
}

void ox_ll_declare_since(Writer *w, OxAttr *name, size_t start) {
  ox_ll_mark(w, MARK_DECLARE, ox_array_attr(w->ctx, (OxAttr *[]){name, ox_ll_take(w, start)}, 2));
}

void ox_ll_mark_since(Writer *w, Mark mark, size_t start) {
  ox_ll_mark(w, mark, ox_ll_take(w, start));
}
