// Move-only owners of descriptors and mappings, and whole-file reads and writes.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace prof {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    other.reset();
    return *this;
  }
  ~Fd() { reset(); }

  /// Opens with O_CLOEXEC added.
  static Result<Fd> open(const std::string& path, int flags);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset();

 private:
  int fd_ = -1;
};

class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  /// A shared, writable mapping of `fd`, or of fresh memory when `fd` is -1.
  static Result<Mapping> shared(int fd, size_t size);

  std::span<char> bytes() const { return bytes_; }

 private:
  std::span<char> bytes_;
};

size_t page_size();

/// Reads at most `limit` bytes. Works on /proc files, which have no size.
Result<std::string> read_file(const std::string& path, size_t limit = std::string::npos);

/// The part of `path` after its last slash.
std::string_view base_name(std::string_view path);

Status write_all(int fd, std::string_view bytes);

}  // namespace prof
