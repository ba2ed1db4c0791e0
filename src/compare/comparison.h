// Everything that prof-diff says about two sets of runs.
#pragma once

#include <string>
#include <vector>

#include "analysis/table.h"
#include "base/result.h"
#include "compare/gate.h"

namespace prof {

struct Comparison {
  bool regressed = false;
  bool is_time = true;
  std::string headline;
  std::vector<std::pair<std::string, std::string>> lines;  // label and text
  std::vector<std::string> notes;                          // also among `lines`
  std::vector<Change> changes;  // regressions first, and among them what is most to blame
  std::vector<Table> tables;

  std::array<size_t, 2> repeats{};
  double detectable_percent = 0;  // the smallest change in the total that would have been seen
  size_t repeats_for_less = 0;

  /// The call paths of both sides, with mean self weights. A node comes after its parent.
  struct Tree {
    std::vector<std::string> names;
    std::vector<uint32_t> parents{0};
    std::vector<FunctionKey> routines{0};
    std::vector<double> base{0};
    std::vector<double> changed{0};
  } tree;
};

struct CompareOptions {
  std::array<std::string, 2> labels{"base", "new"};
  double threshold_percent = 2;
  size_t rows = ~size_t{0};  // of functions that did not regress
};

/// Fails, with the cause, if the two cannot be compared.
Result<Comparison> compare(const Profile& base, const Profile& changed,
                           const CompareOptions& options);

}  // namespace prof
