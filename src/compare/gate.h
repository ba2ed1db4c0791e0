// Decides which changes are real, and large enough to fail a build. docs/diff.md has the method.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "compare/measures.h"

namespace prof {

struct Change {
  enum class Verdict : uint8_t { unchanged, regression, improvement, moved, waiting };

  std::string name;
  FunctionKey key = 0;  // 0 for a total
  double base = 0;
  double changed = 0;
  Estimate estimate;
  double percent_of_total = 0;
  double detectable = 0;  // the smallest growth that would have failed, four times in five
  Verdict verdict = Verdict::unchanged;
  bool tested = false;   // large enough on some side to matter
  bool is_time = false;  // even where weights are events
  bool on_gpu = false;
  bool is_new = false;
  bool has_vanished = false;
  std::string basis;  // how `estimate` was made, if not from plain sums
  std::string path;
  std::string lines;
};

struct Gate {
  std::vector<Change> functions;
  Change total;
  Change wall;
  double alpha = 0;  // for each test
};

/// `moved_in` is, by key, the time that came from other functions through inlining or renaming.
Gate judge(const std::array<Measures, 2>& sides, const std::vector<std::string>& names,
           const std::vector<double>& moved_in, double threshold_percent);

}  // namespace prof
