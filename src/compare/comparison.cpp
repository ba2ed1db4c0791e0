#include "compare/comparison.h"

#include <algorithm>
#include <cmath>

#include "analysis/gpu.h"
#include "analysis/totals.h"
#include "base/text.h"
#include "compare/blame.h"

namespace prof {
namespace {

using Kind = Column::Kind;
using Verdict = Change::Verdict;

struct Judged {
  Gate gate;
  Comparison::Tree tree;
};

Judged judge_profiles(const Profile& base, const Profile& changed, double threshold_percent) {
  const std::array repeats{repeats_of(base), repeats_of(changed)};
  const Matching matching = match(base, changed);
  const Evidence evidence{
      {&base, &changed},
      {static_cast<double>(repeats[0].size()), static_cast<double>(repeats[1].size())},
      matching};
  Judged judged{
      judge({measure(base, repeats[0], matching, 0), measure(changed, repeats[1], matching, 1)},
            matching.names, moved_in(base, changed, matching, evidence.repeats), threshold_percent),
      joint_tree(evidence)};
  for (Change& change : judged.gate.functions) {
    change.is_new = !matching.present[0][change.key];
    change.has_vanished = !matching.present[1][change.key];
    if (change.verdict != Verdict::regression) continue;
    change.path = growth_path(judged.tree, change.key);
    change.lines = hottest_lines(evidence, change.key);
  }
  if (judged.gate.total.verdict == Verdict::regression)
    judged.gate.total.path = growth_path(judged.tree, 0);
  return judged;
}

/// Kernel times are measured, not sampled, and are set against the GPU's own total.
void add_gpu_changes(const Profile& base, const Profile& changed, double threshold_percent,
                     std::vector<Change>& changes) {
  std::array sides{weigh_by_gpu(base), weigh_by_gpu(changed)};
  for (Profile& side : sides) {
    for (RankRecording& rank : side.ranks) rank.header.period = microsecond;
  }
  Gate gate = judge_profiles(sides[0], sides[1], threshold_percent).gate;
  gate.total.name = "[GPU total]";
  gate.functions.push_back(gate.total);
  for (Change& change : gate.functions) {
    change.is_time = change.on_gpu = true;
    changes.push_back(std::move(change));
  }
}

std::string status_of(const Change& change) {
  constexpr std::array<const char*, 5> verdicts{"", "slower", "faster", "moved", "waits"};
  if (change.is_new) return "new";
  if (change.has_vanished) return "vanished";
  return verdicts[static_cast<size_t>(change.verdict)];
}

Table change_table(std::string key, std::string title, const std::vector<const Change*>& changes,
                   bool is_time) {
  Table table{std::move(key),
              std::move(title),
              {{"base", "Base", Kind::weight},
               {"new", "New", Kind::weight},
               {"change", "Change", Kind::weight, true},
               {"low", "95% from", Kind::weight, true},
               {"high", "to", Kind::weight, true},
               {"percent_of_total", "% total", Kind::percent, true},
               {"status", "Status", Kind::text},
               {"name", "Name", Kind::name},
               {"basis", "measured", Kind::detail},
               {"path", "path", Kind::detail},
               {"lines", "lines", Kind::detail}}};
  for (const Change* change : changes) {
    const Estimate& e = change->estimate;
    const bool fails = change->verdict == Verdict::regression;
    table.rows.push_back(
        {{change->base, change->changed, e.change, e.low(), e.high(), change->percent_of_total,
          status_of(*change), change->name + (change->is_time && !is_time ? " in ns" : ""),
          fails ? change->basis : "", change->path, change->lines}});
  }
  return table;
}

void make_tables(Comparison& comparison, size_t rows) {
  std::vector<const Change*> regressions;
  std::vector<const Change*> totals;
  std::vector<const Change*> functions;
  std::vector<const Change*> kernels;
  for (const Change& change : comparison.changes) {
    auto& others = change.key == 0 ? totals : change.on_gpu ? kernels : functions;
    const bool listed = &others == &totals ||
                        (others.size() < rows && (rows == CompareOptions().rows || change.tested));
    if (change.verdict == Verdict::regression) {
      regressions.push_back(&change);
    } else if (listed) {
      others.push_back(&change);
    }
  }
  comparison.regressed = !regressions.empty();
  comparison.headline = regressions.empty()
                            ? "no regression"
                            : fmt::format("regression: {} grew by {:.1f}% of the total",
                                          regressions[0]->name, regressions[0]->percent_of_total);
  comparison.tables = {
      change_table("regressions", "Regressions", regressions, comparison.is_time),
      change_table("totals", "Totals", totals, comparison.is_time),
      change_table("functions", "Other functions, by self time", functions, comparison.is_time),
      change_table("kernels", "Other GPU kernels", kernels, comparison.is_time)};
}

std::string sensitivity(const Gate& gate, const CompareOptions& options, Comparison& comparison) {
  const double whole = gate.total.base;
  double in_function = 0;
  for (const Change& change : gate.functions)
    in_function = std::max(in_function, change.tested ? percent(change.detectable, whole) : 0);
  const double seen = comparison.detectable_percent = percent(gate.total.detectable, whole);
  const double wanted = seen > 2 * options.threshold_percent && options.threshold_percent > 0
                            ? options.threshold_percent
                            : seen / 2;
  comparison.repeats_for_less =
      repeats_to_detect(gate.total.estimate, std::min(comparison.repeats[0], comparison.repeats[1]),
                        wanted * whole / 100, gate.alpha);
  return fmt::format(
      "the smallest change that these runs could show is {:.1f}% in the total, {:.1f}% in wall "
      "time, and {:.1f}% of the total in the "
      "noisiest function; {} repeats a side would show {:.1f}% in the total",
      seen, percent(gate.wall.detectable, gate.wall.base), in_function, comparison.repeats_for_less,
      wanted);
}

}  // namespace

Result<Comparison> compare(const Profile& base, const Profile& changed,
                           const CompareOptions& options) {
  const std::array repeats{repeats_of(base), repeats_of(changed)};
  if (Status checked = check_side(options.labels[0], base, repeats[0]); !checked)
    return checked.error();
  if (Status checked = check_side(options.labels[1], changed, repeats[1]); !checked)
    return checked.error();
  auto differences = check_sides(repeats[0].front(), repeats[1].front());
  if (!differences) return differences.error();

  Judged judged = judge_profiles(base, changed, options.threshold_percent);
  Comparison comparison{.is_time = base.is_time(),
                        .notes = std::move(*differences),
                        .changes = judged.gate.functions,
                        .repeats = {repeats[0].size(), repeats[1].size()},
                        .tree = std::move(judged.tree)};
  if (has_gpu_work(base) && has_gpu_work(changed)) {
    // A thread that waits for the GPU spins, so a slower kernel is named before the CPU's time.
    std::vector<Change> on_gpu;
    add_gpu_changes(base, changed, options.threshold_percent, on_gpu);
    comparison.changes.insert(comparison.changes.begin(), on_gpu.begin(), on_gpu.end());
  } else if (has_gpu_work(base) || has_gpu_work(changed)) {
    comparison.notes.emplace_back("only one side has GPU data, so kernels are not compared");
  }
  comparison.changes.push_back(judged.gate.total);
  comparison.changes.push_back(judged.gate.wall);
  if (comparison.repeats[0] + comparison.repeats[1] == 2) {
    comparison.notes.push_back(
        fmt::format("a single run a side cannot tell how much runs vary on this machine; {:.0f}% "
                    "is assumed: record five a side to measure it",
                    100 * assumed_noise));
  }
  make_tables(comparison, options.rows);

  comparison.lines.emplace_back("Result", comparison.headline);
  for (size_t side = 0; side < 2; ++side) {
    const size_t count = repeats[side].size();
    comparison.lines.emplace_back(
        side == 0 ? "Base" : "New",
        fmt::format("{}: {} of {}", printable(options.labels[side]), counted(count, "run"),
                    shell_words(repeats[side].front().ranks.front()->header.command)));
  }
  comparison.lines.emplace_back(
      "Gate", fmt::format("fails on a significant growth of more than {}% of the total",
                          options.threshold_percent));
  comparison.lines.emplace_back("Power", sensitivity(judged.gate, options, comparison));
  for (const std::string& note : comparison.notes) comparison.lines.emplace_back("Note", note);
  return comparison;
}

}  // namespace prof
