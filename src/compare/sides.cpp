#include "compare/sides.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/summary.h"
#include "base/file.h"
#include "base/text.h"

namespace prof {
namespace {

constexpr int64_t least_samples = 100;

/// What must be equal within a side, and is pointed out between sides.
std::map<std::string, std::string> traits_of(const Repeat& repeat) {
  const RankHeader& header = repeat.ranks.front()->header;
  std::vector<std::string> words = header.command;
  const std::string program(words.empty() ? "" : base_name(words[0]));
  if (!words.empty()) words.erase(words.begin());
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  return {{"events", header.event},
          {"programs", program},
          {"arguments", or_none(shell_words(words))},
          {"rank counts", header.size > static_cast<int>(repeat.rank_count())
                              ? fmt::format("{} of {}", repeat.rank_count(), header.size)
                              : std::to_string(repeat.rank_count())},
          {"thread settings", or_none(shell_words(header.thread_settings))}};
}

Status check_builds(const std::string& side, const Profile& profile) {
  // A single run may use two files of one name, so a mix is builds that no run has together.
  std::map<std::string_view, std::set<uint64_t>> in_side;
  std::map<std::pair<std::string_view, std::string_view>, std::set<uint64_t>> in_run;
  for (const RankRecording& rank : profile.ranks) {
    for (const ModuleId id : rank.modules) {
      const Module& module = profile.modules[id];
      if (module.build == 0 || !module.path.starts_with('/')) continue;
      in_side[base_name(module.path)].insert(module.build);
      in_run[{base_name(module.path), rank.header.run}].insert(module.build);
    }
  }
  for (const auto& [key, builds] : in_run) {
    if (builds.size() == in_side[key.first].size()) in_side[key.first].clear();
  }
  for (const auto& [name, builds] : in_side) {
    if (!builds.empty()) {
      return fail("{} mixes {} builds of {}; record each build into a fresh folder", side,
                  builds.size(), printable(name));
    }
  }
  return {};
}

Status check_repeat(const std::string& side, const Repeat& repeat) {
  int64_t samples = 0;
  for (const RankRecording* rank : repeat.ranks) {
    std::string problem = rank_problem(*rank);
    if (rank == repeat.ranks.back() && rank->status.ending == RankStatus::Ending::rotated)
      problem = "the recording is cut short: its last segment is missing";
    if (!problem.empty()) {
      return fail("{}, {}{}: {}; remove that run or record it again", side, rank->header.run,
                  rank->header.rank < 0 ? "" : fmt::format(", rank {}", rank->header.rank),
                  problem);
    }
    for (const Entry& entry : rank->entries) samples += entry.samples;
    samples += static_cast<int64_t>(rank->gpu.size());
  }
  if (samples < least_samples) {
    return fail(
        "{}, {}: too few samples to compare ({}, and {} are needed); run a longer case or shorten "
        "--sampling-period",
        side, repeat.run, samples, least_samples);
  }
  return {};
}

}  // namespace

size_t Repeat::rank_count() const {
  std::set<int> numbers;
  for (const RankRecording* rank : ranks) numbers.insert(rank->header.rank);
  return numbers.size();
}

Nanos Repeat::wall() const {
  std::map<int, Nanos> by_rank;
  Nanos longest = 0;
  for (const RankRecording* rank : ranks)
    longest = std::max(longest, by_rank[rank->header.rank] += rank->status.wall);
  return longest;
}

std::vector<Repeat> repeats_of(const Profile& profile) {
  std::vector<Repeat> repeats;
  std::map<std::string, size_t> index;
  for (const RankRecording& rank : profile.ranks) {
    const std::string& launch = rank.header.series.empty() ? rank.header.run : rank.header.series;
    const auto [entry, is_new] = index.try_emplace(launch, repeats.size());
    if (is_new) repeats.push_back({launch, {}});
    repeats[entry->second].ranks.push_back(&rank);
  }
  return repeats;
}

Status check_side(const std::string& side, const Profile& profile,
                  std::span<const Repeat> repeats) {
  if (!profile.damage.empty())
    return fail("{}; remove that run or record it again", profile.damage.front());
  const auto first = traits_of(repeats.front());
  for (const Repeat& repeat : repeats) {
    if (Status checked = check_repeat(side, repeat); !checked) return checked;
    for (const auto& [what, value] : traits_of(repeat)) {
      if (value == first.at(what)) continue;
      return fail(
          "{} mixes {}: {} in {}, and {} in {}; every run in a folder must repeat the same job",
          side, what, first.at(what), repeats.front().run, value, repeat.run);
    }
  }
  return check_builds(side, profile);
}

Result<std::vector<std::string>> check_sides(const Repeat& base, const Repeat& changed) {
  auto before = traits_of(base);
  auto after = traits_of(changed);
  if (before["events"] != after["events"]) {
    return fail("the sides have different events, {} and {}; record both with the same --event",
                before["events"], after["events"]);
  }
  before["processors"] = base.ranks.front()->header.processor;
  after["processors"] = changed.ranks.front()->header.processor;
  std::vector<std::string> differences;
  for (const auto& [what, value] : before) {
    if (value != after[what])
      differences.push_back(
          fmt::format("the sides have different {}: {} against {}", what, value, after[what]));
  }
  return differences;
}

}  // namespace prof
