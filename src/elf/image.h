// The files that a program has mapped. An image is pinned by a descriptor as soon as it is seen,
// so that rebuilding or deleting the file later changes nothing.
#pragma once

#include <sys/stat.h>

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/proc.h"
#include "elf/elf_file.h"

namespace prof {

/// Immutable once made, and so shared between threads.
class Image {
 public:
  /// Opens the file behind `mapping`, as process `pid` sees it.
  Image(uint32_t id, pid_t pid, const CodeMapping& mapping, bool pin);

  uint32_t id() const { return id_; }
  const std::string& path() const { return path_; }
  /// The folder that is "/" to the process that mapped it.
  const std::string& root() const { return root_; }
  ino_t inode() const { return inode_; }
  Nanos modified() const { return modified_; }
  bool found() const { return !source_.empty(); }
  bool is_openmp() const { return is_openmp_; }
  bool is_libc() const { return is_libc_; }
  /// Null if the file that ran cannot be had.
  std::unique_ptr<ElfFile> open() const;
  /// False once the file has been overwritten in place. Its ELF handles are then unsafe to read.
  bool intact() const;

 private:
  bool same_file(const struct stat& status) const;

  uint32_t id_;
  std::string path_;
  std::string root_;
  std::string source_;  // the path that opened it
  Fd fd_;
  ino_t inode_ = 0;
  off_t size_ = 0;
  Nanos modified_ = 0;
  bool is_openmp_;
  bool is_libc_;
};

/// One Image for each distinct file. Images keep their address for the catalogue's life.
class ImageCatalog {
 public:
  /// At most `descriptors` files are pinned; the others are opened again when needed.
  explicit ImageCatalog(size_t descriptors) : descriptors_(descriptors) {}
  const Image& image(pid_t pid, const CodeMapping& mapping);

 private:
  size_t descriptors_;
  std::deque<Image> images_;
  std::map<std::tuple<std::string, uint64_t, std::string>, const Image*> known_;
};

}  // namespace prof
