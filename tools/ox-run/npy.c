// NumPy's .npy files, versions 1.0 to 3.0. Fortran order and big-endian numbers are converted on
// reading. Files are written as numpy.save() writes them.
#include "run.h"

#include <ctype.h>
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, HEADER_ALIGNMENT = 64 };

bool array_measure(Array *array) {
  uint64_t count = 1U + array->complex;
  bool empty = false, huge = false;
  for (size_t i = 0; i < array->rank; i++) {
    empty |= !array->shape[i];
    huge |= __builtin_mul_overflow(count, array->shape[i], &count);
  }
  array->count = empty ? 0 : count;
  return empty || (!huge && count < (1ULL << 48) / array->scalar->size);
}

// ---- Reading ----

typedef struct Reader {
  OxContext *ctx;
  const char *path;
  const char *header; // a Python dictionary
  bool swapped, fortran;
} Reader;

static bool refuse(const Reader *r, const char *why) {
  return ox_error(r->ctx, OX_UNKNOWN_LOC, "%s: %s", r->path, why);
}

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t\r\n"); }

// The text of a key's value, or "" if there is none.
static const char *value_of(const Reader *r, const char *key) {
  const char *at = strstr(r->header, key);
  if (!at || !at[strlen(key)])
    return "";
  at = skip_spaces(at + strlen(key) + 1);
  return *at == ':' ? skip_spaces(at + 1) : "";
}

static bool read_dtype(Reader *r, Array *array) {
  const char *at = value_of(r, "descr");
  if (*at == '[')
    return refuse(r, "structured dtypes are not supported; save array.view(numpy.uint8)");
  if (*at != '\'' && *at != '"')
    return refuse(r, "the header has no 'descr'");
  const char *descr = at + 1, *code = descr + (*descr && strchr("<>|=", *descr));
  const char *codes = "biufc", *kind = *code ? strchr(codes, *code) : NULL;
  r->swapped = *descr == '>';
  if (kind) {
    char *end;
    array->complex = *kind == 'c';
    size_t size = strtoul(code + 1, &end, 10) / (1U + array->complex);
    if (*end == *at)
      array->scalar = scalar_of(array->complex ? FLOATING : (ScalarKind)(kind - codes), size);
  }
  return array->scalar ||
         ox_error(r->ctx, OX_UNKNOWN_LOC,
                  "%s: dtype '%.*s' is not supported; expected bool, an integer, or a float or "
                  "complex of 16 to 64 bits",
                  r->path, (int)strcspn(descr, "'\"\n"), descr);
}

static bool read_shape(Reader *r, Array *array) {
  const char *order = value_of(r, "fortran_order"), *at = value_of(r, "shape");
  r->fortran = strncmp(order, "True", 4) == 0;
  if (*at != '(' || (!r->fortran && strncmp(order, "False", 5) != 0))
    return refuse(r, "the header lacks 'shape' or 'fortran_order'");
  for (at = skip_spaces(at + 1); isdigit((unsigned char)*at) && array->rank < MAX_RANK;) {
    char *end;
    array->shape[array->rank++] = strtoull(at, &end, 10);
    at = skip_spaces(end + (*end == 'L')); // Python 2 wrote 3L
    at = skip_spaces(at + (*at == ','));
  }
  return (*at == ')' && array_measure(array)) || refuse(r, "the header's shape is not valid");
}

static void swap_bytes(Array *array) {
  size_t size = array->scalar->size;
  for (char *item = array->data; item != array->data + array_bytes(array); item += size)
    for (size_t i = 0; i < size / 2; i++) {
      char low = item[i];
      item[i] = item[size - 1 - i];
      item[size - 1 - i] = low;
    }
}

static void from_fortran_order(OxContext *ctx, Array *array) {
  size_t size = (size_t)array->scalar->size << array->complex, bytes = array_bytes(array);
  uint64_t index[MAX_RANK] = {0}, strides[MAX_RANK], offset = 0;
  for (size_t i = 0; i < array->rank; i++)
    strides[i] = i ? strides[i - 1] * array->shape[i - 1] : size;
  char *ordered = ox_alloc(ctx, bytes);
  for (size_t done = 0; done < bytes; done += size) {
    memcpy(ordered + done, array->data + offset, size);
    for (size_t i = array->rank; i--;) {
      offset += strides[i];
      if (++index[i] < array->shape[i])
        break;
      offset -= strides[i] * index[i];
      index[i] = 0;
    }
  }
  array->data = ordered;
}

bool npy_read(OxContext *ctx, const char *path, Array *array) {
  OxBuffer file = {.ctx = ctx};
  Reader r = {ctx, path};
  *array = (Array){0};
  if (!ox_read_file(&file, path))
    return false;
  if (file.size >= 2 && memcmp(file.data, "PK", 2) == 0)
    return refuse(&r, "this is a .npz archive; save the array with numpy.save()");
  if (file.size < MAGIC_SIZE + 6 || memcmp(file.data, magic, MAGIC_SIZE) != 0)
    return refuse(&r, "this is not a .npy file");
  char version = file.data[MAGIC_SIZE];
  if (version < 1 || version > 3)
    return refuse(&r, "only versions 1.0 to 3.0 of the .npy format are known");
  size_t width = version == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + width, length = 0;
  memcpy(&length, file.data + MAGIC_SIZE + 2, width);
  if (!length || length > file.size - start)
    return refuse(&r, "the header is cut short");
  r.header = file.data + start;
  array->data = file.data + start + length;
  array->data[-1] = 0; // the header's last character is a newline
  if (!read_dtype(&r, array) || !read_shape(&r, array))
    return false;
  if (array_bytes(array) > file.size - start - length)
    return ox_error(ctx, OX_UNKNOWN_LOC, "%s: the shape needs %zu bytes of data, but there are %zu",
                    path, array_bytes(array), file.size - start - length);
  if (r.swapped)
    swap_bytes(array);
  if (r.fortran)
    from_fortran_order(ctx, array);
  return true;
}

// ---- Writing ----

bool npy_write(OxContext *ctx, const char *path, const Array *array) {
  const Scalar *scalar = array->scalar;
  if (scalar->size > 8)
    return ox_error(ctx, OX_UNKNOWN_LOC, "%s: NumPy has no %s; use pairs of u64", path,
                    scalar->name);
  if (strcmp(scalar->name, "bf16") == 0)
    scalar = scalar_named("u16");
  OxBuffer file = {.ctx = ctx};
  ox_buffer_append(&file, "\x93NUMPY\1\0\0", MAGIC_SIZE + 4);
  ox_buffer_format(&file, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                   scalar->size == 1 ? '|' : '<', array->complex ? 'c' : "biuf"[scalar->kind],
                   scalar -> size << array -> complex);
  for (size_t i = 0; i < array->rank; i++)
    ox_buffer_format(&file, "%s%llu", i ? ", " : "", (unsigned long long)array->shape[i]);
  ox_buffer_text(&file, array->rank == 1 ? ",), }" : "), }");
  ox_buffer_format(&file, "%*s\n", (int)(HEADER_ALIGNMENT - 1 - file.size % HEADER_ALIGNMENT), "");
  memcpy(file.data + MAGIC_SIZE + 2, &(uint16_t){(uint16_t)(file.size - MAGIC_SIZE - 4)}, 2);
  ox_buffer_append(&file, array->data, array_bytes(array));
  bool ok = ox_write_file(ctx, path, file.data, file.size);
  ox_buffer_free(&file);
  return ok;
}
