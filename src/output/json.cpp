#include "output/json.h"

#include <nlohmann/json.hpp>

#include "output/cells.h"

namespace prof {
namespace {

using Json = nlohmann::ordered_json;

Json row_object(const Table& table, const Row& row, bool is_time) {
  Json object = Json::object();
  if (table.is_tree) object["depth"] = row.depth;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    const Cell& cell = row.cells[index];
    if (column.key.empty()) continue;
    if (const auto* text = std::get_if<std::string>(&cell)) object[column.key] = *text;
    if (const auto* count = std::get_if<int64_t>(&cell)) object[column.key] = *count;
    if (const auto* number = std::get_if<double>(&cell))
      object[script_key(column, is_time)] = script_number(*number, column, is_time);
  }
  return object;
}

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::vector<Field> summary_fields(const Summary& s) {
  return {{"run", s.run},
          {"command", s.command},
          {"event", s.event},
          {"period", s.period},
          {"ranks", static_cast<int64_t>(s.ranks)},
          {"job_ranks", static_cast<int64_t>(std::max(s.job_size, s.ranks))},
          {"hosts", static_cast<int64_t>(s.hosts)},
          {"samples", s.samples},
          {"complete_samples", s.complete_samples},
          {"lost_samples", s.lost_samples},
          {"wall_seconds", to_seconds(s.wall)},
          {"cpu_seconds", to_seconds(s.cpu)},
          {"blocked_seconds", to_seconds(s.blocked)},
          {"profiler_seconds", to_seconds(s.recorder_cpu)},
          {"no_caller_percent",
           script_number(percent(s.no_caller, s.weight), {.kind = Column::Kind::percent}, true)},
          {"filters", s.filters},
          {"warnings", s.problems},
          {"notes", s.notes}};
}

void write_json(std::ostream& out, const std::vector<Field>& fields,
                const std::vector<Table>& tables, bool is_time) {
  // Row by row, so that a million of them are never all in memory as objects.
  const char* separator = "{\n  ";
  for (const auto& [key, given] : fields) {
    auto value = given;
    if (key == "notes") {
      auto& notes = std::get<std::vector<std::string>>(value);
      for (const Table& table : tables)
        notes.insert(notes.end(), table.notes.begin(), table.notes.end());
    }
    out << std::exchange(separator, ",\n  ") << dump(key) << ": "
        << std::visit([](const auto& held) { return dump(held); }, value);
  }
  for (const Table& table : tables) {
    out << std::exchange(separator, ",\n  ") << dump(table.key) << ": [";
    for (const Row& row : table.rows)
      out << (&row == table.rows.data() ? "\n    " : ",\n    ")
          << dump(row_object(table, row, is_time));
    out << (table.rows.empty() ? "]" : "\n  ]");
  }
  out << "\n}\n";
}

}  // namespace prof
