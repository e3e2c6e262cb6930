#include "ox-opt/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Expectation {
  struct Expectation *next;
  OxSeverity severity;
  long line; // 0 for a diagnostic without a place, -1 for the next line without an expectation
  unsigned written_at;
  const char *text;
  bool met;
} Expectation;

struct Expectations {
  OxContext *ctx;
  const char *name;
  Expectation *list, **end;
  bool failed;
};

static const char *const severities[] = {"error", "warning", "note", "remark"};

static void complain(Expectations *all, unsigned line, const char *format, const char *a,
                     const char *b) {
  fprintf(stderr, "%s:%u: error: %s %s: %s\n", all->name, line, format, a, b);
  all->failed = true;
}

// Reads the expectation on one line, and says whether there is one.
static bool read_line(Expectations *all, OxArena *arena, char *line, unsigned number, long above) {
  char *at = strstr(line, "expected-");
  for (int i = 0; at && i < 4; i++) {
    if (strncmp(at + 9, severities[i], strlen(severities[i])) != 0)
      continue;
    at += 9 + strlen(severities[i]);
    at += strspn(at, " \t");
    char *open = strstr(at, "{{"), *close = open ? strstr(open, "}}") : NULL;
    if (!close || (*at != '@' && at != open)) {
      complain(all, number, "expected", "an optional @place and {{text}} after", severities[i]);
      return false;
    }
    while (close[2] == '}')
      close++;
    Expectation *e = *all->end = ox_arena_alloc(arena, 1, sizeof *e);
    all->end = &e->next;
    *e = (Expectation){NULL,
                       (OxSeverity)i,
                       number,
                       number,
                       ox_arena_string(arena, open + 2, (size_t)(close - open - 2)),
                       false};
    if (*at == '@')
      e->line = at[1] == 'a'   ? above
                : at[1] == 'b' ? -1
                : at[1] == 'u' ? 0
                               : e->line + strtol(at + 1, NULL, 10);
    return *at == '@';
  }
  return false;
}

static void match(void *data, OxContext *ctx, OxSeverity severity, OxLoc loc, const char *message) {
  Expectations *all = data;
  const char *file;
  unsigned line = 0, column;
  ox_loc_position(ctx, loc, &file, &line, &column);
  Expectation *found = NULL;
  for (Expectation *e = all->list; e; e = e->next)
    if (e->severity == severity && e->line == line && strstr(message, e->text) &&
        (!found || found->met))
      found = e;
  if (found)
    found->met = true;
  else if (severity != OX_NOTE) // a note need not be expected
    complain(all, line, "unexpected", severities[severity], message);
}

Expectations *expect_begin(OxContext *ctx, const char *name, unsigned first_line, const char *text,
                           size_t size) {
  OxArena *arena = ox_arena_create(ctx);
  Expectations *all = ox_arena_alloc(arena, 1, sizeof *all);
  *all = (Expectations){.ctx = ctx, .name = name, .end = &all->list};
  char *rest = ox_arena_string(arena, text, size);
  Expectation **waiting = all->end;
  long above = 0;
  for (unsigned number = first_line; rest; number++) {
    if (read_line(all, arena, strsep(&rest, "\n"), number, above))
      continue;
    above = number;
    for (; *waiting; waiting = &(*waiting)->next)
      if ((*waiting)->line == -1)
        (*waiting)->line = number;
  }
  ox_context_set_handler(ctx, match, all);
  return all;
}

bool expect_end(Expectations *all) {
  ox_context_set_handler(all->ctx, tool_print_diagnostic, NULL);
  for (const Expectation *e = all->list; e; e = e->next)
    if (!e->met)
      complain(all, e->written_at, "did not get the expected", severities[e->severity], e->text);
  return !all->failed;
}
