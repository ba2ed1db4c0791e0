// What was recorded, and how far it can be trusted.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/profile.h"

namespace prof {

struct Summary {
  std::string run;
  std::string command;
  std::string event;
  bool is_time = true;
  Weight period = 0;
  bool is_job = false;
  size_t ranks = 0;     // that were read
  size_t job_size = 0;  // 0 if unknown
  size_t hosts = 0;
  Nanos wall = 0;
  Nanos cpu = 0;
  Weight weight = 0;
  std::array<Weight, activity_count> by_activity{};
  Weight no_caller = 0;  // truncated, unsampled and bare kernel time
  Nanos blocked = 0;     // in the main thread of each rank
  Nanos recorder_cpu = 0;
  int64_t samples = 0;
  int64_t complete_samples = 0;
  int64_t lost_samples = 0;
  std::string filters;
  std::vector<std::string> problems;  // missing or damaged data, failed programs
  std::vector<std::string> notes;
};

/// `ranks_chosen`: ranks that are absent were left out on purpose.
Summary summarize(const Profile& profile, bool ranks_chosen = false);

/// Why a rank's recording is not that of a whole, successful run; "" if it is.
std::string rank_problem(const RankRecording& rank);

/// The blocked time of the busiest thread that leads a process. Helper threads are always blocked.
Nanos main_thread_blocked(const RankRecording& rank);

}  // namespace prof
