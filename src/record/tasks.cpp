#include "record/tasks.h"

namespace prof {
namespace {

using Kind = Record::Kind;
using State = ThreadClock::State;

}  // namespace

Tasks::Tasks(const RecordOptions& options, const Event& event, const Capabilities& can,
             ImageCatalog& images, Outputs& outputs)
    : options_(options),
      event_(event),
      can_(can),
      outputs_(outputs),
      images_(images),
      inherited_rank_(find_rank(proc::own_environment())) {}

Thread* Tasks::find(pid_t tid) {
  const auto found = threads_.find(tid);
  return found != threads_.end() ? &found->second : nullptr;
}

const Process* Tasks::find_process(pid_t pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? &found->second : nullptr;
}

const AddressSpace& Tasks::space_of(pid_t pid) {
  if (const Process* process = find_process(pid)) return process->space;
  if (unfollowed_.pid != pid) unfollowed_ = {.pid = pid, .unit = &outputs_.root()};
  read_mappings(unfollowed_);
  return unfollowed_.space;
}

Process& Tasks::add_process(pid_t pid, Unit& unit) {
  Process& process = processes_[pid];
  process.pid = pid;
  process.unit = &unit;
  unit.processes.insert(pid);
  return process;
}

Thread& Tasks::add_thread(Process& process, pid_t tid, Nanos time, State state, std::string name) {
  Thread& thread = threads_.try_emplace(tid, tid, process, ThreadClock(time, state)).first->second;
  ++process.threads;
  thread.log.info = {0, static_cast<uint32_t>(process.pid), static_cast<uint32_t>(tid),
                     std::move(name)};
  thread.policy.forbid_exact(!options_.exact_stacks);
  note_birth(time);
  return thread;
}

Thread* Tasks::adopt(pid_t pid, pid_t tid, Nanos time) {
  const auto stat = proc::thread_stat(pid, tid);
  if (!stat || stat->ending) return nullptr;
  if (!processes_.contains(pid)) {
    const auto parent = processes_.find(stat->parent);
    if (parent != processes_.end()) parent->second.has_forked = true;
    Process& process =
        add_process(pid, parent != processes_.end() ? *parent->second.unit : outputs_.root());
    process.may_be_rank = true;
    read_mappings(process);
  }
  Process& process = processes_.at(pid);
  Thread& thread = add_thread(
      process, tid, time, stat->state == 'R' ? State::waiting_for_cpu : State::blocked, stat->name);
  Thread* first = find(pid);
  if (tid != pid && first != nullptr) {
    thread.creator = pid;
    first->made_threads = true;
  }
  identify(process, time);
  return &thread;
}

void Tasks::read_mappings(Process& process) {
  for (const CodeMapping& mapping : proc::code_mappings(process.pid)) {
    const AddressSpace::Region* known = process.space.find(mapping.start);
    if (known == nullptr || known->end != mapping.start + mapping.size ||
        !mapping.path.starts_with(known->image->path())) {
      add_mapping(process, mapping);
    }
  }
}

void Tasks::add_mapping(Process& process, const CodeMapping& mapping) {
  const Image& image = images_.image(process.pid, mapping);
  process.space.map({mapping.start, mapping.start + mapping.size, mapping.offset, &image});
  process.has_openmp = process.has_openmp || image.is_openmp();
  if (starts_with_any(base_name(image.path()), {"libasan.", "liblsan.", "libclang_rt.asan"})) {
    process.traces_itself = true;
  }
  if (!options_.gpu && base_name(image.path()).starts_with("libcuda.")) {
    process.unit->log.note("the program loaded CUDA; add --gpu to prof-run to record its kernels");
  }
}

/// Under `prof-run mpirun`, moves a process that has become a rank to that rank's file.
void Tasks::identify(Process& process, Nanos time) {
  if (!std::exchange(process.may_be_rank, false) || process.unit->header.rank >= 0 ||
      process.pid == outputs_.root().header.pid) {
    return;
  }
  const Environment environment = proc::environment(process.pid);
  process.may_be_rank = environment.empty() && process.space.regions().size() < 4;  // mid-exec
  const auto rank = find_rank(environment);
  Thread* thread = find(process.pid);
  if (!rank || thread == nullptr || process.threads > 1 ||
      (inherited_rank_ && inherited_rank_->variable == rank->variable)) {
    return;
  }
  close_slice(*thread, time);
  leave_unit(process, time);
  add_process(process.pid, outputs_.rank_unit(*rank, process.pid, environment, time));
  process.unit->log.number(thread->log);
}

void Tasks::on_fork(const Record& record) {
  end_thread(record.tid, record.time);  // an earlier owner of the id, whose exit was lost
  Thread* creator = find(record.parent_tid);
  if (creator == nullptr) {
    adopt(record.pid, record.tid, record.time);
    return;
  }
  Process* process = &creator->process;
  if (record.pid != process->pid) {
    creator->process.has_forked = true;
    process = &add_process(record.pid, *creator->process.unit);
    process->space = creator->process.space;
    process->has_openmp = creator->process.has_openmp;
    process->traces_itself = creator->process.traces_itself;
  }
  Thread& thread =
      add_thread(*process, record.tid, record.time, State::waiting_for_cpu, creator->log.info.name);
  if (record.tid == record.pid) return;
  thread.creator = creator->tid;
  creator->made_threads = true;
}

void Tasks::on_exec(const Record& record) {
  saw_exec_ = true;
  if (!processes_.contains(record.pid)) add_process(record.pid, outputs_.root());
  Process& process = processes_.at(record.pid);
  Thread* thread = find(record.pid);
  if (thread == nullptr) thread = &add_thread(process, record.pid, record.time, State::running, "");
  // A thread that execs takes over the first thread's id, and its own gets no exit record.
  for (auto other = threads_.begin(); process.threads > 1 && other != threads_.end();) {
    const Thread& candidate = other++->second;
    if (&candidate.process == &process && candidate.tid != record.pid)
      end_thread(candidate.tid, record.time);
  }
  unpark(*thread);
  if (thread->probe) {
    thread->exact.drop_anchor(*thread->probe);
    thread->exact.release(thread->probe.get(), retired_tracers_);
  }
  thread->policy = {};
  thread->policy.forbid_exact(!options_.exact_stacks);
  thread->stack_base = 0;
  thread->made_threads = false;
  thread->clock.enter(State::running, record.time);
  process.space = {};
  process.has_openmp = process.traces_itself = false;
  process.may_be_rank = true;
  note_birth(record.time);
}

void Tasks::on_exit(const Record& record) {
  const Thread* thread = find(record.tid);
  if (thread == nullptr) return;
  // The kernel also reports an exit when it takes our events away from a privileged program.
  const auto stat = record.tid == record.pid ? proc::stat(record.pid) : std::nullopt;
  if (stat && !stat->ending && thread->process.threads == 1) {
    thread->process.unit->log.note(
        fmt::format("{} is setuid or not readable, so the kernel hides it; its time is [unsampled]",
                    stat->name));
  }
  end_thread(record.tid, record.time);
}

void Tasks::on_switch(Thread& thread, const Record& record) {
  if (record.kind == Kind::switch_in) {
    // Two arrivals in a row mean that a departure was lost.
    if (thread.clock.state() == State::running) thread.clock.assume(State::running, record.time);
    return thread.clock.enter(State::running, record.time);
  }
  // Being held for the exact method is our cost, not the program's waiting.
  const bool blocked = record.kind == Kind::blocked && !thread.exact.stop_is_due();
  thread.clock.enter(blocked ? State::blocked : State::waiting_for_cpu, record.time);
}

void Tasks::on_record(const Record& record) {
  if (record.kind == Kind::lost) records_were_lost_ = needs_recovery_ = true;
  if (record.kind == Kind::fork) return on_fork(record);
  if (record.kind == Kind::exit) return on_exit(record);
  if (record.kind == Kind::exec) on_exec(record);
  Thread* thread = find(record.tid);
  if (thread == nullptr) return;
  switch (record.kind) {
    case Kind::exec:
    case Kind::name:
      thread->log.info.name = record.name;
      thread->log.renamed = true;
      if (record.kind == Kind::exec) identify(thread->process, record.time);
      if (record.kind == Kind::exec) thread->process.unit->log.number(thread->log);
      break;
    case Kind::mapping:
      add_mapping(thread->process, record.mapping);
      identify(thread->process, record.time);
      break;
    case Kind::switch_in:
    case Kind::preempted:
    case Kind::blocked: on_switch(*thread, record); break;
    case Kind::lost:
      thread->clock.assume(State::running, record.time);
      read_mappings(thread->process);
      break;
    case Kind::throttled:
      thread->throttled = true;
      thread->process.unit->log.note(
          "the kernel throttled sampling (kernel.perf_event_max_sample_rate); the time it skipped "
          "is "
          "[unsampled]: use a longer --sampling-period");
      break;
    default: break;
  }
}

Thread* Tasks::sampled_thread(const Record& record) {
  Thread* thread = find(record.tid);
  return thread == nullptr && records_were_lost_ ? adopt(record.pid, record.tid, record.time)
                                                 : thread;
}

void Tasks::recover() {
  const Nanos time = now();
  if (!needs_recovery_ || time - recovered_at_ < 100 * millisecond) return;
  needs_recovery_ = false;
  recovered_at_ = time;
  for (auto next = threads_.begin(); next != threads_.end();) {
    Thread& thread = next++->second;
    const auto stat = proc::thread_stat(thread.process.pid, thread.tid);
    if (thread.clock.state() == State::running && (!stat || stat->state != 'R')) {
      thread.clock.assume(State::blocked, time);
    }
    if (!stat && ++thread.times_missing > 1) end_thread(thread.tid, time);
    needs_recovery_ = needs_recovery_ || !stat;  // its last records may still be in a ring
  }
  for (auto& [pid, process] : processes_) read_mappings(process);
}

void Tasks::leave_unit(Process& process, Nanos time) {
  process.unit->processes.erase(process.pid);
  process.unit->ended = time;
  process.unit->dirty = true;
}

void Tasks::end_thread(pid_t tid, Nanos time) {
  Thread* thread = find(tid);
  if (thread == nullptr) return;
  unpark(*thread);
  settle(*thread, time);
  Process& process = thread->process;
  if (thread->probe) process.unit->log.add_lost(static_cast<int64_t>(thread->probe->take_lost()));
  thread->exact.release(thread->probe.get(), retired_tracers_);
  if (thread->team) --process.teams;
  ended_.push_back(threads_.extract(tid));
  if (--process.threads > 0) return;
  leave_unit(process, time);
  processes_.erase(process.pid);
}

void Tasks::unpark(Thread& thread) {
  if (!thread.parked) return;
  thread.process.unit->log.add_sample(thread.log, thread.parked->path, thread.parked->weight);
  thread.parked.reset();
}

Nanos Tasks::timer_period(const Thread& thread) const {
  return static_cast<Nanos>(event_.period * (thread.probe ? thread.probe->plan().stride : 1));
}

void Tasks::reshuffle_timer(Thread& thread) const {
  // The kernel's timer does not go below 10 us.
  if (!thread.probe || !event_.is_time || timer_period(thread) < 13 * microsecond) return;
  if (const auto period = thread.clock.reshuffle(now(), timer_period(thread)))
    thread.probe->sampler().set_period(static_cast<uint64_t>(*period));
}

void Tasks::settle(Thread& thread, Nanos time) {
  thread.clock.settle(time, timer_period(thread));
  close_slice(thread, time);
}

void Tasks::close_slice(Thread& thread, Nanos time) {
  const bool sees_kernel = thread.probe ? thread.probe->samples_kernel() : can_.kernel_samples;
  const bool throttled = std::exchange(thread.throttled, false);
  thread.process.unit->log.close_slice(thread.log, slice_start_, time,
                                       thread.clock.take(time, timer_period(thread)),
                                       !sees_kernel && !throttled);
}

void Tasks::close_slices(Nanos time) {
  for (auto& [tid, thread] : threads_) close_slice(thread, time);
  slice_start_ = std::max(slice_start_, time);
}

}  // namespace prof
