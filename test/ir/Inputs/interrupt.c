// Preloaded, this ends a process with SIGTERM after half of its first write to a file.
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *bytes, size_t size) {
  ssize_t written = syscall(SYS_write, fd, bytes, fd > STDERR_FILENO ? (size + 1) / 2 : size);
  if (fd > STDERR_FILENO)
    kill(getpid(), SIGTERM);
  return written;
}
