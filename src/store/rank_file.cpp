#include "store/rank_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace prof {
namespace {

namespace fs = std::filesystem;

/// One file decides, so that 10,000 ranks do not each read 10,000 names.
bool began_before(const std::string& folder, Nanos time) {
  std::error_code error;
  const fs::directory_iterator entry(folder, error);
  if (error || entry == fs::directory_iterator()) return false;
  const auto header = read_file_header(entry->path());
  return header && header->started < time;
}

}  // namespace

Result<RankFile> RankFile::create(const std::string& path, Nanos started) {
  auto fd = Fd::open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!fd) return fd.error();
  RankFile file;
  file.path_ = path;
  file.fd_ = std::move(*fd);
  file.header_.started = started;
  if (const Status written = write_all(file.fd_.get(), file.header_.bytes()); !written) {
    remove_rank_file(path);
    return fail("cannot write {}: {}", path, errno_text(written.error().code));
  }
  return file;
}

Status RankFile::append(std::string_view chunks, int64_t samples) {
  Status written;
  if (!failed()) written = write_all(fd_.get(), chunks);
  if (!written) header_.write_error = static_cast<uint32_t>(written.error().code);
  if (!failed()) return {};
  header_.unwritten_samples += static_cast<uint64_t>(samples);
  [[maybe_unused]] const ssize_t ignored = ::pwrite(fd_.get(), &header_, sizeof header_, 0);
  if (written) return {};
  return fail("cannot write {}: {}", path_, errno_text(written.error().code));
}

Status RankFile::close() {
  // Closing any descriptor of a file flushes it, and this one's result is not hidden by its owner.
  const int copy = ::dup(fd_.get());
  if (copy >= 0 && ::close(copy) != 0 && !failed()) return fail_errno("cannot write {}", path_);
  fd_.reset();
  return {};
}

std::string rank_file_name(int rank) {
  return (rank < 0 ? "process" : fmt::format("rank-{}", rank)) + std::string(file_suffix);
}

Result<Claim> claim_rank_file(const std::string& output, const std::string& name, int rank,
                              Nanos started, Nanos not_before) {
  std::error_code error;
  fs::create_directories(output, error);
  if (error) return fail("cannot create the folder {}: {}", output, error.message());
  for (int generation = 1;; ++generation) {
    const std::string run = generation == 1 ? name : fmt::format("{}-{}", name, generation);
    const std::string folder = fs::path(output) / run;
    const bool made = ::mkdir(folder.c_str(), 0777) == 0;
    if (!made && errno != EEXIST) return fail_errno("cannot create a folder in {}", output);
    if (!made && began_before(folder, not_before)) continue;
    auto file = RankFile::create(folder + "/" + rank_file_name(rank), started);
    if (file) return Claim{run, std::move(*file), made};
    if (file.error().code != EEXIST) return file.error();
  }
}

void remove_rank_file(const std::string& path) {
  ::unlink(path.c_str());
  ::rmdir(fs::path(path).parent_path().c_str());
}

}  // namespace prof
