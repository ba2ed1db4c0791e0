// The repeats on one side of a comparison, and whether they can be compared at all.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/profile.h"

namespace prof {

/// One launch. The segments of a rotated recording are all in one.
struct Repeat {
  std::string run;
  std::vector<const RankRecording*> ranks;  // a rank is there once for each segment
  size_t rank_count() const;
  Nanos wall() const;
};

/// Points into `profile`.
std::vector<Repeat> repeats_of(const Profile& profile);

/// Fails, with the cause, unless the repeats are whole, successful runs of one and the same job.
Status check_side(const std::string& side, const Profile& profile, std::span<const Repeat> repeats);

/// Fails if the sides measure different things. Otherwise lists what differs between them.
Result<std::vector<std::string>> check_sides(const Repeat& base, const Repeat& changed);

}  // namespace prof
