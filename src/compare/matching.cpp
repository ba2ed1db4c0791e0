#include "compare/matching.h"

#include <cmath>
#include <map>

#include "analysis/totals.h"
#include "model/interning.h"

namespace prof {
namespace {

/// How many frames inlining may remove between a function and its caller.
constexpr int reach = 4;

/// Each function with each of its nearest callers.
IntMap<bool> call_pairs(const Profile& profile, const std::vector<Weight>& below,
                        const std::vector<FunctionKey>& key) {
  IntMap<bool> pairs;
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    NodeId caller = id;
    for (int step = 0; step < reach && caller != 0 && below[id] > 0; ++step) {
      caller = profile.nodes[caller].parent;
      pairs[pair_key(key[caller], key[id])] = true;
    }
  }
  return pairs;
}

}  // namespace

Matching match(const Profile& base, const Profile& changed) {
  const std::array<const Profile*, 2> sides{&base, &changed};
  Matching matching;
  matching.names.emplace_back();
  std::map<std::string, FunctionKey> keys{{"", 0}};
  std::array<std::vector<Weight>, 2> below;
  std::array<IntMap<bool>, 2> pairs;
  for (size_t side = 0; side < 2; ++side) {
    const Profile& profile = *sides[side];
    std::vector<FunctionKey> of_routine;
    of_routine.reserve(profile.routines.size());
    for (const Routine& routine : profile.routines) {
      of_routine.push_back(
          intern(keys, routine.name, [&] { return append(matching.names, routine.name); }));
    }
    for (const Node& node : profile.nodes) matching.key[side].push_back(of_routine[node.routine]);
    below[side] = subtree_weights(profile);
    pairs[side] = call_pairs(profile, below[side], matching.key[side]);
  }
  for (size_t side = 0; side < 2; ++side) {
    matching.present[side].resize(matching.names.size());
    for (NodeId id = 1; id < below[side].size(); ++id) {
      if (below[side][id] > 0) matching.present[side][matching.key[side][id]] = true;
    }
  }
  for (size_t side = 0; side < 2; ++side) {
    std::vector<FunctionKey>& owner = matching.owner[side];
    owner.resize(below[side].size());
    for (NodeId id = 1; id < owner.size(); ++id) {
      const FunctionKey key = matching.key[side][id];
      const FunctionKey above = owner[sides[side]->nodes[id].parent];
      const bool shared = above == 0 ? matching.present[1 - side][key]
                                     : pairs[1 - side].contains(pair_key(above, key));
      owner[id] = shared ? key : above;
    }
  }
  return matching;
}

std::vector<double> moved_in(const Profile& base, const Profile& changed, const Matching& matching,
                             std::array<double, 2> repeats) {
  const std::array<const Profile*, 2> sides{&base, &changed};
  std::map<FunctionKey, std::map<FunctionKey, double>> growth;  // by owner, then function
  for (size_t side = 0; side < 2; ++side) {
    for (NodeId id = 1; id < sides[side]->nodes.size(); ++id) {
      const double weight = static_cast<double>(sides[side]->self[id]) / repeats[side];
      if (weight > 0)
        growth[matching.owner[side][id]][matching.key[side][id]] += side == 0 ? -weight : weight;
    }
  }
  std::vector<double> moved(matching.names.size());
  for (const auto& [owner, functions] : growth) {
    double given_up = 0;
    double gained = 0;
    for (const auto& [key, change] : functions)
      (change < 0 ? given_up : gained) += std::abs(change);
    for (const auto& [key, change] : functions) {
      if (change > 0) moved[key] += change * std::min(given_up / gained, 1.0);
    }
  }
  return moved;
}

}  // namespace prof
