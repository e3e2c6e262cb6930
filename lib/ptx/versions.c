// The versions of PTX: which exist, which a driver reads, and which some text has and needs.
#include "ptx/ptx.h"

// Each version, with the release of CUDA that brought it.
static const struct {
  unsigned char version;
  unsigned short release;
} versions[] = {{70, 11000}, {71, 11010}, {72, 11020}, {73, 11030}, {74, 11040}, {75, 11050},
                {76, 11060}, {77, 11070}, {78, 11080}, {80, 12000}, {81, 12010}, {82, 12020},
                {83, 12030}, {84, 12040}, {85, 12050}, {86, 12070}, {87, 12080}, {88, 12090},
                {90, 13000}, {91, 13010}, {92, 13020}, {93, 13030}};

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
    {"alloca.", 73},
    {"stacksave.", 73},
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
    {"tensormap.", 83},
    {"tensormap::", 83},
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
    if (versions[i].version > version)
      return versions[i].version;
  return 0;
}

unsigned ox_ptx_version_of_driver(unsigned release) {
  unsigned version = 0;
  for (size_t i = 0; i < OX_COUNT(versions) && versions[i].release <= release; i++)
    version = versions[i].version;
  return version;
}

// `.version` comes before any other statement.
static const char *version_digits(OxSpan ptx) {
  OxSpan digits = ox_ptx_take(&ptx, ".version") ? ox_ptx_token(&ptx) : (OxSpan){0};
  return digits.size == 3 && digits.data[1] == '.' ? digits.data : NULL;
}

unsigned ox_ptx_version_of(OxSpan ptx) {
  const char *digits = version_digits(ptx);
  return digits ? (unsigned)((digits[0] - '0') * 10 + digits[2] - '0') : 0;
}

void ox_set_ptx_version(OxBuffer *ptx, unsigned version) {
  char *digits = (char *)version_digits(ox_buffer_span(ptx));
  if (digits) {
    digits[0] = (char)('0' + version / 10);
    digits[2] = (char)('0' + version % 10);
  }
}

static unsigned needed_by_kernel(OxPtxFunction kernel) {
  enum { OLD_LIMIT = 4352 }; // bytes of parameters
  uint64_t bytes = 0;
  for (OxPtxVariable param = {0}; kernel.is_kernel && ox_ptx_variable(&kernel.params, &param);)
    bytes = ox_align_up(bytes, OX_MAX(param.align, 1U)) + ox_ptx_variable_bytes(&param);
  return bytes > OLD_LIMIT ? 81 : 0;
}

// A search of the whole text is far quicker than reading it, and mostly finds nothing.
static bool may_need_more(const char *ptx, unsigned version) {
  for (size_t i = OX_COUNT(features); i-- > 0 && features[i].version > version;)
    if (strstr(ptx, features[i].text))
      return true;
  OxSpan all = ox_span(ptx);
  for (const char *at = ptx; (at = strstr(at, ".entry")); at++) {
    OxPtxStatement s;
    if (!ox_ptx_next(&(OxSpan){at, (size_t)(ox_span_end(all) - at)}, &s) ||
        s.kind != OX_PTX_FUNCTION || needed_by_kernel(ox_ptx_function(&s)) > version)
      return true;
    at = ox_span_end(s.text) - 1;
  }
  return false;
}

// A name is searched for features the first time that it is seen, as most come again and again.
unsigned ox_ptx_version_needed(const char *whole, unsigned needed) {
  if (!may_need_more(whole, needed))
    return needed;
  OxSpan seen[256] = {0}, ptx = ox_span(whole);
  for (OxPtxStatement s; ox_ptx_next(&ptx, &s);) {
    unsigned version = s.kind == OX_PTX_FUNCTION ? needed_by_kernel(ox_ptx_function(&s)) : 0;
    needed = OX_MAX(needed, version);
    // Special registers are read by `mov`.
    OxSpan text = ox_span_starts(s.name, "mov.u") ? s.text : s.name;
    OxSpan *last = &seen[ox_hash_bytes(0, text.data, text.size) % OX_COUNT(seen)];
    if (s.kind != OX_PTX_INSTRUCTION || ox_spans_equal(*last, text))
      continue;
    *last = text;
    for (size_t i = OX_COUNT(features); i-- > 0 && features[i].version > needed;)
      if (memmem(text.data, text.size, features[i].text, strlen(features[i].text)))
        needed = features[i].version;
  }
  return needed;
}
