// The search for each part of the toolchain, driven by one table.
#include "toolchain/toolchain.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_LLVM = 21, NEWEST_LLVM = 23 }; // those that the tests run on

typedef enum Kind { LIBRARY, PROGRAM, DATA } Kind;

// Lists are separated by colons, as PATH is, and start with the best choice.
typedef struct PartDef {
  const char *name, *variable;
  Kind kind;
  const char *files;   // what the file may be called
  const char *folders; // where it may lie under the root of an installation
  const char *advice;
} PartDef;

// The folders cover NVIDIA's installers, Debian, conda, and pip's wheels for CUDA 13 (one shared
// folder) and 12 (a folder for each wheel).
static const PartDef part_defs[OX_PART_COUNT] = {
    [OX_PART_LLVM] =
        {"LLVM", "OX_LLVM", LIBRARY,
         "libLLVM.so.22.1:libLLVM.so.21.1:libLLVM.so.23.1:libLLVM.so:libLLVM.so.24.1",
         "lib:lib64:.",
         "install LLVM 21, 22 or 23 (libllvm22 from apt or conda, or the wheel oxir-llvm)"},
    [OX_PART_DRIVER] = {"the CUDA driver", "OX_CUDA_DRIVER", LIBRARY, "libcuda.so.1", ".",
                        "install NVIDIA's driver"},
    [OX_PART_NVVM] = {"libNVVM", "OX_LIBNVVM", LIBRARY, "libnvvm.so.4:libnvvm.so",
                      "nvvm/lib64:lib:lib64:cuda_nvcc/nvvm/lib64",
                      "install the CUDA toolkit (or nvidia-nvvm from pip)"},
    [OX_PART_JITLINK] = {"nvJitLink", "OX_NVJITLINK", LIBRARY,
                         "libnvJitLink.so.13:libnvJitLink.so.12", "lib64:lib:nvjitlink/lib",
                         "install the CUDA toolkit (or nvidia-nvjitlink from pip)"},
    [OX_PART_LIBDEVICE] = {"libdevice", "OX_LIBDEVICE", DATA, "libdevice.10.bc",
                           "nvvm/libdevice:cuda_nvcc/nvvm/libdevice:libdevice",
                           "install the CUDA toolkit (or nvidia-nvvm from pip)"},
    [OX_PART_PTXAS] = {"ptxas", "OX_PTXAS", PROGRAM, "ptxas", "bin:cuda_nvcc/bin",
                       "install the CUDA toolkit (or nvidia-cuda-nvcc from pip)"},
    [OX_PART_NVDISASM] = {"nvdisasm", "OX_NVDISASM", PROGRAM, "nvdisasm", "bin:cuda_nvdisasm/bin",
                          "install cuda-nvdisasm from conda-forge (or nvidia-cuda-nvdisasm from "
                          "pip)"},
    [OX_PART_NVCC] = {"nvcc", "OX_NVCC", PROGRAM, "nvcc", "bin", "install the CUDA toolkit"},
};

static const char cuda_places[] = "/usr/local/cuda:/usr/local/cuda-1[23].*:/opt/cuda:/usr/lib/cuda:"
                                  "/usr/lib/nvidia-cuda-toolkit";
static const char llvm_places[] = "/usr/lib/llvm-2[1-9]:/usr/lib64/llvm2[1-9]:/usr/local:/opt/llvm";
static const char wheel_folders[] = "lib/python3*/*-packages/nvidia/cu1[3-9]:"
                                    "lib/python3*/*-packages/nvidia";

typedef struct Search {
  OxToolchain *tc;
  const PartDef *def;
  OxFound *found;
  bool is_named;        // by a setting
  const char *rejected; // why the first file that was there would not do
} Search;

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// Takes the first item off a list, or gives NULL at its end.
static const char *next_item(Search *s, const char **list) {
  while (*list && **list == ':')
    ++*list;
  if (!*list || !**list)
    return NULL;
  size_t size = strcspn(*list, ":");
  *list += size;
  return ox_arena_string(s->tc->arena, *list - size, size);
}

static const char *join(Search *s, const char *folder, const char *name) {
  return strcmp(name, ".") == 0 ? folder : ox_arena_format(s->tc->arena, "%s/%s", folder, name);
}

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool reject(Search *s, const char *why) {
  if (!s->rejected)
    s->rejected = ox_arena_format(s->tc->arena, "%s", why);
  return false;
}

static const char *fault_of_llvm(Search *s, void *library, const char *path) {
  void (*get_version)(unsigned *, unsigned *, unsigned *);
  void *address = dlsym(library, "LLVMGetVersion");
  unsigned major, minor, patch;
  if (!address)
    return ox_arena_format(
        s->tc->arena, "'%s' is %s", path,
        dlsym(library, "LLVMContextCreate") ? "LLVM 15 or older, which is too old" : "not libLLVM");
  memcpy((void *)&get_version, (void *)&address, sizeof address);
  get_version(&major, &minor, &patch);
  if (major >= OLDEST_LLVM && (major <= NEWEST_LLVM || s->is_named))
    return NULL;
  return ox_arena_format(s->tc->arena, "'%s' is LLVM %u, which %s", path, major,
                         major < OLDEST_LLVM ? "is too old" : "ox is not tested with");
}

// `name` is a path, or a bare name for the dynamic loader to find.
static bool try_library(Search *s, const char *name) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  const char *error = library ? NULL : dlerror();
  // A library that is there, but finds no room, is no reason to look for another.
  if (error && (strstr(error, "failed to map") || strstr(error, "cannot map") ||
                strstr(error, "annot allocate")))
    s->found->problem = ox_arena_format(s->tc->arena, "there is not enough memory to load %s: %s",
                                        s->def->name, error);
  if (error)
    return (s->found->lacks_memory = s->found->problem != NULL) ||
           (strchr(name, '/') && reject(s, error));
  const char *fault = s->def == &part_defs[OX_PART_LLVM] ? fault_of_llvm(s, library, name) : NULL;
  if (fault)
    return reject(s, fault);
  s->found->library = library;
  s->found->path = name;
  return true;
}

static bool try_file(Search *s, const char *path) {
  if (access(path, F_OK) != 0 || is_folder(path))
    return false;
  if (s->def->kind == LIBRARY)
    return try_library(s, path);
  if (access(path, s->def->kind == PROGRAM ? X_OK : R_OK) != 0)
    return reject(s, ox_arena_format(s->tc->arena, "'%s' lacks permissions", path));
  s->found->path = path;
  return true;
}

static bool try_folder(Search *s, const char *folder) {
  for (const char *list = s->def->files, *file; (file = next_item(s, &list));)
    if (try_file(s, join(s, folder, file)))
      return true;
  return false;
}

static bool try_root(Search *s, const char *root) {
  if (!root || !is_folder(root))
    return false;
  for (const char *list = s->def->folders, *folder; (folder = next_item(s, &list));)
    if (try_folder(s, join(s, root, folder)))
      return true;
  return false;
}

// Tries the roots that match each pattern under `prefix`, the highest version first.
static bool try_patterns(Search *s, const char *prefix, const char *patterns) {
  enum { MOST_MATCHES = 16, LONGEST_PATH = 4096 };
  char(*roots)[LONGEST_PATH] = NULL;
  for (const char *pattern; prefix && (pattern = next_item(s, &patterns));) {
    pattern = *prefix ? join(s, prefix, pattern) : pattern;
    roots = roots ? roots : ox_arena_alloc(s->tc->arena, MOST_MATCHES, LONGEST_PATH);
    glob_t matches = {0};
    size_t count = 0;
    if (glob(pattern, 0, NULL, &matches) == 0)
      for (size_t i = matches.gl_pathc; i-- > 0 && count < MOST_MATCHES;)
        strncpy(roots[count++], matches.gl_pathv[i], LONGEST_PATH - 1);
    globfree(&matches);
    for (size_t i = 0; i < count; i++)
      if (try_root(s, roots[i]))
        return true;
  }
  return false;
}

// Tries the installation that `program` in `folder` belongs to, following a link to the program.
static bool try_beside(Search *s, const char *folder, const char *program) {
  char real[4096];
  const char *path = join(s, folder, program);
  if (access(path, X_OK) != 0 || !realpath(path, real))
    return false;
  for (int up = 0; up < 2 && strrchr(real, '/'); up++)
    *strrchr(real, '/') = 0;
  return try_root(s, ox_arena_string(s->tc->arena, real, strlen(real)));
}

static bool try_path(Search *s, const char *programs) {
  for (const char *list = getenv("PATH"), *folder; (folder = next_item(s, &list));) {
    if (s->def->kind == PROGRAM && try_folder(s, folder))
      return true;
    for (const char *rest = programs, *program; (program = next_item(s, &rest));)
      if (try_beside(s, folder, program))
        return true;
  }
  return false;
}

static bool try_loader(Search *s) {
  for (const char *list = s->def->files, *file; (file = next_item(s, &list));)
    if (s->def->kind == LIBRARY && try_library(s, file))
      return true;
  return false;
}

// pip puts ox's library in oxir/lib, and other wheels beside that package.
static bool try_wheel(Search *s, const char *package) {
  static const char own[] = "/oxir/lib/liboxir.so";
  Dl_info self;
  char path[4096];
  if (!dladdr(own, &self) || !realpath(self.dli_fname, path) || !strstr(path, own))
    return false;
  *strstr(path, own) = 0;
  return try_root(s, join(s, path, package));
}

static bool search_llvm(Search *s) {
  return try_wheel(s, "oxir_llvm") || try_loader(s) || try_path(s, "llvm-config:llc") ||
         try_root(s, variable("CONDA_PREFIX")) || try_patterns(s, "", llvm_places);
}

static bool search_toolkit(Search *s) {
  const char *home = variable("HOME");
  return try_root(s, variable("CUDA_HOME")) || try_root(s, variable("CUDA_PATH")) ||
         try_wheel(s, "nvidia/cu13") || try_path(s, "ptxas:nvcc") ||
         try_root(s, variable("CONDA_PREFIX")) ||
         try_patterns(s, variable("VIRTUAL_ENV"), wheel_folders) ||
         try_patterns(s, variable("CONDA_PREFIX"), wheel_folders) ||
         try_patterns(s, "", cuda_places) || try_loader(s) ||
         try_patterns(s, home ? join(s, home, ".local") : NULL, wheel_folders) ||
         try_patterns(s, "/usr/local", wheel_folders);
}

// A setting names the file itself, its folder, or the root of its installation.
static bool try_setting(Search *s, const char *setting) {
  if (is_folder(setting))
    return try_root(s, setting) || try_folder(s, setting) ||
           try_patterns(s, setting, wheel_folders);
  return try_file(s, strchr(setting, '/') ? setting : join(s, ".", setting));
}

static const char *setting_of(const OxToolchain *tc, OxPart part) {
  const char *own = variable(part_defs[part].variable);
  if (part == OX_PART_LLVM)
    return tc->llvm_path ? tc->llvm_path : own;
  if (part == OX_PART_DRIVER || own)
    return own;
  const char *toolkit = tc->cuda_path ? tc->cuda_path : variable("OX_CUDA");
  // The disassembler is often installed apart from the toolkit, and reads any toolkit's code.
  return part == OX_PART_NVDISASM ? NULL : toolkit;
}

static bool search(Search *s, OxPart part) {
  if (part == OX_PART_LLVM)
    return search_llvm(s);
  if (part == OX_PART_DRIVER)
    return try_loader(s) || try_root(s, "/usr/lib/wsl/lib");
  return try_root(s, s->tc->cuda_path) || try_root(s, variable("OX_CUDA")) || search_toolkit(s);
}

const OxFound *ox_find_part(OxToolchain *tc, OxPart part) {
  Search s = {tc, &part_defs[part], &tc->parts[part]};
  if (s.found->searched)
    return s.found;
  s.found->searched = true;
  const char *setting = setting_of(tc, part);
  s.is_named = setting != NULL;
  if (setting ? try_setting(&s, setting) : search(&s, part))
    return s.found;
  s.found->was_meant = setting != NULL;
  const char *what =
      s.rejected ? ox_arena_format(tc->arena, "cannot use %s: %s", s.def->name, s.rejected)
      : setting  ? ox_arena_format(tc->arena, "cannot find %s at '%s'", s.def->name, setting)
                 : ox_arena_format(tc->arena, "cannot find %s", s.def->name);
  s.found->problem =
      ox_arena_format(tc->arena, "%s; %s, or point %s at it", what, s.def->advice, s.def->variable);
  return s.found;
}

const OxFound *ox_need_part(OxToolchain *tc, OxPart part) {
  const OxFound *found = ox_find_part(tc, part);
  if (found->path)
    return found;
  ox_error(tc->ctx, OX_UNKNOWN_LOC, "%s", found->problem);
  return NULL;
}

const char *ox_try_symbols(OxToolchain *tc, OxPart part, const char *names, void *table) {
  const OxFound *found = ox_find_part(tc, part);
  for (char *slot = table; found->path && *names; names += strlen(names) + 1) {
    void *address = dlsym(found->library, names);
    if (!address)
      return ox_arena_format(tc->arena, "'%s' lacks the function %s; %s, or point %s at it",
                             found->path, names, part_defs[part].advice, part_defs[part].variable);
    slot = mempcpy(slot, (void *)&address, sizeof address);
  }
  return found->problem;
}

bool ox_load_symbols(OxToolchain *tc, OxPart part, const char *names, void *table) {
  const char *problem = ox_try_symbols(tc, part, names, table);
  return !problem || ox_error(tc->ctx, OX_UNKNOWN_LOC, "%s", problem);
}
