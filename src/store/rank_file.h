// One rank's file, as it is written.
#pragma once

#include <string>

#include "base/file.h"
#include "store/format.h"

namespace prof {

class RankFile {
 public:
  /// Never overwrites: fails with EEXIST.
  static Result<RankFile> create(const std::string& path, Nanos started);

  const std::string& path() const { return path_; }
  /// Returns the first failure only. From then on nothing is appended, and the header counts the
  /// `samples` that were lost.
  Status append(std::string_view chunks, int64_t samples);
  /// Reports errors that a network file system held back.
  Status close();
  bool failed() const { return header_.write_error != 0; }

 private:
  std::string path_;
  Fd fd_;
  FileHeader header_;
};

/// "rank-3.prof", or "process.prof" for a process that is not a rank.
std::string rank_file_name(int rank);

struct Claim {
  std::string run;  // the folder's name, which is the run's id
  RankFile file;
  bool made_folder = false;  // true for exactly one rank
};

/// Creates this rank's file in `output`/`name`. If that folder is another launch's, because it has
/// this rank already or began before `not_before`, the next of `name`-2, `name`-3... is used.
Result<Claim> claim_rank_file(const std::string& output, const std::string& name, int rank,
                              Nanos started, Nanos not_before);

/// Removes a rank's file, and its run's folder if that is then empty.
void remove_rank_file(const std::string& path);

}  // namespace prof
