// Preloaded, this blocks every write of a chunk until the file "resume" exists.
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void* bytes, size_t size) {
  while (size > 4 && memcmp(bytes, "\x28\xb5\x2f\xfd", 4) == 0 && access("resume", F_OK) != 0)
    usleep(10000);
  return syscall(SYS_write, fd, bytes, size);
}
