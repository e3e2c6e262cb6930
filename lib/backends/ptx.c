// The last touches to a back end's PTX, and the symbols that it leaves for others to define.
#include "backends/job.h"

// With `debug` on its `.target` line, ptxas and the driver refuse to optimise.
static void unmark_debug(OxBuffer *ptx) {
  OxSpan rest = ox_buffer_span(ptx);
  OxPtxStatement s;
  while (ox_ptx_next(&rest, &s) && !ox_span_is(s.name, ".target")) {
  }
  if (!ox_span_ends(s.text, ", debug"))
    return;
  char *mark = (char *)rest.data - strlen(", debug");
  memmove(mark, rest.data, rest.size + 1);
  ptx->size -= strlen(", debug");
}

// In straight code, ptxas needs fewer instructions for a trap with a guard than for a branch to
// one. Around a loop, guards have made it schedule worse. So this takes the functions whose first
// label is that of a trap. One that has a source line is not followed by the trap at once.
static void guard_traps(OxJob *job, OxBuffer *ptx) {
  static const char trap[] = ":\n\ttrap; exit;", branch[] = " bra \t$L__BB";
  char *text = (char *)ox_buffer_string(ptx);
  OxMap *traps = ox_map_create(job->arena);
  for (char *end = text; (end = strstr(end, trap)); end++) {
    const char *start = memrchr(text, '\n', (size_t)(end - text));
    if (start)
      ox_map_set(traps, ox_bytes_attr(job->ctx, start + 1, (size_t)(end - start - 1)), job);
  }
  for (char *first; text && (first = strstr(text, "\n$L__BB")); text = strstr(first, "\n}\n")) {
    bool is_straight = ox_starts_with(first + strcspn(first, ":"), trap);
    for (char *at = text;
         is_straight && (at = memmem(at, (size_t)(first - at), branch, strlen(branch))); at++) {
      char *label = strchr(at, '$'), *end = label + strcspn(label, ";");
      if (ox_map_get(traps, ox_bytes_attr(job->ctx, label, (size_t)(end - label))))
        memcpy((char *)memset(at, ' ', (size_t)(end - at)) + (end - at) - 4, "trap", 4); // NOLINT
    }
  }
}

void ox_finish_ptx(OxJob *job, OxBuffer *ptx) {
  if (job->target.reader & OX_FOR_LLVM && job->options.opt_level != OX_O0 &&
      strstr(ox_buffer_string(ptx), "trap;"))
    guard_traps(job, ptx);
  ox_mend_ptx(ptx, job->target.reader);
  unsigned stated = OX_MAX(job->ptx_version, ox_ptx_version_of(ox_buffer_span(ptx)));
  ox_set_ptx_version(ptx, job->options.ptx_version
                              ? job->options.ptx_version
                              : ox_ptx_version_needed(ox_buffer_string(ptx), stated));
  if (job->options.opt_level != OX_O0)
    unmark_debug(ptx);
}

static bool is_defined(OxSpan ptx, OxSpan name) {
  for (OxPtxStatement s; ox_ptx_next(&ptx, &s);)
    if (s.prefix.size && !ox_span_is(s.prefix, ".extern") &&
        ox_spans_equal(ox_ptx_declared_name(&s), name))
      return true;
  return false;
}

// Only a variable can be declared and then defined. Shared memory is the launch's to give.
const char *ox_next_extern(OxJob *job, OxSpan *rest) {
  for (OxPtxStatement s; ox_ptx_next(rest, &s);) {
    if (!ox_span_is(s.prefix, ".extern") || ox_span_is(s.name, ".shared"))
      continue;
    OxSpan name = ox_ptx_declared_name(&s);
    if (s.kind == OX_PTX_FUNCTION || !is_defined(*rest, name))
      return ox_arena_string(job->arena, name.data, name.size);
  }
  return NULL;
}
