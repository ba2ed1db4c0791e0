// GPU time, and the places in the program that launched it.
#pragma once

#include "analysis/table.h"
#include "model/profile.h"

namespace prof {

bool has_gpu_work(const Profile& profile);

/// Kernels and copies; with `call_sites`, each is followed by the calls that launched it.
Table gpu_kernels(const Profile& profile, const Limits& limits, bool call_sites);
/// Kernels with their call sites, API calls, OpenACC regions and the tree of launches.
std::vector<Table> gpu_view(const Profile& profile, const Limits& limits);
/// Every kernel launch in order of time.
Table launches_view(const Profile& profile, const Limits& limits);

/// A profile whose weights are GPU time: each launching stack ends in its kernel or copy.
Profile weigh_by_gpu(const Profile& profile);

}  // namespace prof
