#include "output/csv.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/cells.h"

namespace prof {
namespace {

std::string field(const Cell& cell, const Column& column, bool is_time) {
  if (const auto* count = std::get_if<int64_t>(&cell)) return std::to_string(*count);
  if (const auto* number = std::get_if<double>(&cell))
    return fmt::format("{}", script_number(*number, column, is_time));
  const auto* text = std::get_if<std::string>(&cell);
  if (text == nullptr) return "";
  // A spreadsheet would run these as formulas.
  std::string safe = starts_with_any(trim(*text), {"=", "+", "-", "@"}) ? "'" + *text : *text;
  if (safe.find_first_of(",;\"\n") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

void write_csv(std::ostream& out, const std::vector<Table>& tables, bool is_time) {
  std::vector<std::string> keys;
  const auto position = [&](const std::string& key) {
    const auto index = static_cast<size_t>(std::find(keys.begin(), keys.end(), key) - keys.begin());
    if (index == keys.size()) keys.push_back(key);
    return index;
  };
  if (tables.size() > 1) position("table");
  std::vector<std::vector<size_t>> positions;
  for (const Table& table : tables) {
    if (table.is_tree) position("depth");
    auto& own = positions.emplace_back();
    for (const Column& column : table.columns)
      own.push_back(column.key.empty() ? 0 : position(script_key(column, is_time)));
  }
  out << fmt::format("{}\n", fmt::join(keys, ","));
  for (size_t t = 0; t < tables.size(); ++t) {
    const Table& table = tables[t];
    for (const Row& row : table.rows) {
      std::vector<std::string> fields(keys.size());
      if (tables.size() > 1) fields[0] = table.key;
      if (table.is_tree) fields[position("depth")] = std::to_string(row.depth);
      for (size_t c = 0; c < table.columns.size(); ++c) {
        if (!table.columns[c].key.empty())
          fields[positions[t][c]] = field(row.cells[c], table.columns[c], is_time);
      }
      out << fmt::format("{}\n", fmt::join(fields, ","));
    }
  }
}

}  // namespace prof
