#pragma once

#include <ostream>
#include <vector>

#include "analysis/summary.h"
#include "analysis/table.h"

namespace prof {

using Field = std::pair<std::string,
                        std::variant<bool, int64_t, double, std::string, std::vector<std::string>>>;

std::vector<Field> summary_fields(const Summary& summary);

/// One object: the fields, then each table's rows under its key.
void write_json(std::ostream& out, const std::vector<Field>& fields,
                const std::vector<Table>& tables, bool is_time);

}  // namespace prof
