#include "analysis/flat.h"

#include <map>

#include "analysis/totals.h"
#include "base/text.h"

namespace prof {
namespace {

using Kind = Column::Kind;

std::map<std::string, CallCount> call_counts(const Profile& profile) {
  std::map<std::string, CallCount> counts;
  for (const RankRecording& rank : profile.ranks) {
    for (const CallCount& count : rank.status.calls) {
      CallCount& sum = counts[count.function];
      sum.calls += count.calls;
      sum.cost += count.cost;
      sum.also_inlined = sum.also_inlined || count.also_inlined;
    }
  }
  return counts;
}

}  // namespace

Table flat_table(const std::vector<FlatRow>& rows, const Limits& limits) {
  Table table{"functions",
              "",
              {{"self", "Self", Kind::weight},
               {"self_percent", "%", Kind::percent},
               {"cumulative_percent", "Cum %", Kind::percent},
               {"total", "Total", Kind::weight},
               {"total_percent", "%", Kind::percent},
               {"name", "Function", Kind::name},
               {"module", "", Kind::text}}};
  const bool counted = std::any_of(rows.begin(), rows.end(),
                                   [](const FlatRow& row) { return row.calls.has_value(); });
  constexpr ptrdiff_t calls_at = 5;
  if (counted) {
    table.columns.insert(table.columns.begin() + calls_at,
                         {{"calls", "Calls", Kind::count},
                          {"self_per_call", "Self/call", Kind::weight},
                          {"total_per_call", "Total/call", Kind::weight}});
  }
  Weight whole = 0;
  for (const FlatRow& row : rows) whole += row.self;
  Weight shown = 0;
  const auto add = [&](const FlatRow& row, bool has_total) {
    shown += row.self;
    std::vector<Cell> cells{amount(row.self),
                            percent(row.self, whole),
                            percent(shown, whole),
                            has_total ? amount(row.total) : Cell(),
                            has_total ? percent(row.total, whole) : Cell(),
                            row.name,
                            row.module};
    const auto each = [&](Weight weight) {
      return row.calls > 0 ? static_cast<double>(weight) / static_cast<double>(*row.calls) : Cell();
    };
    if (counted)
      cells.insert(cells.begin() + calls_at,
                   {row.calls ? *row.calls : Cell(), each(row.self), each(row.total)});
    table.rows.push_back({std::move(cells)});
  };
  size_t hidden = 0;
  for (const FlatRow& row : rows) {
    if (row.calls || !limits.hides(table.rows.size(),
                                   limits.rows == Limits().rows ? row.total : row.self, whole)) {
      add(row, true);
    } else {
      ++hidden;
    }
  }
  if (hidden > 0) add({others(hidden), "", whole - shown}, false);
  return table;
}

Table flat_view(const Profile& profile, const Limits& limits, bool with_calls) {
  const Costs costs = routine_costs(profile);
  std::vector<RoutineId> order = ranked(costs.total, by_name(profile));
  std::stable_sort(order.begin(), order.end(),
                   [&](RoutineId a, RoutineId b) { return costs.self[a] > costs.self[b]; });
  const auto counts = with_calls ? call_counts(profile) : std::map<std::string, CallCount>();
  auto unplaced = counts;
  std::vector<FlatRow> rows;
  for (const RoutineId id : order) {
    const Routine& routine = profile.routines[id];
    rows.push_back({routine.name, routine.module, costs.self[id], costs.total[id]});
    if (const auto count = unplaced.extract(routine.name)) rows.back().calls = count.mapped().calls;
  }
  for (const auto& [name, count] : unplaced) rows.push_back({.name = name, .calls = count.calls});
  Table table = flat_table(rows, limits);
  for (const auto& [name, count] : counts) {
    table.notes.push_back(
        fmt::format("counting {} cost about {:.3f} s", name, to_seconds(count.cost)));
    if (count.also_inlined) table.notes.back() += "; it was also inlined, so its count is too low";
  }
  return table;
}

Table mpi_view(const Profile& profile, const Limits& limits) {
  const std::vector<Weight> below = subtree_weights(profile);
  std::map<std::array<std::string, 3>, Weight> sites;
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    const Node& node = profile.nodes[id];
    if (node.activity != Activity::mpi || profile.nodes[node.parent].activity == Activity::mpi ||
        below[id] == 0)
      continue;
    sites[{profile.name(id), location_of(profile, node.parent), profile.name(node.parent)}] +=
        below[id];
  }
  std::vector<std::pair<std::array<std::string, 3>, Weight>> order(sites.begin(), sites.end());
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });

  Table table{"mpi_calls",
              "MPI calls",
              {{"total", "Time", Kind::weight},
               {"percent", "%", Kind::percent},
               {"name", "Call", Kind::text},
               {"location", "At", Kind::text},
               {"caller", "In", Kind::name}}};
  Weight rest = 0;
  for (const auto& [site, weight] : order) {
    if (limits.hides(table.rows.size(), weight, below[0])) {
      rest += weight;
    } else {
      table.rows.push_back(
          {{amount(weight), percent(weight, below[0]), site[0], site[1], site[2]}});
    }
  }
  if (rest > 0) {
    table.rows.push_back({{amount(rest), percent(rest, below[0]),
                           others(order.size() - table.rows.size()), Cell(), Cell()}});
  }
  return table;
}

}  // namespace prof
