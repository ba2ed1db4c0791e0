// Finds the runs in the files and folders that a user names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/recording.h"

namespace prof {

struct Run {
  std::string id;
  std::string location;  // its first folder, or a merged file
  RankHeader header;     // of one of its ranks; empty if none can be read
  std::vector<std::string> files;
  size_t ranks = 0;
};

/// Oldest first, and never empty. Folders gathered from several nodes join by run id.
Result<std::vector<Run>> find_runs(const std::vector<std::string>& paths);

/// The rank that a file is named for: RankHeader::not_a_rank for "process.prof".
std::optional<int> rank_of_file(std::string_view path);

}  // namespace prof
