#include "record/probe.h"

#include <bit>

#include "base/log.h"
#include "sampler/budget.h"

namespace prof {

Result<std::unique_ptr<Probe>> Probe::open(pid_t tid, const DepthPlan& plan, const Event& event,
                                           const Capabilities& can, RingSet& rings,
                                           size_t most_bytes) {
  auto probe = std::make_unique<Probe>();
  probe->tid_ = tid;
  probe->plan_ = plan;
  // A signal from a sample in the kernel would interrupt the system call that was sampled.
  probe->samples_kernel_ = can.kernel_samples && !plan.exact;
  auto doorbell =
      rings.open(waking_at(lifecycle_attributes(), 1), tid, page_size(), Ring::Source::doorbell);
  if (!doorbell) return doorbell.error();
  probe->doorbell_ = std::move(*doorbell);

  const size_t least = 4 * page_size();
  size_t bytes = std::min(wanted_ring_bytes(event, plan.copy_bytes),
                          std::bit_floor(std::max(most_bytes, least)));
  for (;; bytes /= 2) {
    probe->plan_.copy_bytes = std::min(plan.copy_bytes, copy_limit(bytes));
    const Sampling how{event.period * plan.stride, probe->plan_.copy_bytes, probe->samples_kernel_};
    auto attributes = waking_at(sampling_attributes(event, how, can), bytes / 3);
    attributes.disabled = 1;
    auto sampler = rings.open(attributes, tid, bytes, Ring::Source::thread);
    if (!sampler && sampler.error().code == ENOMEM && bytes > least) continue;
    if (!sampler) return sampler.error();
    probe->sampler_ = std::move(*sampler);
    probe->sampler().enable(true);
    probe->opened_ = now();
    return probe;
  }
}

uint64_t Probe::take_lost() {
  const uint64_t total = sampler().lost().value_or(announced_lost_);
  if (total > taken_lost_)
    log::debug("thread {}: lost {} samples, with a ring of {} bytes", tid_, total - taken_lost_,
               sampler_->ring().size());
  return total - std::exchange(taken_lost_, total);
}

void Probe::set_signals(int at_sample, int at_watchpoint) {
  if (std::exchange(sample_signal_, at_sample) != at_sample) {
    sampler().signal_at_sample(tid_, at_sample);
    // With signals on, each sample would wake the main loop as well as the tracer.
    sampler_->set_waking(at_sample == 0);
  }
  if (watchpoint_ && std::exchange(watchpoint_signal_, at_watchpoint) != at_watchpoint) {
    watchpoint_.signal_at_sample(tid_, at_watchpoint);
  }
}

bool Probe::watch(uint64_t address) {
  unwatch();
  auto watchpoint = PerfEvent::open(watchpoint_attributes(address), tid_);
  if (!watchpoint || !watchpoint->write_to(doorbell_->event()) || !watchpoint->enable_once())
    return false;
  watchpoint_ = std::move(*watchpoint);
  watchpoint_id_ = watchpoint_.id();
  watchpoint_signal_ = 0;
  return true;
}

bool Probe::doorbell_overflowed() { return doorbell_->ring().may_have_dropped(sample_overhead); }

void Probe::ring_at_wakeup(bool on) {
  if (!on) wakeup_ = {};
  if (!on || wakeup_) return;
  auto wakeup = PerfEvent::open(switch_attributes(), tid_);
  if (wakeup && wakeup->write_to(doorbell_->event())) wakeup_ = std::move(*wakeup);
}

}  // namespace prof
