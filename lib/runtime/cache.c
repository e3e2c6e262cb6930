// Compiled code on disk. An entry holds its whole key, so two keys with one hash cannot be taken
// for each other, and a checksum, so damage is a miss. It appears by a rename, so that readers and
// other writers see all of it or none. Each of 256 shelves keeps the entries that were used last.
#include "runtime/internal.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SHELVES = 256, SHELF_SIZE = 16 };

typedef struct Header {
  uint64_t key_size, code_size, checksum;
} Header;

void ox_key_file(OxBuffer *key, const char *path) {
  struct stat file;
  if (path && stat(path, &file) == 0)
    ox_buffer_format(key, "%s %lld %lld.%ld", path, (long long)file.st_size,
                     (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  ox_buffer_text(key, "\n");
}

// Two builds of one version may compile differently, so the file that holds this code counts too.
static void key_this_build(OxBuffer *key) {
  static const char here = 0;
  Dl_info info;
  struct link_map *object = NULL;
  dladdr1(&here, &info, (void **)&object, RTLD_DL_LINKMAP);
  ox_buffer_text(key, ox_version());
  ox_key_file(key, object && object->l_name[0] ? object->l_name : "/proc/self/exe");
}

static bool read_entry(int file, const OxBuffer *key, OxBuffer *code) {
  Header header;
  struct stat status;
  if (fstat(file, &status) || read(file, &header, sizeof header) != sizeof header ||
      header.key_size != key->size || header.code_size > (uint64_t)status.st_size)
    return false;
  size_t size = key->size + header.code_size;
  char *bytes = ox_room(code, size);
  if (read(file, bytes, size) != (ssize_t)size || memcmp(bytes, key->data, key->size) != 0 ||
      ox_hash_bytes(0, bytes + key->size, header.code_size) != header.checksum)
    return false;
  memmove(bytes, bytes + key->size, header.code_size);
  code->size += header.code_size;
  futimens(file, NULL);
  return true;
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
}

// Removes the oldest entry of a full shelf. An abandoned temporary file counts as an entry.
static void tidy(const char *path) {
  DIR *shelf = opendir(path);
  if (!shelf)
    return;
  char oldest[NAME_MAX + 1] = "";
  time_t oldest_time = 0;
  size_t count = 0;
  struct stat status;
  for (const struct dirent *entry; (entry = readdir(shelf));) {
    if (strncmp(entry->d_name, "ox-", 3) != 0 || fstatat(dirfd(shelf), entry->d_name, &status, 0))
      continue;
    if (!count++ || status.st_mtime < oldest_time) {
      oldest_time = status.st_mtime;
      snprintf(oldest, sizeof oldest, "%s", entry->d_name);
    }
  }
  if (count >= SHELF_SIZE)
    unlinkat(dirfd(shelf), oldest, 0);
  closedir(shelf);
}

static void write_entry(char *path, const OxBuffer *key, const OxBuffer *code) {
  char temporary[PATH_MAX + 8], *slash = strrchr(path, '/');
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
  make_folders(path);
  *slash = 0;
  tidy(path);
  *slash = '/';
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0)
    return;
  Header header = {key->size, code->size, ox_hash_bytes(0, code->data, code->size)};
  struct iovec parts[] = {
      {&header, sizeof header}, {key->data, key->size}, {code->data, code->size}};
  bool whole = writev(file, parts, 3) == (ssize_t)(sizeof header + key->size + code->size);
  if (close(file) || !whole || rename(temporary, path))
    unlink(temporary);
}

bool ox_cached(const char *folder, OxBuffer *key, OxBuffer *code,
               bool (*compile)(void *data, OxBuffer *code), void *data) {
  char path[PATH_MAX];
  if (!folder || !*folder || strlen(folder) > sizeof path - 32)
    return compile(data, code);
  key_this_build(key);
  unsigned long long hash = ox_hash_bytes(0, key->data, key->size);
  snprintf(path, sizeof path, "%s/%02llx/ox-%016llx", folder, hash % SHELVES, hash);
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool found = file >= 0 && read_entry(file, key, code);
  if (file >= 0)
    close(file);
  if (found)
    return true;
  if (!compile(data, code))
    return false;
  write_entry(path, key, code);
  return true;
}
