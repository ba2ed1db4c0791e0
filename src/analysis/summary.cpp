#include "analysis/summary.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/text.h"

namespace prof {
namespace {

/// Says each text once, with the ranks that it holds for.
class ByRank {
 public:
  void add(const std::string& text, int rank) {
    if (!text.empty()) ranks_[text].push_back(rank);
  }
  void list(size_t all_ranks, std::vector<std::string>& lines) const {
    for (const auto& [text, ranks] : ranks_) {
      lines.push_back(ranks.front() < 0 || (ranks.size() == all_ranks && all_ranks > 1) ||
                              contains(text, "process.prof")
                          ? text
                          : fmt::format("rank{} {}: {}", ranks.size() > 1 ? "s" : "",
                                        format_ranges(ranks), text));
    }
  }

 private:
  std::map<std::string, std::vector<int>> ranks_;
};

void note_absent_ranks(const Profile& profile, Summary& summary) {
  std::vector<int> absent;
  int next = 0;
  const auto skip_to = [&](int rank) {
    constexpr size_t enough = 100'000;
    for (; next < rank && absent.size() < enough; ++next) absent.push_back(next);
    next = rank + 1;
  };
  for (const RankRecording& rank : profile.ranks) skip_to(rank.header.rank);
  skip_to(static_cast<int>(summary.job_size));
  const auto asked = static_cast<size_t>(profile.ranks.front().header.ranks_asked);
  if (absent.empty() || asked == profile.ranks.size()) return;
  summary.notes.push_back(fmt::format("no recording of rank{} {}", absent.size() > 1 ? "s" : "",
                                      format_ranges(absent)));
}

void add_costs(const Profile& profile, const RankRecording& rank, Summary& summary) {
  for (const Entry& entry : rank.entries) {
    const Node& node = profile.nodes[entry.stack];
    summary.weight += entry.weight;
    summary.by_activity[static_cast<size_t>(node.activity)] += entry.weight;
    summary.samples += entry.samples;
    if (!node.truncated) summary.complete_samples += entry.samples;
    if (node.truncated || entry.samples == 0) summary.no_caller += entry.weight;
  }
  summary.wall = std::max(summary.wall, rank.status.wall);
  summary.cpu += rank.status.cpu;
  summary.lost_samples += rank.status.lost_samples;
  summary.recorder_cpu += rank.status.recorder_cpu;
  summary.blocked += main_thread_blocked(rank);
}

}  // namespace

std::string rank_problem(const RankRecording& rank) {
  using Ending = RankStatus::Ending;
  if (!rank.header.failure.empty()) return "could not record: " + rank.header.failure;
  const int code = rank.status.code;
  switch (rank.status.ending) {
    case Ending::open: return "the recording is cut short, or is still being written";
    case Ending::orphaned: return "the recording is cut short: prof-run was killed";
    case Ending::killed:
      return fmt::format("the run is cut short: the program was killed by signal {} ({})", code,
                         ::strsignal(code));
    case Ending::exited:
      return code == 0 ? "" : fmt::format("the program failed with exit status {}", code);
    default: return "";
  }
}

Nanos main_thread_blocked(const RankRecording& rank) {
  std::vector<std::pair<Weight, Nanos>> leaders(rank.threads.size());
  each_slice(rank, [&](const Slice& slice, std::span<const Entry> entries) {
    if (rank.threads[slice.thread].pid != rank.threads[slice.thread].tid) return;
    for (const Entry& entry : entries) leaders[slice.thread].first += entry.weight;
    leaders[slice.thread].second += slice.blocked;
  });
  return leaders.empty() ? 0 : std::max_element(leaders.begin(), leaders.end())->second;
}

Summary summarize(const Profile& profile, bool ranks_chosen) {
  const RankHeader& first = profile.ranks.front().header;
  Summary summary;
  summary.run = first.run;
  summary.command = shell_words(first.command);
  summary.event = first.event;
  summary.is_time = first.is_time;
  summary.period = first.period;
  summary.is_job = first.rank >= 0;
  summary.problems = profile.damage;
  std::set<std::string_view> hosts;
  ByRank problems;
  ByRank notes;
  for (const RankRecording& rank : profile.ranks) {
    add_costs(profile, rank, summary);
    summary.ranks += rank.header.failure.empty() ? 1 : 0;
    summary.job_size = std::max(summary.job_size, static_cast<size_t>(rank.header.size));
    hosts.insert(rank.header.host);
    problems.add(rank_problem(rank), rank.header.rank);
    for (const std::string& note : rank.notes) notes.add(note, rank.header.rank);
    if (rank.header.command != first.command && !rank.header.command.empty() &&
        !first.command.empty()) {
      notes.add("runs " + rank.header.command[0] +
                    (rank.header.command[0] == first.command.at(0) ? " with other arguments" : ""),
                rank.header.rank);
    }
    if (rank.status.gpu_dropped > 0)
      problems.add(counted(rank.status.gpu_dropped, "GPU record") + " went missing",
                   rank.header.rank);
  }
  if (summary.is_time) summary.cpu = summary.weight;
  summary.hosts = hosts.size();
  problems.list(profile.ranks.size(), summary.problems);
  if (summary.is_job && !ranks_chosen) note_absent_ranks(profile, summary);
  notes.list(profile.ranks.size(), summary.notes);
  return summary;
}

}  // namespace prof
