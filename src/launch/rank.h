// Which rank of which job a process is, from what its launcher put in its environment.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/proc.h"

namespace prof {

struct Rank {
  int number = 0;
  int size = 0;          // 0 if the launcher does not say
  int local_size = 0;    // ranks on this node; 0 if the launcher does not say
  std::string variable;  // that gave the number
};

/// Nothing for a process that is not a rank, such as a serial step of a batch script.
std::optional<Rank> find_rank(const Environment& environment);

/// The variables that set thread counts, as "NAME=value". No others are recorded.
std::vector<std::string> thread_settings(const Environment& environment);

/// Whether `program` starts MPI ranks.
bool is_launcher(std::string_view program);

/// A launcher's command line with prof-run put before the program, ready for a shell.
std::string with_prof_run_inside(const std::vector<std::string>& command);

}  // namespace prof
