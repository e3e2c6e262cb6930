// --watch. Files are polled by name, so it does not matter whether an editor writes a file in place
// or renames another over it, nor on what file system.
#include "ox-explore/explore.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t stopping;

static void stop(int signal_number) { stopping = 1; }

static uint64_t version_of(const char *path) {
  struct stat s;
  if (stat(path, &s) != 0)
    return 0;
  return ((s.st_ino * 1000003 + (uint64_t)s.st_size) * 1000003 + (uint64_t)s.st_ctim.tv_sec) *
             1000000007 +
         (uint64_t)s.st_ctim.tv_nsec;
}

static uint64_t version_of_inputs(const Settings *s) {
  uint64_t version = version_of(s->tool.input);
  OxCompileOptions options = compile_flags_options(&s->compile, &s->tool);
  for (size_t i = 0; i < options.link_count; i++)
    version += version_of(options.links[i].name);
  return version;
}

static uint64_t version_of_sources(const Exploration *e) {
  uint64_t version = 0;
  for (size_t i = 0; i < e->source_count; i++)
    version += version_of(e->source_files[i]);
  return version;
}

// Returns once the files differ from `built` and have then rested for a moment.
static void wait_for_change(const Exploration *e, uint64_t built) {
  for (uint64_t last = built; !stopping;) {
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    uint64_t now = version_of_inputs(e->settings) + version_of_sources(e);
    if (now != built && now == last && access(e->settings->tool.input, F_OK) == 0)
      return;
    last = now;
  }
}

static bool show(Exploration *e, const char *stamp_path, double start) {
  const Settings *s = e->settings;
  if (s->text)
    return ox_write_file(e->ctx, s->output, e->plain.data, e->plain.size);
  char stamp[64], script[96];
  snprintf(stamp, sizeof stamp, "%d %.6f", getpid(), start);
  snprintf(script, sizeof script, "oxBuilt(\"%s\");\n", stamp);
  if (!write_page(e, stamp) || !ox_write_file(e->ctx, stamp_path, script, strlen(script)))
    return false;
  fprintf(stderr, "ox-explore: wrote %s%s in %.2f s; watching for changes\n", s->output,
          e->failed ? ", with errors," : "", tool_clock() - start);
  return true;
}

int watch(Settings *s) {
  char *stamp_path;
  if (asprintf(&stamp_path, "%s.watch.js", s->output) < 0)
    return TOOL_FAILED;
  s->stamp_file = strrchr(stamp_path, '/') ? strrchr(stamp_path, '/') + 1 : stamp_path;
  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  signal(SIGHUP, stop);
  bool ok = true;
  for (bool first = true; ok && !stopping; first = false) {
    Exploration e;
    double start = tool_clock();
    uint64_t built = version_of_inputs(s);
    bool read = explore(&e, s);
    built += version_of_sources(&e);
    ok = stopping || (read ? show(&e, stamp_path, start) : !first);
    if (ok)
      wait_for_change(&e, built);
    ox_context_destroy(e.ctx);
  }
  if (!s->text)
    unlink(stamp_path);
  free(stamp_path);
  return ok ? TOOL_OK : TOOL_FAILED;
}
