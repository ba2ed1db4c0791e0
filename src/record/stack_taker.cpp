#include "record/stack_taker.h"

namespace prof {

void StackTaker::unwind_copy(Thread& thread, const Record& record) {
  StackMemory memory(record.registers[arch::sp], record.stack);
  if (record.has_registers) {
    unwind(record.registers, memory, thread.process.space, sites_, walk_, thread.exact.join_slot());
  } else {
    walk_.frames = {{sites_.find(thread.process.space, record.registers[arch::pc], true).id, 0}};
    walk_.ending = Ending::no_rule;
  }
  make_path(thread);
}

void StackTaker::make_path(const Thread& thread) {
  path_.clear();
  if (walk_.ending == Ending::joined) {
    const auto callers = thread.exact.anchored_callers();
    path_.assign(callers.begin(), callers.end());
  } else if (walk_.ending != Ending::complete) {
    path_.push_back(SiteId::truncated);
  }
  for (auto frame = walk_.frames.rbegin(); frame != walk_.frames.rend(); ++frame)
    path_.push_back(frame->site);
}

void StackTaker::learn_depth(Thread& thread, const Record& record) {
  const uint64_t sp = record.registers[arch::sp];
  if (walk_.ending == Ending::joined) return thread.policy.rescued(0, thread.stack_base - sp);
  if (walk_.ending == Ending::complete) thread.stack_base = walk_.reach;
  if (walk_.ending != Ending::beyond_copy) return thread.policy.fitted(walk_.reach - sp);
  if (thread.exact.stop_follows(record.time)) return;
  // The copy ends early at a page that was never touched, and then no size would help.
  const bool copy_was_full = record.stack.size() == record.copy_bytes;
  if (copy_was_full && thread.stack_base < walk_.reach && !thread.policy.plan().exact) {
    thread.stack_base = proc::mapping_end(thread.process.pid, sp);
  }
  thread.policy.missed(copy_was_full ? std::max(thread.stack_base, walk_.reach + 8) - sp : 0);
}

void StackTaker::explain_truncation(Thread& thread) {
  RankLog& log = thread.process.unit->log;
  if (walk_.ending == Ending::too_deep) {
    log.note(fmt::format("[truncated]: some stacks are deeper than {} frames", max_stack_depth));
  } else if (walk_.ending == Ending::no_rule) {
    const Image* image = sites_[walk_.frames.back().site].image;
    // Every library has a few such instructions, which are not worth a word.
    if (image == nullptr || ++thread.ruleless % 8 != 0 || thread.ruleless * 500 < thread.samples)
      return;
    log.note(
        fmt::format("[truncated]: some code in {} has no unwind rules", base_name(image->path())));
  }
}

void StackTaker::on_sample(Thread& thread, const Record& record, bool from_own_event) {
  if (!from_own_event && thread.probe && record.time >= thread.probe->opened()) return;
  const auto weight =
      static_cast<Weight>(event_.period * (from_own_event ? thread.probe->plan().stride : 1));
  thread.clock.sampled(record.time, weight);
  Tasks::unpark(thread);
  unwind_copy(thread, record);
  const bool whole = walk_.ending == Ending::complete || walk_.ending == Ending::joined;
  // In the midst of an exec, an exit or a stack page's first fault there is no user stack.
  if (record.in_kernel && !whole &&
      (record.stack.empty() || walk_.frames[0].site == SiteId::unmapped)) {
    thread.log.kernel += weight;
    return;
  }
  if (record.has_registers) learn_depth(thread, record);
  const bool stop_follows = from_own_event && thread.exact.stop_follows(record.time);
  if (from_own_event) thread.exact.on_sample(record.time, walk_.ending, *thread.probe);
  if (walk_.ending == Ending::beyond_copy && stop_follows) {
    const uint64_t sp = record.registers[arch::sp];
    thread.parked = {path_, weight, sp, sp + record.stack.size()};
  } else {
    emit(thread, record.time, weight, record.in_kernel);
  }
}

void StackTaker::on_region_start(Thread& thread, const Record& record) {
  if (!thread.team) return;
  unwind_copy(thread, record);
  thread.team->on_region_start(record, path_, thread.process.space, sites_);
}

void StackTaker::on_stop(Thread& thread, const arch::Registers& registers) {
  if (!thread.probe) return;
  ++thread.process.unit->log.status().stops;
  // A signal that was blocked for a moment arrives somewhere else than the sample was taken.
  if (!thread.parked || thread.parked->sp != registers[arch::sp]) {
    Tasks::unpark(thread);
    return thread.exact.on_stop(nullptr, 0, 0, *thread.probe);
  }
  StackMemory memory = StackMemory::of_thread(thread.tid, live_stack_);
  unwind(registers, memory, thread.process.space, sites_, walk_);
  make_path(thread);
  if (walk_.ending == Ending::beyond_copy) {
    thread.process.unit->log.note("[truncated]: a stopped thread's stack could not be read");
  }
  emit(thread, now(), thread.parked->weight, false);
  if (walk_.ending == Ending::complete) thread.stack_base = walk_.reach;
  thread.policy.rescued(walk_.frames.size(), walk_.reach - registers[arch::sp]);
  thread.exact.on_stop(&walk_, thread.parked->sp, thread.parked->copy_end, *thread.probe);
  thread.parked.reset();
}

void StackTaker::emit(Thread& thread, Nanos time, Weight weight, bool in_kernel) {
  ++thread.samples;
  explain_truncation(thread);
  Process& process = thread.process;
  if (process.teams > 0) {
    if (thread.team) thread.team->on_own_sample(time, path_, process.space, sites_);
    const Thread* creator = tasks_.find(thread.creator);
    if (creator != nullptr && creator->team) creator->team->graft(path_, sites_, process.teams > 1);
  }
  if (in_kernel) path_.push_back(SiteId::kernel);
  process.unit->log.add_sample(thread.log, path_, weight);
}

}  // namespace prof
