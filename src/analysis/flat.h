#pragma once

#include <optional>

#include "analysis/table.h"
#include "model/profile.h"

namespace prof {

/// Self and total time of each routine, with gprof's columns where calls were counted.
Table flat_view(const Profile& profile, const Limits& limits, bool with_calls = true);

/// Time in MPI, by the call that the user wrote and where.
Table mpi_view(const Profile& profile, const Limits& limits);

/// The flat view's columns, for other sources of its rows.
struct FlatRow {
  std::string name;
  std::string module;
  Weight self = 0;
  Weight total = 0;
  std::optional<int64_t> calls;
};
/// `rows` are in order. Those with calls are never gathered.
Table flat_table(const std::vector<FlatRow>& rows, const Limits& limits);

}  // namespace prof
