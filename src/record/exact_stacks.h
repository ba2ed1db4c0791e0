// Completes the stacks of one thread whose frames overflow the kernel's copy.
//
// Each sample stops the thread, and its stack is read where it lies. When the same outer frames
// keep coming back, they become the anchor: a watchpoint guards the return address of the innermost
// one, and for as long as it is silent that frame has neither returned nor been replaced, so
// samples that reach it take its callers without a stop.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "record/probe.h"
#include "sampler/tracer.h"
#include "unwind/unwinder.h"

namespace prof {

class ExactStacks {
 public:
  /// Tracers that were asked to let go, until their threads have.
  using Retired = std::vector<std::unique_ptr<Tracer>>;

  /// For `unwind`; 0 without an anchor.
  uint64_t join_slot() const { return anchor_slot_; }
  /// Outermost first.
  std::span<const SiteId> anchored_callers() const { return callers_; }
  bool tracing() const { return tracer_ != nullptr; }
  /// Whether a stop follows the sample taken at `time`.
  bool stop_follows(Nanos time) const { return stops_since_ != 0 && time > stops_since_; }
  /// Whether the thread's latest sample has yet to stop it.
  bool stop_is_due() const { return unanswered_ > 0; }

  void on_sample(Nanos time, Ending ending, Probe& probe);
  void on_doorbell(const Record& record, Probe& probe);
  /// The thread is stopped. `walk` is its whole stack if that was read, of which the kernel's copy
  /// held the part below `copy_end`.
  void on_stop(const Walk* walk, uint64_t sp, uint64_t copy_end, Probe& probe);
  void drop_anchor(Probe& probe);

  /// Attaches or lets go, as the thread's behaviour asks. Fails if it must attach and cannot.
  Status adjust(pid_t tid, Probe& probe, const Tracer::OnStop& on_stop, Retired& retired);
  /// While we hold one thread, a SIGCHLD that its process ignores wakes another. So the others are
  /// traced too, only to restart their calls.
  void shield(bool on, pid_t tid, const Tracer::OnStop& on_stop, Retired& retired);
  void release(Probe* probe, Retired& retired);

 private:
  void try_anchor(const Walk& walk, uint64_t limit, Probe& probe);
  void set_signals(Probe& probe);

  std::unique_ptr<Tracer> tracer_;
  std::unique_ptr<Tracer> shield_;  // becomes `tracer_` if the thread needs one
  Nanos stops_since_ = 0;
  Nanos last_active_ = 0;
  unsigned unanswered_ = 0;    // signals that led to no stop
  unsigned idle_wakeups_ = 0;  // since the last sample

  uint64_t anchor_slot_ = 0;
  std::vector<SiteId> callers_;
  uint64_t served_ = 0;
  uint64_t candidate_slot_ = 0;
  uint64_t stops_before_anchor_ = 0;
  uint64_t backoff_ = 0;
};

}  // namespace prof
