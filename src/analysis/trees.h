// Call trees. A routine that calls itself directly is one row, however deep it goes.
#pragma once

#include "analysis/table.h"
#include "model/profile.h"

namespace prof {

struct TreeOptions {
  double threshold = 0;     // percent; smaller branches are gathered into one row
  bool call_sites = false;  // keep calls from different lines apart
};

/// From callers to callees.
Table top_down_view(const Profile& profile, const TreeOptions& options);
/// From where the time was spent to its callers.
Table bottom_up_view(const Profile& profile, const TreeOptions& options);
/// The heaviest branch at each level, in at most `rows` rows.
Table hottest_path(const Profile& profile, size_t rows);

}  // namespace prof
