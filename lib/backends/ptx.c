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

void ox_finish_ptx(OxJob *job, OxBuffer *ptx) {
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
