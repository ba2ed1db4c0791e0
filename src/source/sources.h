// The text of source files, found where they were compiled or where the user has moved them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/profile.h"
#include "source/loops.h"

namespace prof {

struct Source {
  std::vector<std::string> lines;  // printable
  std::vector<Loop> loops;
  std::string problem;  // that it is missing, or has changed since the build

  /// From 1; "" if there is no such line.
  std::string_view line(uint32_t number) const {
    return number >= 1 && number <= lines.size() ? std::string_view(lines[number - 1]) : "";
  }
};

/// How many folders and names, counted from the end, two paths have in common.
size_t common_suffix(std::string_view a, std::string_view b);

class Sources {
 public:
  explicit Sources(std::vector<std::string> folders) : folders_(std::move(folders)) {}
  /// `routine` is one that has code from the file, and tells when that was built.
  const Source& of(const Profile& profile, FileId file, RoutineId routine);

 private:
  std::string locate(const std::string& path);

  std::vector<std::string> folders_;
  std::multimap<std::string, std::string> by_name_;  // the files in `folders_`, listed once
  std::map<FileId, Source> read_;
};

}  // namespace prof
