// The builtin attributes other than numbers, and enumerations.
#include "ir/implied.h"
#include "ir/internal.h"

#include <stdlib.h>

OxAttr *ox_unit_attr(OxContext *ctx) { return ctx->unit; }

OxAttr *ox_bytes_attr(OxContext *ctx, const void *bytes, size_t size) {
  return ox_intern(ctx, &(OxNodeKey){.cls = OX_ATTR_STRING, .data = bytes, .size = size});
}

OxAttr *ox_string_attr(OxContext *ctx, const char *text) {
  return text ? ox_bytes_attr(ctx, text, strlen(text)) : ox_refuse(ctx, "a string is NULL");
}

static OxAttr *composite(OxContext *ctx, OxClass cls, OxAttr *const *parts, size_t count,
                         int64_t word) {
  for (size_t i = 0; i < count; i++)
    if (!parts || !parts[i])
      return ox_refuse(ctx, "an attribute was given a NULL part");
  return ox_intern(ctx, &(OxNodeKey){.cls = cls, .parts = parts, .count = count, .word = word});
}

OxAttr *ox_array_attr(OxContext *ctx, OxAttr *const *items, size_t count) {
  return composite(ctx, OX_ATTR_ARRAY, items, count, 0);
}

OxAttr *ox_symbol_named(OxContext *ctx, const char *name) {
  return ox_symbol_attr(ctx, ox_string_attr(ctx, name));
}

OxAttr *ox_symbol_attr(OxContext *ctx, OxAttr *name) {
  if (ox_attr_class(name) != OX_ATTR_STRING)
    return ox_refuse(ctx, "a symbol's name must be a string");
  return composite(ctx, OX_ATTR_SYMBOL, &name, 1, 0);
}

OxAttr *ox_nested_symbol_attr(OxContext *ctx, OxAttr *outer, OxAttr *inner) {
  return composite(ctx, OX_ATTR_SYMBOL, (OxAttr *[]){outer, inner}, 2, 0);
}

OxAttr *ox_distinct_attr(OxContext *ctx, OxAttr *wrapped) {
  int64_t serial = __atomic_add_fetch(&ctx->distinct_count, 1, __ATOMIC_RELAXED);
  return composite(ctx, OX_ATTR_DISTINCT, &wrapped, 1, serial);
}

static int compare_names(const void *left, const void *right) {
  const OxAttr *a = *(OxAttr *const *)left, *b = *(OxAttr *const *)right;
  int order = memcmp(a->data, b->data, OX_MIN(a->size, b->size));
  return order ? order : (a->size > b->size) - (a->size < b->size);
}

OxAttr *ox_dict_attr(OxContext *ctx, OxAttr *const *pairs, size_t count) {
  bool sorted = true;
  for (size_t i = 0; i < count; i++) {
    if (!pairs || ox_attr_class(pairs[2 * i]) != OX_ATTR_STRING || !pairs[2 * i]->size)
      return ox_refuse(ctx, "a dictionary's names must be strings that are not empty");
    if (i && pairs[2 * i] == pairs[2 * i - 2])
      return ox_refuse(ctx, "duplicate key '%s' in a dictionary", ox_attr_bytes(pairs[2 * i]));
    sorted &= i == 0 || compare_names(&pairs[2 * i - 2], &pairs[2 * i]) < 0;
  }
  if (sorted)
    return composite(ctx, OX_ATTR_DICT, pairs, 2 * count, 0);
  OxAttr **copy = ox_alloc(ctx, 2 * count * sizeof *copy);
  if (!copy)
    return NULL;
  memcpy(copy, pairs, 2 * count * sizeof *copy);
  qsort(copy, count, 2 * sizeof *copy, compare_names);
  OxAttr *dict = ox_dict_attr(ctx, copy, count);
  ox_free(ctx, copy);
  return dict;
}

OxAttr *ox_dict_with(OxContext *ctx, OxAttr *dict, const char *name, OxAttr *value) {
  if (dict && dict->cls != OX_ATTR_DICT)
    return ox_refuse(ctx, "expected a dictionary, not %s", ox_attr_str(dict));
  OxAttr *key = ox_string_attr(ctx, name);
  size_t old = dict ? dict->count : 0, count = 0;
  OxAttr **pairs = key ? ox_alloc(ctx, (old + 2) * sizeof *pairs) : NULL;
  if (!pairs)
    return NULL;
  for (size_t i = 0; i < old; i += 2)
    if (dict->parts[i] != key) {
      pairs[count++] = dict->parts[i];
      pairs[count++] = dict->parts[i + 1];
    }
  pairs[count] = key;
  pairs[count + 1] = value;
  dict = ox_dict_attr(ctx, pairs, count / 2 + (value != NULL));
  ox_free(ctx, pairs);
  return dict;
}

// ---- Dense data ----

size_t ox_element_size(const OxType *element) {
  bool is_complex = ox_type_class(element) == OX_TYPE_COMPLEX;
  unsigned width = ox_type_width(is_complex ? ox_type_element(element) : element);
  return width <= 128 ? (size_t)(width + 7) / 8 << is_complex : 0;
}

OxAttr *ox_dense_attr(OxContext *ctx, OxType *type, const void *bytes, size_t size) {
  size_t stride = ox_element_size(ox_type_element(type));
  int64_t length = ox_type_length(type);
  if (!stride || length < 0 || ox_type_class(type) == OX_TYPE_COMPLEX)
    return ox_refuse(ctx, "dense data needs a vector or tensor of numbers with a fixed shape");
  if (size != stride && (size % stride || size / stride != (uint64_t)length))
    return ox_refuse(ctx, "%zu bytes do not fill %s", size, ox_type_str(type));
  if (size > stride && memcmp(bytes, (const char *)bytes + stride, size - stride) == 0)
    size = stride;
  return ox_intern(ctx, &(OxNodeKey){OX_ATTR_DENSE, .type = type, .word = length, .data = bytes,
                                     .size = length ? size : 0});
}

OxAttr *ox_dense_array_attr(OxContext *ctx, OxType *element, const void *items, size_t count) {
  size_t stride = ox_element_size(element);
  unsigned width = ox_type_width(element);
  if (!stride || !width || (width % 8 && width != 1) || ox_type_class(element) == OX_TYPE_INDEX)
    return ox_refuse(
        ctx, "a dense array holds integers or floats of up to 128 bits, in whole bytes, or i1");
  return ox_intern(ctx, &(OxNodeKey){OX_ATTR_DENSE_ARRAY, .type = element, .word = (int64_t)count,
                                     .data = items, .size = count * stride});
}

static OxType *dense_element(const OxAttr *attr) {
  return (OxType *)(attr->cls == OX_ATTR_DENSE ? attr->type->parts[0] : attr->type);
}

static bool is_dense(const OxAttr *attr) { return attr && OX_IS_DENSE(attr); }

bool ox_attr_is_splat(const OxAttr *attr) {
  return ox_attr_class(attr) == OX_ATTR_DENSE && attr->size == ox_element_size(dense_element(attr));
}

static const unsigned char *element_bytes(const OxAttr *attr, size_t index) {
  size_t stride = ox_element_size(dense_element(attr));
  return (const unsigned char *)attr->data + (attr->size == stride ? 0 : index * stride);
}

static void read_number(const unsigned char *at, const OxType *type, uint64_t words[2]) {
  words[0] = words[1] = 0;
  for (size_t i = 0; i * 8 < ox_type_width(type); i++)
    words[i / 8] |= (uint64_t)at[i] << i % 8 * 8;
}

int64_t ox_attr_int_at(const OxAttr *attr, size_t index) {
  if (!is_dense(attr))
    return ox_attr_int(ox_attr_at(attr, index));
  OxType *element = dense_element(attr);
  if (index >= (size_t)attr->word || !ox_type_width(element))
    return 0;
  if (attr->cls == OX_ATTR_DENSE_ARRAY && OX_NODE(element)->word == 32) // i32, as for most indices
    return ((const int32_t *)attr->data)[index];
  uint64_t words[2];
  read_number(element_bytes(attr, index), element, words);
  unsigned spare = 64 - OX_MIN(ox_type_width(element), 64U);
  if (spare == 63 || ox_type_sign(element) == OX_UNSIGNED)
    return (int64_t)(words[0] << spare >> spare);
  return (int64_t)(words[0] << spare) >> spare;
}

// ---- Queries ----

const char *ox_attr_bytes(const OxAttr *attr) {
  if (ox_attr_class(attr) == OX_ATTR_SYMBOL)
    attr = attr->parts[0];
  if (ox_attr_class(attr) != OX_ATTR_STRING && !is_dense(attr))
    return NULL;
  return attr->data ? attr->data : "";
}

size_t ox_attr_size(const OxAttr *attr) {
  if (ox_attr_class(attr) == OX_ATTR_SYMBOL)
    attr = attr->parts[0];
  return ox_attr_class(attr) == OX_ATTR_STRING || is_dense(attr) ? attr->size : 0;
}

static OxAttr *number_at(const unsigned char *at, OxType *type) {
  uint64_t words[2];
  read_number(at, type, words);
  return ox_bits_attr(ox_type_context(type), type, words, 2);
}

// A complex element is an array of its two parts.
OxAttr *ox_dense_at(const OxAttr *attr, size_t index) {
  const unsigned char *at = element_bytes(attr, index);
  OxType *part = ox_type_element(dense_element(attr));
  if (!part)
    return number_at(at, dense_element(attr));
  OxAttr *parts[] = {number_at(at, part), number_at(at + ox_element_size(part), part)};
  return ox_array_attr(attr->ctx, parts, 2);
}

OxAttr *ox_dict_name(const OxAttr *dict, size_t index) {
  bool has = ox_attr_class(dict) == OX_ATTR_DICT && index < dict->count / 2;
  return has ? dict->parts[2 * index] : NULL;
}

static inline bool is_spelt(const OxAttr *string, const char *text, size_t size) {
  return string->size == size && *(const char *)string->data == *text &&
         memcmp(string->data, text, size) == 0;
}

size_t ox_param_index(const OxAttr *attr, const char *name) {
  size_t size = strlen(name), i = 0;
  while (i < attr->count && !is_spelt(attr->kind->slots[i].name, name, size))
    i++;
  return i;
}

OxAttr *ox_attr_find(const OxAttr *attr, const char *name) {
  if (attr && attr->kind)
    return ox_attr_at(attr, ox_param_index(attr, name));
  if (ox_attr_class(attr) != OX_ATTR_DICT)
    return NULL;
  size_t size = strlen(name);
  for (size_t i = 0; i < attr->count; i += 2)
    if (is_spelt(attr->parts[i], name, size))
      return attr->parts[i + 1];
  return NULL;
}

const char *ox_attr_name(const OxAttr *attr) {
  return attr && attr->kind ? attr->kind->def.name : NULL;
}

// ---- Enumerations ----

bool ox_enum_holds(const OxAttrKind *kind, int64_t value) {
  int64_t all = 0;
  for (size_t i = 0; i < kind->case_count; i++) {
    if (kind->cases[i].value == value)
      return true;
    all |= kind->cases[i].value;
  }
  return kind->enum_def.separator && !(value & ~all);
}

OxAttr *ox_enum_value(const OxAttrKind *kind, int64_t value) {
  OxContext *ctx = kind->dialect->ctx;
  if (kind->enum_def.width)
    return ox_int_attr(ctx, ox_int_type(ctx, kind->enum_def.width, OX_SIGNLESS), value);
  return ox_intern(ctx, &(OxNodeKey){.cls = OX_ATTR_DIALECT, .kind = kind, .word = value});
}

OxAttr *ox_enum_attr(OxContext *ctx, const char *name, int64_t value) {
  const OxAttrKind *kind = ox_require_attr_kind(ctx, OX_SPACE_ATTR, name);
  if (kind && !ox_enum_holds(kind, value))
    return ox_refuse(ctx, "%lld is not a case of '%s'", (long long)value, name);
  return kind ? ox_enum_value(kind, value) : NULL;
}

OxAttr *ox_enum_attr_named(OxContext *ctx, const char *name, const char *keyword) {
  const OxAttrKind *kind = ox_require_attr_kind(ctx, OX_SPACE_ATTR, name);
  for (size_t i = 0; kind && i < kind->case_count; i++)
    if (strcmp(kind->cases[i].keyword, keyword) == 0)
      return ox_enum_value(kind, kind->cases[i].value);
  return kind ? ox_refuse(ctx, "'%s' is not a case of '%s'", keyword, name) : NULL;
}

const char *ox_enum_keyword(OxContext *ctx, const char *name, int64_t value) {
  const OxAttrKind *kind = ox_require_attr_kind(ctx, OX_SPACE_ATTR, name);
  for (size_t i = 0; kind && i < kind->case_count; i++)
    if (kind->cases[i].value == value)
      return kind->cases[i].keyword;
  return NULL;
}
