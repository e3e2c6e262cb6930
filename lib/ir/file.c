// Reading files, and writing them so that a failure leaves the old contents whole.
#include "ir/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Reading {
  OxBuffer *out;
  const char *path;
  int fd;
} Reading;

static bool read_all(void *data) {
  Reading *r = data;
  OxBuffer *out = r->out;
  for (;;) {
    ox_buffer_reserve(out, 1 << 16);
    ssize_t got = read(r->fd, out->data + out->size, out->capacity - out->size - 1);
    if (got == 0)
      return true;
    if (got < 0 && errno != EINTR)
      return ox_error(out->ctx, OX_UNKNOWN_LOC, "cannot read '%s': %s", r->path, strerror(errno));
    out->size += got > 0 ? (size_t)got : 0;
    if (out->size > OX_MAX_FILE_SIZE)
      return ox_error(out->ctx, OX_UNKNOWN_LOC, "'%s' is larger than the limit of 2 GiB", r->path);
  }
}

bool ox_read_file(OxBuffer *out, const char *path) {
  bool standard = strcmp(path, "-") == 0;
  Reading r = {out, path, standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
  if (r.fd < 0)
    return ox_error(out->ctx, OX_UNKNOWN_LOC, "cannot open '%s': %s", path, strerror(errno));
  bool ok = ox_protect(out->ctx, read_all, &r);
  if (!standard)
    close(r.fd);
  return ok;
}

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

// Holds back the signals that would end the process, until the temporary file is dealt with.
static void hold_interrupts(OxOutput *out) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (size_t i = 0; i < OX_COUNT(interrupts); i++) {
    struct sigaction action;
    if (!sigismember(&blocked, interrupts[i]) && sigaction(interrupts[i], NULL, &action) == 0 &&
        action.sa_handler == SIG_DFL)
      sigaddset(&out->held, interrupts[i]);
  }
  pthread_sigmask(SIG_BLOCK, &out->held, NULL);
}

static bool is_interrupted(const OxOutput *out) {
  sigset_t pending;
  sigpending(&pending);
  sigandset(&pending, &pending, &out->held);
  return !sigisemptyset(&pending);
}

// The descriptor that a path such as /dev/fd/1 stands for, or -1.
static int descriptor_named(const char *path) {
  const char *digits =
      ox_after(path, ox_starts_with(path, "/dev/") ? "/dev/fd/" : "/proc/self/fd/");
  return digits && *digits && !digits[strspn(digits, "0123456789")] ? (int)strtol(digits, NULL, 10)
                                                                    : -1;
}

// Follows symbolic links, also to a file that is not there yet, but not into a descriptor.
static char *final_target(const char *path) {
  enum { MOST_LINKS = 40 };
  char *target = strdup(path), link[PATH_MAX];
  ssize_t size;
  for (int count = 0;
       target && descriptor_named(target) < 0 && (size = readlink(target, link, sizeof link)) > 0;
       count++) {
    char *old = target, *slash = *link == '/' ? NULL : strrchr(old, '/');
    if (count == MOST_LINKS ||
        asprintf(&target, "%.*s%.*s", slash ? (int)(slash + 1 - old) : 0, old, (int)size, link) < 0)
      target = NULL;
    free(old);
    errno = count == MOST_LINKS ? ELOOP : errno;
  }
  return target;
}

// Opens a new file beside the target.
static void open_temporary(OxOutput *out, const struct stat *old) {
  hold_interrupts(out);
  for (unsigned attempt = 0; out->fd < 0; attempt++) {
    const char *slash = strrchr(out->target, '/');
    int folder = slash ? (int)(slash + 1 - out->target) : 0;
    free(out->temporary);
    if (asprintf(&out->temporary, "%.*s.ox-%d-%u.tmp", folder, out->target, getpid(), attempt) <
        0) {
      out->temporary = NULL;
      return;
    }
    out->fd = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (out->fd < 0 && errno != EEXIST)
      return;
  }
  if (old && out->fd >= 0)
    fchmod(out->fd, old->st_mode & 0777);
}

static void open_output(OxOutput *out) {
  const char *path = out->path;
  *out = (OxOutput){out->ctx, path, true, .fd = -1};
  struct stat old;
  out->target = final_target(strcmp(path, "-") == 0 ? "/dev/fd/1" : path);
  if (!out->target)
    out->fd = -1;
  else if (descriptor_named(out->target) >= 0) // whoever opened it has chosen to append or not
    out->fd = fcntl(descriptor_named(out->target), F_DUPFD_CLOEXEC, 0);
  else if (stat(path, &old) != 0)
    open_temporary(out, NULL);
  else if (!S_ISREG(old.st_mode))
    out->fd = open(path, O_WRONLY | O_CLOEXEC);
  else if (access(path, W_OK) == 0)
    open_temporary(out, &old);
  out->error = out->fd < 0 ? errno : 0;
}

void ox_output_write(OxOutput *out, const void *bytes, size_t size) {
  if (!out->is_started)
    open_output(out);
  for (size_t done = 0; done < size && !out->error;) {
    ssize_t written = write(out->fd, (const char *)bytes + done, size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      out->error = errno;
  }
}

bool ox_output_close(OxOutput *out, bool keep) {
  static const char unfinished[] = "\n<<ox failed before the end of this text>>\n";
  if (!out->is_started && !keep)
    return false;
  ox_output_write(out, unfinished, keep ? 0 : sizeof unfinished - 1);
  if (out->fd >= 0 && close(out->fd) != 0 && !out->error)
    out->error = errno;
  if (out->fd >= 0 && out->temporary) {
    if (is_interrupted(out))
      out->error = EINTR;
    if (keep && !out->error && rename(out->temporary, out->target) != 0)
      out->error = errno;
    if (!keep || out->error)
      unlink(out->temporary);
  }
  free(out->target);
  free(out->temporary);
  if (out->error && strcmp(out->path, "-") == 0)
    ox_error(out->ctx, OX_UNKNOWN_LOC, "cannot write to standard output: %s", strerror(out->error));
  else if (out->error)
    ox_error(out->ctx, OX_UNKNOWN_LOC, "cannot write '%s': %s", out->path, strerror(out->error));
  pthread_sigmask(SIG_UNBLOCK, &out->held, NULL);
  return keep && !out->error;
}

bool ox_write_file(OxContext *ctx, const char *path, const void *bytes, size_t size) {
  OxOutput out = {ctx, path};
  ox_output_write(&out, bytes, size);
  return ox_output_close(&out, true);
}
