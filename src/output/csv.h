#pragma once

#include <ostream>
#include <vector>

#include "analysis/table.h"

namespace prof {

/// One header row. Several tables share it, and a first column says which each row is from.
void write_csv(std::ostream& out, const std::vector<Table>& tables, bool is_time);

}  // namespace prof
