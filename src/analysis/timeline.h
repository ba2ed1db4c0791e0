// The run cut into equal intervals of wall time.
#pragma once

#include <array>
#include <vector>

#include "model/profile.h"

namespace prof {

/// Ranks on one host share a clock, and hosts are as well aligned as their wall clocks are.
Nanos earliest_start(const Profile& profile);

struct Timeline {
  /// Weight by activity, then blocked time, then GPU time.
  using Cell = std::array<double, activity_count + 2>;
  struct Lane {
    int first_rank = 0;
    int last_rank = 0;
    std::vector<Cell> cells;
  };
  Nanos interval = 0;
  std::vector<Lane> lanes;
  /// For each interval, the weight of each node that has any, over all ranks.
  std::vector<std::vector<std::pair<NodeId, double>>> weights;
};

/// A slice that spans several intervals is shared among them evenly. Beyond `most_lanes` ranks,
/// neighbours share a lane.
Timeline make_timeline(const Profile& profile, size_t intervals, size_t most_lanes);

}  // namespace prof
