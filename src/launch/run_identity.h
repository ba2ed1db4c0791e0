// The name that all ranks of one launch arrive at without talking to each other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "launch/rank.h"

namespace prof {

/// The nearest ancestor that is not itself the rank: mpirun, its proxy or Slurm's step daemon.
struct Launcher {
  pid_t pid = 0;
  Nanos started = 0;  // since the epoch; never later than the truth
  std::vector<std::string> command;
};

Launcher find_launcher(const Rank& rank);

/// A folder name made from what `launcher` gave every rank. Such ids come round again, so whoever
/// uses it must check that a folder of that name belongs to this launch.
std::string job_run_name(const Rank& rank, const Environment& environment,
                         const Launcher& launcher);

/// A folder name for a process that is not a rank, from the time, host and process id.
std::string solo_run_name();

/// Expands %h (host), %q{VAR}, %p (process id) and %%.
Result<std::string> expand_path(std::string_view pattern, const Environment& environment);

}  // namespace prof
