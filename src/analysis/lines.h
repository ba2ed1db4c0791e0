// Hot lines, with their source and what the compiler said about them.
#pragma once

#include "analysis/table.h"
#include "model/profile.h"
#include "source/remarks.h"
#include "source/sources.h"

namespace prof {

struct HotLine {
  FileId file = 0;
  uint32_t line = 0;
  RoutineId routine = 0;
  RoutineId callee = 0;  // without lines of its own, such as an MPI call, that took the time; or 0
  Weight weight = 0;
  std::vector<NodeId> nodes;
};

/// Hottest first. Time in code without lines goes to the nearest line that called it.
std::vector<HotLine> hot_lines(const Profile& profile);

Table lines_view(const Profile& profile, const Limits& limits, Sources& sources,
                 const Remarks& remarks);

}  // namespace prof
