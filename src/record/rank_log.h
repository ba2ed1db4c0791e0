// Gathers one rank's samples and times into batches.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "base/hash.h"
#include "record/batch.h"
#include "record/thread_clock.h"

namespace prof {

class RankLog {
 public:
  /// What the log keeps for each thread.
  struct ThreadLog {
    ThreadInfo info;
    uint64_t numbered_in = 0;  // the segment that gave `info` its number
    bool renamed = false;
    IntMap<Entry> entries;  // of the open slice
    Weight kernel = 0;      // sampled, but with no stack
    Weight dropped = 0;     // for want of memory
    uint64_t batch = 0;     // that the two below belong to
    std::vector<SiteId> last_path;
    std::vector<uint32_t> last_nodes;
  };

  /// The kernel's own account of the rank's processes.
  struct Usage {
    Nanos cpu = 0;
    Nanos system = 0;
  };

  RankLog(const SiteTable& sites, Weight period, bool is_time)
      : sites_(sites), period_(period), is_time_(is_time) {}

  /// Starts a new file's worth of threads, notes and counts, with times counted from `origin`.
  void begin_segment(Nanos origin);
  Nanos origin() const { return origin_; }
  RankStatus& status() { return status_; }

  /// Whether the batch has grown enough to be worth flushing early.
  bool is_large() const;

  /// Each text is kept once.
  void note(const std::string& text);
  void number(ThreadLog& thread);

  void add_sample(ThreadLog& thread, std::span<const SiteId> path, Weight weight);
  void add_lost(int64_t samples);
  /// False if it was dropped for want of memory.
  bool add_gpu_work(GpuWork work, const std::string& name, ThreadLog& launcher,
                    std::span<const SiteId> path);
  /// `missed_is_kernel` is false where the kernel is sampled too, or samples were throttled.
  void close_slice(ThreadLog& thread, Nanos start, Nanos end, const ThreadClock::Spent& spent,
                   bool missed_is_kernel);

  /// Every thread's slice must be closed. With `whole`, `usage` covers all of the rank, and CPU
  /// time in it that no record told of is added as unsampled.
  Batch take(Nanos time, const std::optional<Usage>& usage, bool whole);

 private:
  uint32_t intern(ThreadLog& thread, std::span<const SiteId> path);
  void limit_kernel_time(const std::optional<Usage>& usage);

  const SiteTable& sites_;
  Weight period_;
  bool is_time_;
  Nanos origin_ = 0;
  uint64_t segment_ = 0;
  uint64_t batch_number_ = 0;
  uint32_t threads_ = 0;
  RankStatus status_;
  std::set<std::string> notes_;
  std::unordered_map<std::string, uint32_t> gpu_names_;
  Batch batch_;
  IntMap<uint32_t> nodes_;
  std::vector<std::pair<size_t, Nanos>>
      missed_;  // by slice: kernel time, if the usage bears it out

  // Since recording began, over all segments.
  Nanos cpu_ = 0;
  Nanos kernel_ = 0;
  Nanos overcovered_ = 0;
  Usage last_usage_;
  Nanos cpu_at_last_usage_ = 0;
  Weight lost_in_batch_ = 0;
};

}  // namespace prof
