// Drains the rings into the logs, and gives each thread the events that suit it.
//
// Inherited events catch every new thread at once, but cannot be changed for one thread. So once
// no thread has appeared for a while, each gets an event of its own with a stack copy that just
// fits, and the inherited ones rest until the next fork.
#pragma once

#include <mutex>

#include "record/stack_taker.h"
#include "record/tasks.h"
#include "sampler/cpu_rings.h"
#include "sampler/ring_set.h"

namespace prof {

/// Tracer threads call in too, so every use holds `mutex()`.
class Pipeline {
 public:
  Pipeline(const RecordOptions& options, Event event, const Capabilities& can, ImageCatalog& images,
           SiteTable& sites, Outputs& outputs);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  std::mutex& mutex() { return mutex_; }
  RingSet& rings() { return rings_; }
  Tasks& tasks() { return tasks_; }

  /// Takes rings that already follow the program.
  void use(CpuRings cpu_rings);
  /// Adds every thread and descendant of the running process, whose first thread `use` covered.
  Status attach(pid_t pid);
  void begin(Nanos time);

  void drain();
  void adjust();
  bool tracing() const { return tracing_; }
  /// Counts lost samples and closes the open slices, for a flush.
  void checkpoint(Nanos time);
  /// Stops sampling and books all remaining time. Returns the tracers, to be destroyed unlocked.
  ExactStacks::Retired stop();

 private:
  void deliver(const Record& record, const Ring& ring);
  bool wants_new_probe(Thread& thread, bool calm, Nanos time) const;
  size_t ring_share(const Thread& thread);
  void replace_probe(Thread& thread);
  void adjust_exact(Thread& thread, Nanos time);
  void adjust_team(Thread& thread);
  Tracer::OnStop stop_handler(pid_t tid);

  std::mutex mutex_;
  const RecordOptions& options_;
  Event event_;
  Capabilities can_;
  SiteTable& sites_;
  Outputs& outputs_;
  RingSet rings_;
  std::optional<CpuRings> cpu_rings_;
  RingMerger merger_;
  Tasks tasks_;
  StackTaker stacks_;
  RegionEntries region_entries_;
  size_t ring_bytes_ = 0;  // for single threads, in all
  Nanos origin_ = 0;
  Nanos slice_end_ = 0;
  uint64_t announced_lost_ = 0;
  uint64_t counted_lost_ = 0;
  bool tracing_ = false;
  std::vector<pid_t> guarded_;  // threads with an anchor or a team, whose rings must not drop
};

}  // namespace prof
