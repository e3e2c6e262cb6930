// PTX text: its version, the symbols that it leaves undefined, and what ptxas must not see.
#include "target/backend/job.h"

#include <stdio.h>

static const unsigned char versions[] = {70, 71, 72, 73, 74, 75, 76, 77, 78, 80,
                                         81, 82, 83, 84, 85, 86, 87, 88, 90, 91};

// Parts of instructions that inline PTX may hold, and the version that brought each. Only those
// that are newer than the first architecture that has them need a row.
static const struct {
  const char *text;
  unsigned char version;
} features[] = {
    {"mma.sp.", 71},
    {".test_wait.parity", 71},
    {".and.popc", 71},
    {".xorsign.", 72},
    {"\talloca.", 73},
    {"\tstacksave.", 73},
    {".L1::", 74},
    {".L2::", 74},
    {"createpolicy.", 74},
    {"applypriority.", 74},
    {"discard.", 74},
    {"fence.proxy.", 75},
    {"bmsk.", 76},
    {"szext.", 76},
    {"%reserved_smem_", 76},
    {"cvta.param", 77},
    {"isspacep.param", 77},
    {"::cta", 78},
    {"movmatrix.", 78},
    {"elect.sync", 80},
    {".async.bulk", 80},
    {"fence.proxy.async", 80},
    {"fence.mbarrier_init", 80},
    {"expect_tx", 80},
    {"complete_tx", 80},
    {"cluster.arrive.re", 80},
    {"cluster.wait.acquire", 80},
    {".cluster.shared::c", 80},
    {".cta.shared::cluster", 80},
    {"%current_graph_exec", 80},
    {"st.async", 81},
    {"red.async", 81},
    {"multimem.", 81},
    {"%aggr_smem_size", 81},
    {".satfinite.f16", 81},
    {".satfinite.bf16", 81},
    {".satfinite.tf32", 81},
    {"e4m3x2", 81},
    {"e5m2x2", 81},
    {"wgmma.mma_async.sp", 82},
    {".mmio.", 82},
    {".b128", 83},
    {"tensormap", 83},
    {"::entry", 83},
    {".sys.b128", 84},
    {".sys.global.b128", 84},
    {"k32.row.col.f32.e", 84},
    {"::ordered_metadata", 85},
    {"fence.acquire", 86},
    {"fence.release", 86},
    {"sync_restrict", 86},
    {"k16.row.col.f32.e", 87},
    {"row.col.f16.e", 87},
    {".v8.b32", 88},
    {".v8.f32", 88},
    {"tcgen05.ld.red", 88},
};

unsigned ox_next_ptx_version(unsigned version) {
  for (size_t i = 0; i < OX_COUNT(versions); i++)
    if (versions[i] > version)
      return versions[i];
  return 0;
}

unsigned ox_ptx_version_needed(const char *ptx) {
  for (size_t i = OX_COUNT(features); i-- > 0;)
    if (strstr(ptx, features[i].text))
      return features[i].version;
  return 0;
}

static char *version_digits(const char *ptx) {
  char *line = strstr(ptx, "\n.version ");
  char *digits = line ? line + strlen("\n.version ") : NULL;
  return digits && digits[0] && digits[1] == '.' && digits[2] ? digits : NULL;
}

unsigned ox_ptx_version_of(const char *ptx) {
  const char *digits = version_digits(ptx);
  return digits ? (unsigned)((digits[0] - '0') * 10 + digits[2] - '0') : 0;
}

void ox_set_ptx_version(char *ptx, unsigned version) {
  char *digits = version_digits(ptx);
  if (digits) {
    digits[0] = (char)('0' + version / 10);
    digits[2] = (char)('0' + version % 10);
  }
}

const char *ox_next_extern(OxJob *job, const char **at) {
  while ((*at = strstr(*at, "\n.extern "))) {
    const char *line = *at + 1;
    *at += strcspn(line, "\n") + 1;
    const char *last_word = (const char *)memrchr(line, ' ', (size_t)(*at - line)) + 1;
    if (!ox_starts_with(line, ".extern .shared"))
      return ox_name_at(job, last_word);
  }
  return NULL;
}

bool ox_is_provided(const char *name) {
  static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail"};
  for (size_t i = 0; i < OX_COUNT(names); i++)
    if (strcmp(name, names[i]) == 0)
      return true;
  return ox_starts_with(name, "__nv_ptx_builtin_") ||
         ox_starts_with(name, "__nv_aligned_device_") || ox_starts_with(name, "__cuda_syscall");
}

void ox_unmark_debug(OxBuffer *ptx) {
  static const char mark[] = ", debug";
  char *line = strstr(ptx->data, "\n.target ");
  char *at = line ? memmem(line, strcspn(line + 1, "\n") + 1, mark, sizeof mark - 1) : NULL;
  if (!at)
    return;
  ptx->size -= sizeof mark - 1;
  memmove(at, at + sizeof mark - 1, ptx->size - (size_t)(at - ptx->data) + 1);
}

// Appends a comparison and a selection that do what `at` does, if it is a 16-bit minimum or
// maximum, and returns the end of that instruction. Else it returns `at`.
static const char *put_as_selection(OxBuffer *out, const char *at) {
  char op[4], type[4], result[64], a[64], b[64];
  int size = 0;
  if (sscanf(at, "%3[minax].%3[us16]%*[ \t]%63[^,;\n],%63[^,;\n],%63[^,;\n];%n", op, type, result,
             a, b, &size) != 5 ||
      !size)
    return at;
  ox_buffer_format(out,
                   "{ .reg .pred %%ox_p; setp.%s.%s %%ox_p,%s,%s; selp.b16 %s,%s,%s, %%ox_p; }",
                   op[1] == 'i' ? "lt" : "gt", type, a, b, result, a, b);
  return at + size;
}

void ox_avoid_ptxas_faults(OxJob *job) {
  static const char *const faulty[] = {"min.u16", "max.u16", "min.s16", "max.s16"};
  for (size_t i = 0; i < OX_COUNT(faulty); i++) {
    const char *done = job->ptx.data;
    OxBuffer *out = &job->log;
    out->size = 0;
    for (const char *at = done; (at = strstr(at, faulty[i])); at++) {
      if (at < done + 2 || at[-1] != '\t' || at[-2] != '\n')
        continue;
      char line[256];
      snprintf(line, sizeof line, "%.*s", (int)strcspn(at, "\n"), at);
      ox_put(out, done, (size_t)(at - done));
      done = at + (put_as_selection(out, line) - line);
    }
    if (!out->size)
      continue;
    ox_put_text(out, done);
    OxBuffer old = job->ptx;
    job->ptx = *out;
    *out = old;
    ox_buffer_string(&job->ptx);
  }
}
