// Sending diagnostics to the handler, and rendering them as text.
#include "ir/internal.h"

#include <stdio.h>

enum { SHOWN_COLUMNS = 160 };

static bool is_continuation(char c) { return ((unsigned char)c & 0xc0) == 0x80; }

// The bytes of the character at `at`; 0 for a control character, or for what is not UTF-8.
static size_t printable_length(const unsigned char *at, size_t left) {
  if (*at < 0x80)
    return *at >= ' ' || *at == '\t';
  size_t length = *at < 0xc2 || *at > 0xf4 ? 0 : 2U + (*at >= 0xe0) + (*at >= 0xf0);
  for (size_t i = 1; i < length; i++)
    if (i == left || !is_continuation((char)at[i]))
      return 0;
  return length;
}

// Shows the line, or a window on a long one, with a caret under the place.
static bool render_line(OxBuffer *out, const char *line, size_t size, size_t offset, bool colour) {
  size_t start = offset > SHOWN_COLUMNS - 20 ? offset - SHOWN_COLUMNS / 2 : 0;
  size_t end = OX_MIN(size, start + SHOWN_COLUMNS);
  while (start > 0 && is_continuation(line[start]))
    start--;
  while (end < size && end < start + SHOWN_COLUMNS + 8 && is_continuation(line[end]))
    end++;
  if (!ox_buffer_reserve(out, 2 * (end - start) + 64))
    return false;
  ox_put_text(out, start ? "..." : "");
  for (size_t i = start, length; i < end; i += length ? length : 1) {
    length = printable_length((const unsigned char *)line + i, end - i);
    ox_put(out, length ? line + i : "?", length ? length : 1);
  }
  ox_put_text(out, end < size ? "...\n" : "\n");
  ox_put_text(out, start ? "   " : "");
  for (size_t i = start; i < OX_MIN(offset, end); i++)
    if (!is_continuation(line[i]))
      ox_put_char(out, line[i] == '\t' ? '\t' : ' ');
  ox_put_text(out, colour ? "\033[1;32m^\033[0m\n" : "^\n");
  return true;
}

bool ox_render_diagnostic(OxBuffer *out, OxSeverity severity, OxLoc loc, const char *message,
                          bool colour) {
  static const char *const words[] = {"error", "warning", "note", "remark"};
  static const char *const colours[] = {"\033[1;31m", "\033[1;35m", "\033[1;36m", "\033[1;34m"};
  const char *file, *bold = colour ? "\033[1m" : "", *plain = colour ? "\033[0m" : "";
  unsigned line, column;
  if (ox_loc_position(out->ctx, loc, &file, &line, &column) &&
      !ox_buffer_format(out, "%s%s:%u:%u:%s ", bold, file, line, column, plain))
    return false;
  if (!ox_buffer_format(out, "%s%s:%s %s\n", colour ? colours[severity & 3] : "",
                        words[severity & 3], plain, message))
    return false;
  size_t size, offset;
  const char *text = ox_source_line(out->ctx, loc, &size, &offset);
  return !text || render_line(out, text, size, offset, colour);
}

void ox_context_set_handler(OxContext *ctx, OxDiagnosticHandler handler, void *data) {
  ctx->handler = handler;
  ctx->handler_data = data;
}

const char *ox_context_take_diagnostics(OxContext *ctx) {
  const char *text = ox_buffer_string(&ctx->collected);
  if (ctx->lost_diagnostics && !*text)
    text = "error: out of memory\n";
  ctx->collected.size = 0;
  ctx->lost_diagnostics = false;
  return text;
}

static void hold(OxWorker *w, OxSeverity severity, OxLoc loc, const char *message) {
  size_t size = strlen(message) + 1;
  OxHeldDiagnostic *held = ox_try_alloc(w->ctx, sizeof *held + size);
  if (!held) {
    w->lost_memory = true;
    return;
  }
  *held = (OxHeldDiagnostic){NULL, severity, loc};
  memcpy(held->message, message, size);
  *w->held_end = held;
  w->held_end = &held->next;
}

void ox_report(OxContext *ctx, OxSeverity severity, OxLoc loc, const char *message) {
  OxWorker *w = ox_worker(ctx);
  w->errors += severity == OX_ERROR;
  if (ctx->parallel) {
    hold(w, severity, loc, message);
    return;
  }
  // A report is often the last thing that failing work does, so lack of memory must not abandon it.
  OxGuard *guard = ox_guard;
  ox_guard = NULL;
  if (ctx->handler)
    ctx->handler(ctx->handler_data, ctx, severity, loc, message);
  else if (!ox_render_diagnostic(&ctx->collected, severity, loc, message, false))
    ctx->lost_diagnostics = true;
  ox_guard = guard;
}

void ox_vreport(OxContext *ctx, OxSeverity severity, OxLoc loc, const char *op_name,
                const char *format, va_list args) {
  OxBuffer text = {.ctx = ctx};
  if ((!op_name || ox_buffer_format(&text, "'%s' op ", op_name)) &&
      ox_buffer_vformat(&text, format, args))
    ox_report(ctx, severity, loc, ox_buffer_string(&text));
  ox_buffer_free(&text);
}

#define REPORT(ctx, severity, loc, op_name)                                                        \
  do {                                                                                             \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    ox_vreport(ctx, severity, loc, op_name, format, args);                                         \
    va_end(args);                                                                                  \
  } while (0)

void ox_reportf(OxContext *ctx, OxSeverity severity, OxLoc loc, const char *format, ...) {
  REPORT(ctx, severity, loc, NULL);
}

bool ox_error(OxContext *ctx, OxLoc loc, const char *format, ...) {
  REPORT(ctx, OX_ERROR, loc, NULL);
  return false;
}

bool ox_op_error(const OxOp *op, const char *format, ...) {
  if (!op)
    return false;
  REPORT(ox_op_context(op), OX_ERROR, op->loc, ox_op_kind(op)->def.name);
  return false;
}

void *ox_refuse(OxContext *ctx, const char *format, ...) {
  REPORT(ctx, OX_ERROR, ox_worker(ctx)->loc, NULL);
  return NULL;
}
