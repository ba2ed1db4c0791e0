// What compilers said about each loop.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "source/remark_formats.h"
#include "source/sources.h"

namespace prof {

class Remarks {
 public:
  /// Each path is an optimisation record, a build log, or a folder that holds records.
  static Result<Remarks> read(const std::vector<std::string>& paths);

  /// Ties each remark to the one file of `profile` that it can be about. Returns what to tell the
  /// user about those that fit none, or several.
  std::vector<std::string> bind(const Profile& profile);

  /// The remarks on that line and on the innermost loop around it, each as "line N: text".
  std::vector<std::string> for_line(const std::string& file, uint32_t line,
                                    const Source& source) const;

 private:
  Status add_file(const std::string& path);
  Status add_folder(const std::string& path);

  std::vector<Remark> unbound_;
  std::map<std::string, std::multimap<uint32_t, std::string>> by_file_;
};

}  // namespace prof
