#include "analysis/lines.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/totals.h"
#include "base/libraries.h"

namespace prof {
namespace {

using Kind = Column::Kind;

/// Says which flag to add, for the module that has the most time without lines.
void note_missing_lines(const Profile& profile, Table& table) {
  std::map<std::string, Weight> without;
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    const Routine& routine = profile.routines[profile.nodes[id].routine];
    if (routine.kind == Routine::Kind::program && !routine.module.empty())
      without[routine.module] += profile.self[id];
  }
  for (const Module& module : profile.modules) {
    if (module.has_lines) without.erase(printable(base_name(module.path)));
  }
  const auto most =
      std::max_element(without.begin(), without.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  if (most != without.end() && most->second * 20 > total_weight(profile)) {
    table.notes.push_back(
        fmt::format("{} has no line information: add -g to its compiler flags (it does not slow "
                    "the code), or install its debug package, and record again",
                    most->first));
  }
}

}  // namespace

std::vector<HotLine> hot_lines(const Profile& profile) {
  const std::vector<NodeId> nearest = nearest_lines(profile);
  std::vector<RoutineId> callee(nearest.size());
  std::map<std::tuple<std::string_view, uint32_t, std::string_view, std::string_view>, HotLine>
      lines;
  for (NodeId id = 1; id < nearest.size(); ++id) {
    const Node& node = profile.nodes[id];
    if (nearest[id] != id && nearest[id] != 0)
      callee[id] = nearest[id] == node.parent ? node.routine : callee[node.parent];
    if (nearest[id] == 0 || profile.self[id] == 0) continue;
    const Node& at = profile.nodes[nearest[id]];
    HotLine& line = lines[{profile.files[at.file].path, at.line, profile.routines[at.routine].name,
                           profile.routines[callee[id]].name}];
    line = {at.file,
            at.line,
            at.routine,
            callee[id],
            line.weight + profile.self[id],
            std::move(line.nodes)};
    line.nodes.push_back(id);
  }
  std::vector<HotLine> all;
  all.reserve(lines.size());
  for (auto& [key, line] : lines) all.push_back(std::move(line));
  std::stable_sort(all.begin(), all.end(),
                   [](const HotLine& a, const HotLine& b) { return a.weight > b.weight; });
  return all;
}

Table lines_view(const Profile& profile, const Limits& limits, Sources& sources,
                 const Remarks& remarks) {
  Table table{"lines",
              "",
              {{"self", "Self", Kind::weight},
               {"percent", "%", Kind::percent},
               {"", "Line", Kind::text},
               {"file", "", Kind::text},
               {"line", "", Kind::count},
               {"", "Function", Kind::name},
               {"name", "", Kind::text},
               {"callee", "", Kind::text},
               {"source", "|", Kind::detail},
               {"remarks", "*", Kind::detail}}};
  const Weight whole = total_weight(profile);
  Weight with_lines = 0;
  Weight shown = 0;
  std::set<std::string> notes;
  const std::vector<HotLine> lines = hot_lines(profile);
  for (const HotLine& line : lines) {
    with_lines += line.weight;
    if (limits.hides(table.rows.size(), line.weight, whole)) continue;
    shown += line.weight;
    const SourceFile& file = profile.files[line.file];
    const Source& source = sources.of(profile, line.file, line.routine);
    if (!source.problem.empty()) notes.insert(source.problem);
    const std::string& name = profile.routines[line.routine].name;
    const std::string& callee = profile.routines[line.callee].name;
    table.rows.push_back(
        {{amount(line.weight), percent(line.weight, whole),
          fmt::format("{}:{}", printable(base_name(file.path)), line.line), printable(file.path),
          int64_t{line.line}, callee.empty() ? name : fmt::format("{} -> {}", name, callee), name,
          callee, std::string(trim(source.line(line.line))),
          fmt::format("{}", fmt::join(remarks.for_line(file.path, line.line, source), "\n"))}});
  }
  const auto gather = [&](Weight weight, const std::string& name) {
    if (weight > 0)
      table.rows.push_back({{amount(weight), percent(weight, whole), Cell(), Cell(), Cell(), name,
                             name, Cell(), Cell(), Cell()}});
  };
  gather(with_lines - shown, others(lines.size() - table.rows.size()));
  gather(whole - with_lines, "[no line]");
  table.notes.assign(notes.begin(), notes.end());
  note_missing_lines(profile, table);
  return table;
}

}  // namespace prof
