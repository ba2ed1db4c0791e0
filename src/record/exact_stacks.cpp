#include "record/exact_stacks.h"

#include <algorithm>

namespace prof {
namespace {

/// A thread that has not run for this long is let go, so that a debugger can attach.
constexpr Nanos idle_time = 100 * millisecond;
/// So is one whose anchor has served this many samples. The few that its return may then truncate
/// are a small share of them.
constexpr uint64_t settled_samples = 600;
/// An anchor costs about as much as this many stops.
constexpr uint64_t anchor_cost = 3;

}  // namespace

void ExactStacks::on_sample(Nanos time, Ending ending, Probe& probe) {
  last_active_ = time;
  idle_wakeups_ = 0;
  if (stop_follows(time)) ++unanswered_;
  if (ending == Ending::joined) ++served_;
  if (ending == Ending::beyond_copy && anchor_slot_ != 0) {
    // Another large frame comes and goes inside the anchor.
    drop_anchor(probe);
    backoff_ = std::min<uint64_t>(backoff_ * 2 + 2000, 100'000);
    stops_before_anchor_ = backoff_;
  }
}

void ExactStacks::on_doorbell(const Record& record, Probe& probe) {
  if (record.kind == Record::Kind::switch_in) {
    last_active_ = record.time;
    ++idle_wakeups_;
  }
  if (record.kind != Record::Kind::sample || !probe.is_watchpoint(record.event_id)) return;
  last_active_ = record.time;
  backoff_ = served_ >= anchor_cost ? backoff_ / 2 : std::min<uint64_t>(backoff_ * 2 + 2, 512);
  stops_before_anchor_ = served_ >= anchor_cost ? 0 : backoff_;
  drop_anchor(probe);
}

void ExactStacks::drop_anchor(Probe& probe) {
  anchor_slot_ = served_ = 0;
  probe.unwatch();
}

void ExactStacks::on_stop(const Walk* walk, uint64_t sp, uint64_t copy_end, Probe& probe) {
  unanswered_ = 0;
  if (stops_before_anchor_ > 0) {
    --stops_before_anchor_;
  } else if (walk != nullptr && walk->ending == Ending::complete && anchor_slot_ == 0) {
    // A quarter of the copy is left for the inner frames to grow into.
    try_anchor(*walk, std::min(copy_end, sp + uint64_t{probe.plan().copy_bytes} / 4 * 3), probe);
  }
  set_signals(probe);
}

void ExactStacks::try_anchor(const Walk& walk, uint64_t limit, Probe& probe) {
  const auto frame = std::find_if(walk.frames.begin(), walk.frames.end(),
                                  [&](const Walk::Frame& f) { return f.return_slot >= limit; });
  if (frame == walk.frames.end()) return;
  // In a recursion the frame at the limit varies with the inner ones; any near it will do.
  const uint64_t previous = std::exchange(candidate_slot_, frame->return_slot);
  if (std::max(previous, candidate_slot_) - std::min(previous, candidate_slot_) > 512) return;
  if (!probe.watch(frame->return_slot)) {
    stops_before_anchor_ = 1000;  // no debug register is free
    return;
  }
  anchor_slot_ = frame->return_slot;
  callers_.clear();
  for (auto caller = walk.frames.end() - 1; caller != frame; --caller)
    callers_.push_back(caller->site);
}

void ExactStacks::set_signals(Probe& probe) {
  const int signal = tracer_ ? tracer_->signal() : 0;
  const bool stops = signal != 0 && anchor_slot_ == 0;
  probe.set_signals(stops ? signal : 0, signal);
  if (!stops) stops_since_ = 0;
  if (stops && stops_since_ < probe.opened()) stops_since_ = now();
}

void ExactStacks::shield(bool on, pid_t tid, const Tracer::OnStop& on_stop, Retired& retired) {
  if (shield_ && (!on || shield_->finished())) {
    retired.emplace_back(std::move(shield_))->release();
  } else if (on && !shield_ && !tracer_) {
    if (auto tracer = Tracer::attach(tid, on_stop)) shield_ = std::move(*tracer);
  }
}

void ExactStacks::release(Probe* probe, Retired& retired) {
  shield(false, 0, nullptr, retired);
  if (!tracer_) return;
  retired.push_back(std::move(tracer_));
  if (probe != nullptr) probe->set_signals(0, 0);
  stops_since_ = 0;
  retired.back()->release();
  unanswered_ = 0;
}

Status ExactStacks::adjust(pid_t tid, Probe& probe, const Tracer::OnStop& on_stop,
                           Retired& retired) {
  if (last_active_ < probe.opened()) last_active_ = probe.opened();
  const bool wanted = now() - last_active_ < idle_time && served_ < settled_samples;
  // A signal that goes unanswered is being blocked.
  if (tracer_ && (!wanted || tracer_->finished() || unanswered_ > 1)) {
    release(&probe, retired);
  } else if (wanted && !tracer_) {
    const auto signal = Tracer::free_signal(tid);
    using Attached = Result<std::unique_ptr<Tracer>>;
    auto tracer = !signal   ? Attached(signal.error())
                  : shield_ ? Attached(std::move(shield_))
                            : Tracer::attach(tid, on_stop);
    if (!tracer && tracer.error().code != EAGAIN) return tracer.error();
    if (tracer) {
      tracer_ = std::move(*tracer);
      tracer_->stop_at(*signal);
    }
  }
  // A sleeper is picked up as it wakes, unless it keeps waking only to sleep again.
  constexpr unsigned most_idle_wakeups = 8;
  probe.ring_at_wakeup(!tracer_ && anchor_slot_ == 0 && idle_wakeups_ < most_idle_wakeups);
  set_signals(probe);
  return {};
}

}  // namespace prof
