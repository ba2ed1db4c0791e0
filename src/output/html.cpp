#include "output/html.h"

#include <nlohmann/json.hpp>
#include <set>

#include "analysis/lines.h"
#include "analysis/timeline.h"
#include "analysis/totals.h"
#include "base/text.h"
#include "model/shape.h"
#include "output/cells.h"
#include "output/text.h"

namespace prof {

/// The page with its style and script in place, cut where the data goes. Made by the build.
extern const std::array<std::string_view, 2> page_halves;

namespace {

using Json = nlohmann::json;

constexpr size_t most_nodes = 30'000;
constexpr size_t most_lanes = 1024;
constexpr size_t intervals = 100;
constexpr size_t most_lines = 200;

void write_page(std::ostream& out, const Json& data) {
  out << page_halves[0];
  // "<" occurs only inside strings, where its escape means the same and cannot end the element.
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      out << "\\u003c";
    } else {
      out << c;
    }
  }
  out << page_halves[1];
}

Json tables_data(const std::vector<Table>& tables, bool is_time) {
  Json all = Json::array();
  for (const Table& table : tables) {
    if (table.rows.empty()) continue;
    Json data{{"title", table.title},
              {"notes", table.notes},
              {"rows", Json(table.rows.size(), Json::array())}};
    for (size_t c = 0; c < table.columns.size(); ++c) {
      const Column& column = table.columns[c];
      if (column.title.empty()) continue;
      data["columns"].push_back({{"title", column.title}, {"numeric", is_numeric(column)}});
      for (size_t r = 0; r < table.rows.size(); ++r) {
        const Row& row = table.rows[r];
        const size_t indent =
            column.kind == Column::Kind::name ? 2 * std::min<size_t>(row.depth, 40) : 0;
        data["rows"][r].push_back(std::string(indent, ' ') +
                                  format_cell(row.cells[c], column, is_time));
      }
    }
    all.push_back(std::move(data));
  }
  return all;
}

Json tree_data(const Profile& profile) {
  Json data{{"names", Json::array()},
            {"parents", Json::array()},
            {"routines", Json::array()},
            {"activities", Json::array()}};
  for (const Routine& routine : profile.routines) data["names"].push_back(routine.name);
  for (const Node& node : profile.nodes) {
    data["parents"].push_back(node.parent);
    data["routines"].push_back(node.routine);
    data["activities"].push_back(node.activity);
  }
  return data;
}

Json timeline_data(const Profile& profile) {
  const Timeline timeline = make_timeline(profile, intervals, most_lanes);
  Json data{{"interval", timeline.interval}, {"lanes", Json::array()}, {"weights", Json::array()}};
  for (const Timeline::Lane& lane : timeline.lanes) {
    std::string cpu;
    std::string gpu;
    for (const Timeline::Cell& cell : lane.cells) {
      const auto* const most = std::max_element(cell.begin(), cell.end() - 1);
      cpu += *most > 0 ? static_cast<char>('0' + (most - cell.begin())) : ' ';
      gpu += cell.back() > 0 ? '6' : ' ';
    }
    const std::string label = lane.first_rank < 0 ? "process"
                              : lane.first_rank == lane.last_rank
                                  ? fmt::format("rank {}", lane.first_rank)
                                  : fmt::format("ranks {}-{}", lane.first_rank, lane.last_rank);
    data["lanes"].push_back({{"label", label}, {"cells", cpu}});
    if (!trim(gpu).empty()) data["lanes"].push_back({{"label", label + " GPU"}, {"cells", gpu}});
  }
  for (const auto& weights : timeline.weights) {
    Json pairs = Json::array();
    for (const auto& [node, weight] : weights) {
      pairs.push_back(node);
      pairs.push_back(profile.is_time() ? Json(std::llround(weight)) : Json(weight));
    }
    data["weights"].push_back(std::move(pairs));
  }
  return data;
}

Json lines_data(const Profile& profile, Sources& sources, const Remarks& remarks) {
  constexpr uint32_t context = 3;
  Json all = Json::array();
  for (const HotLine& line : hot_lines(profile)) {
    if (all.size() == most_lines) break;
    const Source& source = sources.of(profile, line.file, line.routine);
    const std::string& path = profile.files[line.file].path;
    const uint32_t first = line.line - std::min(line.line - 1, context);
    const size_t last = std::min<size_t>(size_t{line.line} + context, source.lines.size());
    Json text = Json::array();
    for (uint32_t number = first; number <= last; ++number) text.push_back(source.line(number));
    all.push_back({{"file", printable(path)},
                   {"line", line.line},
                   {"routine", line.routine},
                   {"callee", line.callee},
                   {"nodes", line.nodes},
                   {"first", first},
                   {"text", std::move(text)},
                   {"problem", source.problem},
                   {"remarks", remarks.for_line(path, line.line, source)}});
  }
  return all;
}

}  // namespace

void write_html(std::ostream& out, Profile profile, const Summary& summary,
                const std::vector<Table>& tables, Sources& sources, const Remarks& remarks) {
  auto lines = summary_lines(summary);
  Weight least = 0;
  while (profile.nodes.size() > most_nodes && least < summary.weight / 100) {
    prune(profile, least = std::max(least * 3, summary.weight / 100'000 + 1));
  }
  if (least > 0)
    lines.emplace_back("Note", fmt::format("branches under {:.3f}% are gathered as [others]",
                                           percent(least, summary.weight)));
  write_page(out, {{"title", summary.command},
                   {"summary", lines},
                   {"isTime", summary.is_time},
                   {"tree", tree_data(profile)},
                   {"timeline", timeline_data(profile)},
                   {"lines", lines_data(profile, sources, remarks)},
                   {"tables", tables_data(tables, summary.is_time)}});
}

void write_html(std::ostream& out, const Comparison& comparison) {
  const Comparison::Tree& tree = comparison.tree;
  write_page(out, {{"title", comparison.headline},
                   {"summary", comparison.lines},
                   {"isTime", comparison.is_time},
                   {"tree",
                    {{"names", tree.names},
                     {"parents", tree.parents},
                     {"routines", tree.routines},
                     {"activities", std::vector<int>(tree.parents.size())}}},
                   {"change", {{"base", tree.base}, {"new", tree.changed}}},
                   {"lines", Json::array()},
                   {"tables", tables_data(comparison.tables, comparison.is_time)}});
}

}  // namespace prof
