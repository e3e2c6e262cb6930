// From flags to OxCompileOptions.
#include "common/compile_flags.h"

#include <ctype.h>
#include <string.h>

static OxBackend backend_of(const char *name, const Tool *tool) {
  if (!name || strcmp(name, "auto") == 0)
    return OX_BACKEND_AUTO;
  if (strcmp(name, "llvm") == 0)
    return OX_BACKEND_LLVM;
  if (strcmp(name, "nvvm") != 0)
    tool_misuse(tool, "--backend takes llvm or nvvm, not '%s'", name);
  return OX_BACKEND_NVVM;
}

static unsigned ptx_version_of(const char *text, const Tool *tool) {
  if (!text)
    return 0;
  if (strlen(text) != 3 || text[0] < '1' || text[0] > '9' || text[1] != '.' ||
      !isdigit((unsigned char)text[2]))
    tool_misuse(tool, "--ptx-version takes a version such as 8.3, not '%s'", text);
  return (unsigned)((text[0] - '0') * 10 + text[2] - '0');
}

static OxOptLevel level_of(const CompileFlags *flags, const Tool *tool) {
  OxOptLevel level = OX_O_DEFAULT;
  for (int i = 0; i < 4; i++) {
    if (flags->levels[i] && level != OX_O_DEFAULT)
      tool_misuse(tool, "expected one of -O0 to -O3, but got two");
    level = flags->levels[i] ? (OxOptLevel)(OX_O0 + i) : level;
  }
  return level;
}

static void check_arch(const char *name, const Tool *tool) {
  if (!name || strcmp(name, "native") == 0 || ox_arch_find(name))
    return;
  char known[512] = "native";
  for (size_t i = 0; ox_arch_at(i); i++) {
    strncat(known, ", ", sizeof known - strlen(known) - 1);
    strncat(known, ox_arch_name(ox_arch_at(i)), sizeof known - strlen(known) - 1);
  }
  tool_misuse(tool, "unknown architecture '%s'; expected one of %s", name, known);
}

OxCompileOptions compile_flags_options(const CompileFlags *flags, const Tool *tool) {
  check_arch(flags->arch, tool);
  return (OxCompileOptions){.size = sizeof(OxCompileOptions),
                            .backend = backend_of(flags->backend, tool),
                            .opt_level = level_of(flags, tool),
                            .ptx_version = ptx_version_of(flags->ptx_version, tool),
                            .flags = (flags->fmad ? 0 : OX_COMPILE_NO_FMAD) |
                                     (flags->ftz ? OX_COMPILE_FTZ : 0) |
                                     (flags->precise_div ? 0 : OX_COMPILE_APPROX_DIV) |
                                     (flags->precise_sqrt ? 0 : OX_COMPILE_APPROX_SQRT) |
                                     (flags->line_info ? OX_COMPILE_LINE_INFO : 0) |
                                     (flags->debug ? OX_COMPILE_DEBUG : 0),
                            .arch = flags->arch,
                            .cuda_path = flags->cuda_path,
                            .llvm_path = flags->llvm_path};
}
