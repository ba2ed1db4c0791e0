// Where in the program a function's growth is.
#pragma once

#include "compare/comparison.h"

namespace prof {

struct Evidence {
  std::array<const Profile*, 2> sides;
  std::array<double, 2> repeats;
  const Matching& matching;
};

/// Paths under 0.01% of the whole on both sides count for their caller.
Comparison::Tree joint_tree(const Evidence& evidence);

/// The call path along which the function grew most, as "main > solve > kernel". For key 0, the
/// deepest path that holds most of the growth of the total.
std::string growth_path(const Comparison::Tree& tree, FunctionKey key);

/// The function's hottest lines on the new side. Line numbers shift between builds, so they are
/// not compared.
std::string hottest_lines(const Evidence& evidence, FunctionKey key);

}  // namespace prof
