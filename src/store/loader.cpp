#include "store/loader.h"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <set>

#include "store/reader.h"

namespace prof {
namespace {

using RunIndex = std::map<std::string, size_t>;

Recording read_files(std::span<const std::string> files, const RunIndex& runs,
                     const Selection& selection, std::atomic<size_t>& done) {
  Merger merger(selection);
  for (const std::string& file : files) {
    auto read = read_recording(file);
    Recording recording = read ? std::move(*read) : Recording{.damage = {read.error().message}};
    const size_t foreign = std::erase_if(recording.ranks, [&](const RankRecording& rank) {
      return !runs.contains(rank.header.run);
    });
    if (foreign > 0 && recording.ranks.empty())
      recording.damage = {"belongs to another run, and is left out"};
    for (std::string& problem : recording.damage)
      problem = printable(fmt::format("{}: {}", file, problem));
    merger.add(std::move(recording));
    ++done;
  }
  return merger.take();
}

/// Two for each CPU, so that one works while the other waits for its file.
size_t most_readers() {
  cpu_set_t set;
  constexpr int most = 16;  // a login node is shared
  return ::sched_getaffinity(0, sizeof set, &set) == 0
             ? static_cast<size_t>(std::min(2 * CPU_COUNT(&set), most))
             : most;
}

void put_in_order(Recording& recording, const RunIndex& runs) {
  auto& ranks = recording.ranks;
  const auto key = [&](const RankRecording& rank) {
    return std::pair(runs.at(rank.header.run), rank.header.rank);
  };
  const auto before = [&](const RankRecording& a, const RankRecording& b) {
    return key(a) < key(b);
  };
  if (!std::is_sorted(ranks.begin(), ranks.end(), before))
    std::stable_sort(ranks.begin(), ranks.end(), before);
  const auto same = [&](const RankRecording& a, const RankRecording& b) {
    if (key(a) != key(b)) return false;
    if (a.header.started != b.header.started) {
      recording.damage.push_back(
          fmt::format("two different files hold rank {} of {}; the first is shown", a.header.rank,
                      a.header.run));
    }
    return true;
  };
  ranks.erase(std::unique(ranks.begin(), ranks.end(), same), ranks.end());
  for (size_t i = 0; i + 1 < ranks.size(); ++i) {
    if (ranks[i].header.rank >= 0 || ranks[i].header.run != ranks[i + 1].header.run) continue;
    ranks[i + 1].notes.emplace_back("the launcher's own time is left out; it is in process.prof");
    ranks.erase(ranks.begin() + static_cast<ptrdiff_t>(i));
  }
}

}  // namespace

Result<Recording> load_runs(std::span<const Run> runs, const Selection& selection,
                            const Progress& progress) {
  RunIndex index;
  std::vector<std::string> files;
  std::set<std::string_view> seen;
  for (const Run& run : runs) {
    index.emplace(run.id, index.size());
    for (const std::string& file : run.files) {
      const auto rank = rank_of_file(file);
      const bool launcher = rank && *rank < 0 && run.files.size() > 1;
      if (launcher ? selection.ranks.has_value() : rank && !selection.has_rank(*rank)) continue;
      if (seen.insert(file).second) files.push_back(file);
    }
  }

  constexpr size_t files_worth_a_thread = 16;
  const size_t readers = std::clamp<size_t>(files.size() / files_worth_a_thread, 1, most_readers());
  // Or the memory of each file goes back to the kernel, only to be faulted in for the next.
  constexpr int kept_bytes = 16 << 20;
  for (const int setting : {M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_TOP_PAD})
    ::mallopt(setting, kept_bytes);
  std::atomic<size_t> done = 0;
  std::vector<std::future<Recording>> parts;
  for (size_t i = 0; i < readers; ++i) {
    const size_t first = files.size() * i / readers;
    const auto share = std::span(files).subspan(first, files.size() * (i + 1) / readers - first);
    parts.push_back(std::async(std::launch::async, read_files, share, std::cref(index),
                               std::cref(selection), std::ref(done)));
  }
  for (auto& part : parts) {
    while (part.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      if (progress) progress(done, files.size());
    }
  }
  if (progress) progress(files.size(), files.size());
  Merger merger({.slices = 0});
  if (readers > 1) {
    for (auto& part : parts) merger.add(part.get());
  }
  Recording recording = readers > 1 ? merger.take() : parts[0].get();
  if (recording.ranks.empty() && !recording.damage.empty()) return Error{recording.damage.front()};
  if (recording.ranks.empty())
    return fail("no rank that --rank names is in {}", runs.front().location);
  put_in_order(recording, index);
  return recording;
}

}  // namespace prof
