// What each repeat of one side spent in each function.
#pragma once

#include <vector>

#include "compare/matching.h"
#include "compare/sides.h"
#include "compare/statistics.h"

namespace prof {

struct Measures {
  // By function key.
  std::vector<Series> self;
  std::vector<Series> slowest_rank;  // self time on the rank that has most
  std::vector<bool> waits;           // it is MPI or OpenMP waiting, or time with no function

  Series total;
  Series work;  // the total without waiting
  Series wall;
  Series blocked;  // of the main thread, averaged over ranks
  double ranks = 1;
};

Measures measure(const Profile& profile, std::span<const Repeat> repeats, const Matching& matching,
                 size_t side);

}  // namespace prof
