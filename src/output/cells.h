// Numbers and names as people read them, and column keys as scripts do.
#pragma once

#include <string>
#include <string_view>

#include "analysis/table.h"

namespace prof {

/// "1.23 s", "45.6 ms"
std::string format_time(double nanoseconds);
/// "1,234,567"
std::string format_count(int64_t count);
/// `is_time` says what weights are.
std::string format_cell(const Cell& cell, const Column& column, bool is_time);

/// The columns that `text`, which is UTF-8, takes on a terminal.
size_t display_width(std::string_view text);
/// Drops template arguments, innermost first, and then the middle, until the name fits.
std::string shorten(std::string name, size_t width);

/// "self_seconds" or "self_events".
std::string script_key(const Column& column, bool is_time);
/// A weight or time in the unit of its key.
double script_number(double value, const Column& column, bool is_time);

inline bool is_numeric(const Column& column) {
  return column.kind != Column::Kind::text && column.kind != Column::Kind::name &&
         column.kind != Column::Kind::detail;
}

}  // namespace prof
