// How evenly time is spread over ranks, and over the threads of each rank.
#pragma once

#include "analysis/table.h"
#include "model/profile.h"

namespace prof {

/// Each routine's spread over the ranks, then each rank's activities.
std::vector<Table> ranks_view(const Profile& profile, const Limits& limits);
/// The same for threads, each compared with the busy threads of its own rank.
std::vector<Table> threads_view(const Profile& profile, const Limits& limits);

}  // namespace prof
