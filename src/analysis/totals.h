// Sums over the call tree that several views need.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "model/profile.h"

namespace prof {

Weight total_weight(const Profile& profile);

/// For each node, its own weight and that of all below it.
std::vector<Weight> subtree_weights(const Profile& profile);

struct Costs {
  std::vector<Weight> self;
  std::vector<Weight> total;  // a stack counts once, however often the routine is in it
};

Costs routine_costs(const Profile& profile);

/// The indexes of the nonzero `weights`, largest first; `before` settles ties.
template <class Before>
std::vector<uint32_t> ranked(const std::vector<Weight>& weights, Before before) {
  std::vector<uint32_t> order;
  for (uint32_t index = 0; index < weights.size(); ++index) {
    if (weights[index] != 0) order.push_back(index);
  }
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return weights[a] != weights[b] ? weights[a] > weights[b] : before(a, b);
  });
  return order;
}

/// Orders routines by name, so that a report does not depend on the order of reading.
inline auto by_name(const Profile& profile) {
  return [&profile](RoutineId a, RoutineId b) {
    return std::tie(profile.routines[a].name, profile.routines[a].module) <
           std::tie(profile.routines[b].name, profile.routines[b].module);
  };
}

/// Outermost first.
std::vector<NodeId> path_to(const Profile& profile, NodeId node);

/// "solver.f90:88", "solve+0x1c" where there is only an offset, or "".
std::string location_of(const Profile& profile, NodeId node);

/// The node or its nearest caller that has a line; 0 if none has.
std::vector<NodeId> nearest_lines(const Profile& profile);

}  // namespace prof
