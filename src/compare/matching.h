// Lines up the functions and call paths of two builds.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/profile.h"

namespace prof {

/// A function on either side, by its source name.
using FunctionKey = uint32_t;

/// Index 0 is the base and 1 the new side. Key 0 is no function.
struct Matching {
  std::vector<std::string> names;
  std::array<std::vector<FunctionKey>, 2> key;  // of each node
  /// For each node, the innermost function of its stack that both sides show in that place. Time
  /// that was only inlined, outlined or renamed has the same owner on both.
  std::array<std::vector<FunctionKey>, 2> owner;
  std::array<std::vector<bool>, 2> present;  // by key
};

Matching match(const Profile& base, const Profile& changed);

/// For each key, how much of its growth is time that other functions with the same owner gave up.
/// Each side's weights are divided by its `repeats`.
std::vector<double> moved_in(const Profile& base, const Profile& changed, const Matching& matching,
                             std::array<double, 2> repeats);

}  // namespace prof
