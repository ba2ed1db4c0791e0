#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace prof {

Result<Fd> Fd::open(const std::string& path, int flags) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!fd) return fail_errno("cannot {} {}", (flags & O_CREAT) != 0 ? "create" : "open", path);
  return fd;
}

void Fd::reset() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

Result<Mapping> Mapping::shared(int fd, size_t size) {
  const int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0);
  void* address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (address == MAP_FAILED) return fail_errno("cannot map {} bytes", size);
  Mapping mapping;
  mapping.bytes_ = {static_cast<char*>(address), size};
  return mapping;
}

size_t page_size() {
  static const auto size = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  return size;
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  auto fd = Fd::open(path, O_RDONLY | O_NONBLOCK);
  if (!fd) return fd.error();
  std::string text;
  size_t used = 0;
  while (used < limit) {
    if (used == text.size()) text.resize(std::min(limit, std::max<size_t>(4096, used * 4)));
    const ssize_t got = ::read(fd->get(), text.data() + used, text.size() - used);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("cannot read {}", path);
    if (got > 0) used += static_cast<size_t>(got);
  }
  text.resize(used);
  return text;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Status write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return fail_errno("cannot write");
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return {};
}

}  // namespace prof
