// The page: its sources from page/, built into the program, around the data as JSON.
#include "ox-explore/explore.h"

#include <string.h>

#define FILE_BYTES(name) ".incbin \"" OX_PAGE_FOLDER "/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
  __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" files    \
          ".byte 0\n.popsection");                                                                 \
  extern const char symbol[] // NOLINT(bugprone-macro-parentheses)

EMBED(page_html, FILE_BYTES("page.html"));
EMBED(page_style, FILE_BYTES("style.css"));
EMBED(page_script, FILE_BYTES("listing.js") FILE_BYTES("colours.js") FILE_BYTES("diff.js")
                       FILE_BYTES("kernels.js") FILE_BYTES("pane.js") FILE_BYTES("drawer.js")
                           FILE_BYTES("app.js"));

void json_string(OxBuffer *out, const char *text, size_t size) {
  size_t done = 0;
  ox_buffer_text(out, "\"");
  for (size_t i = 0; i < size; i++) {
    unsigned char c = (unsigned char)text[i];
    if (c >= ' ' && c != '"' && c != '\\' && c != '<')
      continue;
    ox_buffer_append(out, text + done, i - done);
    done = i + 1;
    if (c == '\n' || c == '\t' || c == '"')
      ox_buffer_text(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\\"");
    else
      ox_buffer_format(out, "\\u%04x", c);
  }
  ox_buffer_append(out, text + done, size - done);
  ox_buffer_text(out, "\"");
}

void json_field(OxBuffer *out, const char *name, const char *text) {
  ox_buffer_format(out, "\"%s\":", name);
  json_string(out, text, strlen(text));
  ox_buffer_text(out, ",");
}

void json_close(OxBuffer *out, const char *closing) {
  if (out->size && out->data[out->size - 1] == ',')
    out->size--;
  ox_buffer_text(out, closing);
}

void json_text(Exploration *e, OxBuffer *out, const char *text, size_t size) {
  const OxAttr *key = ox_bytes_attr(e->ctx, text, size);
  size_t *number = ox_map_get(e->text_numbers, key);
  if (!number) {
    number = ox_arena_alloc(e->arena, 1, sizeof *number);
    *number = e->text_count++;
    ox_map_set(e->text_numbers, key, number);
    json_string(&e->texts, text, size);
    ox_buffer_text(&e->texts, ",");
  }
  ox_buffer_format(out, "\"text\":%zu,", *number);
}

// Copies the template up to a marker, and returns what follows that.
static const char *copy_until(OxBuffer *out, const char *at, const char *marker) {
  const char *end = strstr(at, marker);
  ox_buffer_append(out, at, (size_t)(end - at));
  return end + strlen(marker);
}

typedef struct Page {
  Exploration *e;
  const char *stamp;
} Page;

static bool assemble(void *data) {
  Exploration *e = ((Page *)data)->e;
  const struct {
    const char *name;
    const OxBuffer *items;
  } arrays[] = {{"sources", &e->sources}, {"functions", &e->functions}, {"graphs", &e->graphs},
                {"builds", &e->builds},   {"problems", &e->problems},   {"texts", &e->texts}};
  OxBuffer out = {.ctx = e->ctx};
  const char *at = copy_until(&out, page_html, "@STYLE@");
  ox_buffer_text(&out, page_style);
  at = copy_until(&out, at, "@DATA@");
  ox_buffer_format(&out, "{%s", ox_buffer_string(&e->head));
  if (e->settings->stamp_file) {
    json_field(&out, "watch", e->settings->stamp_file);
    json_field(&out, "stamp", ((Page *)data)->stamp);
  }
  for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++) {
    ox_buffer_format(&out, "\"%s\":[", arrays[i].name);
    ox_buffer_append(&out, arrays[i].items->data, arrays[i].items->size);
    json_close(&out, "],");
  }
  json_close(&out, "}");
  at = copy_until(&out, at, "@SCRIPT@");
  ox_buffer_text(&out, page_script);
  ox_buffer_text(&out, at);
  return ox_write_file(e->ctx, e->settings->output, out.data, out.size);
}

bool write_page(Exploration *e, const char *stamp) {
  return ox_protect(e->ctx, assemble, &(Page){e, stamp});
}
