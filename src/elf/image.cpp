#include "elf/image.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include "base/libraries.h"

namespace prof {
namespace {

constexpr std::string_view vdso_name = "[vdso]";

/// Every 64-bit process of a kernel has the same vDSO, so ours serves.
std::unique_ptr<ElfFile> own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(::getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  return ElfFile::from_bytes({reinterpret_cast<const char*>(header), size});
}

Nanos modification_time(const struct stat& status) {
  return status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec;
}

/// Device numbers are not compared: overlay file systems and btrfs report two for one file.
bool is_mapped_file(int fd, const struct stat& status, const CodeMapping& mapping) {
  if (!S_ISREG(status.st_mode)) return false;
  if (mapping.build_id.empty()) return status.st_ino == mapping.inode;
  const auto file = ElfFile::from_fd(fd);
  return file && file->build_id() == mapping.build_id;
}

}  // namespace

Image::Image(uint32_t id, pid_t pid, const CodeMapping& mapping, bool pin)
    : id_(id),
      path_(mapping.path),
      root_(fmt::format("/proc/{}/root", pid)),
      is_openmp_(is_openmp_runtime(path_)),
      is_libc_(is_c_runtime(path_)) {
  constexpr std::string_view deleted = " (deleted)";
  if (path_.ends_with(deleted)) path_.resize(path_.size() - deleted.size());
  if (path_.empty() || path_ == "//anon") path_ = "[anonymous]";
  if (path_ == vdso_name) source_ = path_;
  if (!path_.starts_with('/')) return;
  for (const std::string& candidate : {path_, root_ + path_, fmt::format("/proc/{}/exe", pid),
                                       fmt::format("/proc/{}/map_files/{:x}-{:x}", pid,
                                                   mapping.start, mapping.start + mapping.size)}) {
    auto fd = Fd::open(candidate, O_RDONLY | O_NONBLOCK);
    struct stat status {};
    if (!fd || ::fstat(fd->get(), &status) != 0 || !is_mapped_file(fd->get(), status, mapping)) {
      continue;
    }
    source_ = candidate;
    inode_ = status.st_ino;
    size_ = status.st_size;
    modified_ = modification_time(status);
    if (pin) fd_ = std::move(*fd);
    return;
  }
}

bool Image::same_file(const struct stat& status) const {
  return status.st_ino == inode_ && status.st_size == size_ &&
         modification_time(status) == modified_;
}

std::unique_ptr<ElfFile> Image::open() const {
  if (path_ == vdso_name) return own_vdso();
  Result<Fd> reopened;
  if (!fd_) reopened = Fd::open(source_, O_RDONLY | O_NONBLOCK);
  if (!reopened) return nullptr;
  const int fd = fd_ ? fd_.get() : reopened->get();
  struct stat status {};
  return ::fstat(fd, &status) == 0 && same_file(status) ? ElfFile::from_fd(fd) : nullptr;
}

bool Image::intact() const {
  struct stat status {};
  const int failed = fd_ ? ::fstat(fd_.get(), &status) : ::stat(source_.c_str(), &status);
  return failed != 0 || status.st_ino != inode_ || same_file(status);
}

const Image& ImageCatalog::image(pid_t pid, const CodeMapping& mapping) {
  const Image*& known = known_[{mapping.path, mapping.inode, mapping.build_id}];
  if (known != nullptr && !mapping.path.starts_with('/')) return *known;
  if (known != nullptr && known->found() && known->intact()) return *known;
  Image fresh(static_cast<uint32_t>(images_.size()), pid, mapping, images_.size() < descriptors_);
  if (known == nullptr || known->found() || fresh.found()) {
    known = &images_.emplace_back(std::move(fresh));
  }
  return *known;
}

}  // namespace prof
