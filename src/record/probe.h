// One thread's own events. Unlike inherited ones they can be resized, and can stop the thread.
#pragma once

#include <memory>

#include "record/depth_policy.h"
#include "sampler/ring_set.h"

namespace prof {

class Probe {
 public:
  /// Uses at most `most_bytes` of locked memory, with a smaller copy than planned if need be.
  static Result<std::unique_ptr<Probe>> open(pid_t tid, const DepthPlan& plan, const Event& event,
                                             const Capabilities& can, RingSet& rings,
                                             size_t most_bytes);

  const DepthPlan& plan() const { return plan_; }
  bool samples_kernel() const { return samples_kernel_; }
  Nanos opened() const { return opened_; }
  const PerfEvent& sampler() const { return sampler_->event(); }
  /// Notes a loss record from the sampler's ring.
  void add_lost(uint64_t samples) { announced_lost_ += samples; }
  /// The samples lost since the last call.
  uint64_t take_lost();

  /// Makes each sample, and the watchpoint, send `signal` to the thread; 0 for none.
  void set_signals(int at_sample, int at_watchpoint);
  /// Rings the doorbell once, when the eight bytes at `address` are next touched.
  bool watch(uint64_t address);
  void unwatch() { watchpoint_ = {}; }
  bool is_watchpoint(uint64_t event_id) const { return watchpoint_ && event_id == watchpoint_id_; }
  /// Whether the doorbell may have dropped a record since the last call.
  bool doorbell_overflowed();
  /// Rings the doorbell when the thread next runs.
  void ring_at_wakeup(bool on);

 private:
  pid_t tid_ = 0;
  DepthPlan plan_;
  bool samples_kernel_ = false;
  Nanos opened_ = 0;
  std::unique_ptr<RingSet::Member> sampler_;
  std::unique_ptr<RingSet::Member> doorbell_;
  PerfEvent watchpoint_;
  uint64_t watchpoint_id_ = 0;
  PerfEvent wakeup_;
  uint64_t announced_lost_ = 0;
  uint64_t taken_lost_ = 0;
  int sample_signal_ = 0;
  int watchpoint_signal_ = 0;
};

}  // namespace prof
