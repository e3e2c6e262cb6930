// Growable bytes. A buffer always keeps one byte spare, for the NUL of ox_buffer_string().
#include "ir/internal.h"

#include <stdio.h>

bool ox_buffer_reserve(OxBuffer *buffer, size_t extra) {
  if (buffer->capacity - buffer->size > extra)
    return true;
  if (extra > PTRDIFF_MAX / 2)
    return ox_out_of_memory(buffer->ctx) != NULL;
  size_t capacity = OX_MAX(buffer->size + extra + 256, buffer->capacity * 2);
  char *data = ox_realloc(buffer->ctx, buffer->data, capacity);
  if (!data)
    return false;
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

bool ox_buffer_append(OxBuffer *buffer, const void *bytes, size_t size) {
  if (!ox_buffer_reserve(buffer, size))
    return false;
  if (size)
    ox_put(buffer, bytes, size);
  return true;
}

bool ox_buffer_text(OxBuffer *buffer, const char *text) {
  return ox_buffer_append(buffer, text, strlen(text));
}

char *ox_write_large_uint(char *to, uint64_t value) {
  char *end = ox_write_uint(to, value / 10);
  *end = (char)('0' + value % 10);
  return end + 1;
}

bool ox_buffer_uint(OxBuffer *buffer, uint64_t value) {
  if (!ox_buffer_reserve(buffer, 20))
    return false;
  ox_put_uint(buffer, value);
  return true;
}

bool ox_buffer_int(OxBuffer *buffer, int64_t value) {
  if (value >= 0)
    return ox_buffer_uint(buffer, (uint64_t)value);
  return ox_buffer_append(buffer, "-", 1) && ox_buffer_uint(buffer, -(uint64_t)value);
}

bool ox_buffer_vformat(OxBuffer *buffer, const char *format, va_list args) {
  for (size_t size = 64; ox_buffer_reserve(buffer, size);) {
    va_list copy;
    va_copy(copy, args);
    size_t room = buffer->capacity - buffer->size;
    int written = vsnprintf(buffer->data + buffer->size, room, format, copy);
    va_end(copy);
    if (written < 0)
      return false;
    size = (size_t)written;
    if (size < room) {
      buffer->size += size;
      return true;
    }
  }
  return false;
}

bool ox_buffer_format(OxBuffer *buffer, const char *format, ...) {
  va_list args;
  va_start(args, format);
  bool ok = ox_buffer_vformat(buffer, format, args);
  va_end(args);
  return ok;
}

const char *ox_buffer_string(OxBuffer *buffer) {
  if (!buffer->data)
    return "";
  buffer->data[buffer->size] = 0;
  return buffer->data;
}

void ox_buffer_free(OxBuffer *buffer) {
  ox_free(buffer->ctx, buffer->data);
  *buffer = (OxBuffer){.ctx = buffer->ctx};
}
