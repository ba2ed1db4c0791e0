#include "record/pipeline.h"

#include <unistd.h>

#include "base/log.h"
#include "record/pace.h"

namespace prof {
namespace {

using Kind = Record::Kind;
using Source = Ring::Source;

constexpr Nanos calm_time = 40 * millisecond;
/// Below this for each thread, the inherited events are the better choice.
constexpr size_t least_ring_share = size_t{128} << 10;
/// A thread with fewer samples, such as one of MPI's helpers, leaves the room to those that work.
constexpr uint64_t busy_samples = 16;
constexpr size_t idle_ring = size_t{256} << 10;
/// About 10% of a period goes to reading stacks before a thread's rate is lowered.
constexpr Nanos period_per_frame = 150;

bool is_idle(const Thread& thread) {
  return thread.samples < busy_samples && !thread.policy.needs_own_event();
}

}  // namespace

Pipeline::Pipeline(const RecordOptions& options, Event event, const Capabilities& can,
                   ImageCatalog& images, SiteTable& sites, Outputs& outputs)
    : options_(options),
      event_(std::move(event)),
      can_(can),
      sites_(sites),
      outputs_(outputs),
      tasks_(options, event_, can_, images, outputs),
      stacks_(tasks_, sites, event_) {}

void Pipeline::use(CpuRings cpu_rings) {
  cpu_rings_ = std::move(cpu_rings);
  for (CpuRings::Cpu& cpu : cpu_rings_->cpus()) rings_.add(cpu.ring, cpu.owner.fd());
  rings_.grant(ring_bytes_ = cpu_rings_->spare_bytes());
  if (!cpu_rings_->covers_all_cpus()) {
    outputs_.root().log.note(
        "locked memory ('ulimit -l') or descriptors sufficed only for the CPUs that the rank was "
        "bound to at its start; time on any other is [unsampled]");
  }
}

Status Pipeline::attach(pid_t pid) {
  tasks_.adopt(pid, pid, now());
  // Until a pass finds nothing new: a thread made by one that we follow is inherited.
  for (bool found = true; std::exchange(found, false);) {
    for (const pid_t process : proc::family(pid)) {
      for (const pid_t tid : proc::threads(process)) {
        drain();
        if (tasks_.find(tid) != nullptr || process == ::getpid() || process == ::getppid())
          continue;
        const Status followed = cpu_rings_->follow(tid);
        if (!followed && followed.error().code == EMFILE) {
          return fail(
              "{}; attaching takes two descriptors for each thread and CPU: raise 'ulimit -Hn'",
              followed.error().message);
        }
        found = (followed && tasks_.adopt(process, tid, now()) != nullptr) || found;
      }
    }
  }
  return {};
}

void Pipeline::begin(Nanos time) {
  origin_ = time;
  slice_end_ = time + slice_length(0);
  tasks_.start_slices(time);
  tasks_.note_birth(time);
}

void Pipeline::deliver(const Record& record, const Ring& ring) {
  while (record.time >= slice_end_) {
    tasks_.close_slices(slice_end_);
    slice_end_ += slice_length(slice_end_ - origin_);
  }
  const Source source = ring.source();

  if (source == Source::cpu && record.kind != Kind::sample) {
    if (record.kind == Kind::lost && cpu_rings_->sampling()) announced_lost_ += record.lost;
    return tasks_.on_record(record);
  }
  Thread* thread = source == Source::cpu ? tasks_.sampled_thread(record) : tasks_.find(record.tid);
  if (source == Source::doorbell && record.kind == Kind::fork) tasks_.note_birth(record.time);
  if (thread == nullptr) return;
  if (source == Source::breakpoint) {
    if (record.kind == Kind::sample) stacks_.on_region_start(*thread, record);
  } else if (source == Source::cpu) {
    stacks_.on_sample(*thread, record, false);
  } else if (!thread->probe) {
    return;
  } else if (source == Source::doorbell) {
    thread->exact.on_doorbell(record, *thread->probe);
  } else if (record.kind == Kind::sample) {
    stacks_.on_sample(*thread, record, true);
  } else if (record.kind == Kind::lost) {
    thread->probe->add_lost(record.lost);
  } else {
    tasks_.on_record(record);
  }
}

void Pipeline::drain() {
  merger_.look(rings_.rings());
  for (const pid_t tid : guarded_) {
    Thread* thread = tasks_.find(tid);
    if (thread == nullptr) continue;
    if (thread->team) thread->team->check_for_overflow();
    if (thread->probe && thread->probe->doorbell_overflowed())
      thread->exact.drop_anchor(*thread->probe);
  }
  merger_.deliver([this](const Record& record, const Ring& ring) { deliver(record, ring); });
  tasks_.bury();
}

Tracer::OnStop Pipeline::stop_handler(pid_t tid) {
  return [this, tid](const arch::Registers& registers) {
    const std::lock_guard lock(mutex_);
    drain();
    if (Thread* thread = tasks_.find(tid)) stacks_.on_stop(*thread, registers);
  };
}

bool Pipeline::wants_new_probe(Thread& thread, bool calm, Nanos time) const {
  if (thread.probe) {
    return thread.has_idle_ring ? !is_idle(thread) : thread.probe->plan() != thread.policy.plan();
  }
  return (calm || thread.policy.needs_own_event()) && time >= thread.probe_retry_at;
}

size_t Pipeline::ring_share(const Thread& thread) {
  const auto& threads = tasks_.threads();
  const size_t even = ring_bytes_ / (threads.size() + 1);
  const size_t least = thread.policy.needs_own_event() ? rings_.spare_bytes() / 8 : 0;
  const size_t when_idle = std::min(even, idle_ring);
  if (thread.has_idle_ring) return when_idle;
  const auto busy = static_cast<size_t>(std::count_if(
      threads.begin(), threads.end(), [](const auto& other) { return !is_idle(other.second); }));
  return std::max(
      {even, least, (ring_bytes_ - (threads.size() - busy) * when_idle) / busy * 3 / 4});
}

void Pipeline::replace_probe(Thread& thread) {
  RankLog& log = thread.process.unit->log;
  Tasks::unpark(thread);
  tasks_.settle(thread, now());
  const DepthPlan plan = thread.policy.plan();
  if (thread.probe) {
    log.add_lost(static_cast<int64_t>(thread.probe->take_lost()));
    thread.exact.drop_anchor(*thread.probe);
    if (!plan.exact) thread.exact.release(thread.probe.get(), tasks_.retired_tracers());
  }
  thread.probe.reset();

  thread.has_idle_ring = is_idle(thread);
  auto probe = Probe::open(thread.tid, plan, event_, can_, rings_, ring_share(thread));
  if (!probe) {
    thread.exact.release(nullptr, tasks_.retired_tracers());
    thread.probe_retry_at = now() + second;
    if (thread.policy.needs_own_event() && probe.error().code != ESRCH) {
      log.note(fmt::format(
          "[truncated]: a thread with deep stacks could not get an event of its own ({})",
          probe.error().message));
    }
    return;
  }
  thread.probe = std::move(*probe);
  if (!thread.has_idle_ring && thread.probe->plan().copy_bytes < plan.copy_bytes)
    thread.policy.limit_copy(thread.probe->plan().copy_bytes);
  if (event_.is_time) thread.policy.limit_frames(event_.period / period_per_frame);
  log::debug("thread {}: copy {} bytes, stride {}, exact {}", thread.tid,
             thread.probe->plan().copy_bytes, plan.stride, plan.exact);
}

void Pipeline::adjust_exact(Thread& thread, Nanos time) {
  RankLog& log = thread.process.unit->log;
  if (!options_.exact_stacks && thread.policy.wanted_exact()) {
    log.note(
        "[truncated]: some stacks are larger than the kernel copies, and --exact-stacks is off");
  }
  if (thread.exact_retry_at != 0 && time >= thread.exact_retry_at) {
    thread.exact_retry_at = 0;
    thread.policy.forbid_exact(false);
  }
  if (!thread.probe || !thread.probe->plan().exact) return;
  const Status adjusted =
      thread.process.traces_itself
          ? fail("its leak checker does not work under ptrace")
          : thread.exact.adjust(thread.tid, *thread.probe, stop_handler(thread.tid),
                                tasks_.retired_tracers());
  if (thread.exact.tracing()) thread.process.traced_at = time;
  if (adjusted) return;
  log.note(fmt::format(
      "[truncated]: some stacks are larger than the kernel copies, and the thread could not be "
      "stopped to read them: {}",
      adjusted.error().message));
  thread.policy.forbid_exact(true);
  thread.exact_retry_at = time + 250 * millisecond;
}

void Pipeline::adjust_team(Thread& thread) {
  Process& process = thread.process;
  const bool leads = thread.made_threads && process.has_openmp;
  if (leads && !thread.team) {
    thread.team = std::make_unique<OpenMpTeam>();
    ++process.teams;
  } else if (!leads && thread.team) {
    thread.team.reset();
    --process.teams;
  }
  if (leads && !thread.team->adjust(thread.tid, process.space, sites_, region_entries_, rings_)) {
    process.unit->log.note(
        "some OpenMP regions start too often, or no breakpoint was free, to learn their callers; "
        "their workers' stacks begin at the region's routine");
  }
}

void Pipeline::adjust() {
  if (!cpu_rings_) return;
  const Nanos time = now();
  auto& threads = tasks_.threads();
  const bool calm = time - tasks_.last_birth() > calm_time && !threads.empty() &&
                    ring_bytes_ / (threads.size() + 1) >= least_ring_share;
  if (!calm) cpu_rings_->set_sampling(true);

  std::vector<pid_t> changing;
  for (auto& [tid, thread] : threads) {
    if (!wants_new_probe(thread, calm, time)) continue;
    changing.push_back(tid);
    if (thread.probe) thread.probe->sampler().enable(false);
  }
  if (!changing.empty()) drain();
  for (const pid_t tid : changing) {
    Thread* thread = tasks_.find(tid);
    if (thread == nullptr) continue;
    replace_probe(*thread);
  }

  bool all_have_probes = true;
  tracing_ = false;
  guarded_.clear();
  for (auto& [tid, thread] : threads) {
    adjust_exact(thread, time);
    adjust_team(thread);
    tasks_.reshuffle_timer(thread);
    all_have_probes = all_have_probes && thread.probe;
    tracing_ = tracing_ || thread.exact.tracing();
    if (thread.team || (thread.probe && thread.probe->plan().exact)) guarded_.push_back(tid);
  }
  for (auto& [tid, thread] : threads) {
    thread.exact.shield(thread.process.has_forked && thread.process.traced_at == time, tid,
                        stop_handler(tid), tasks_.retired_tracers());
  }
  cpu_rings_->set_sampling(!calm || !all_have_probes || tasks_.last_birth() > time - calm_time);
  std::erase_if(tasks_.retired_tracers(), [](const auto& tracer) {
    tracer->release();
    return tracer->finished();
  });
  tracing_ = tracing_ || !tasks_.retired_tracers().empty();
  tasks_.recover();
  tasks_.bury();
}

void Pipeline::checkpoint(Nanos time) {
  for (auto& [tid, thread] : tasks_.threads()) {
    if (thread.probe)
      thread.process.unit->log.add_lost(static_cast<int64_t>(thread.probe->take_lost()));
  }
  if (cpu_rings_) {
    const uint64_t lost = cpu_rings_->lost().value_or(announced_lost_);
    outputs_.reported_unit().log.add_lost(
        static_cast<int64_t>(lost - std::exchange(counted_lost_, lost)));
  }
  for (; slice_end_ <= time; slice_end_ += slice_length(slice_end_ - origin_))
    tasks_.close_slices(slice_end_);
  tasks_.close_slices(time);
}

ExactStacks::Retired Pipeline::stop() {
  for (auto& [tid, thread] : tasks_.threads()) {
    thread.exact.release(thread.probe.get(), tasks_.retired_tracers());
  }
  drain();
  for (auto& [tid, thread] : tasks_.threads()) {
    Tasks::unpark(thread);
    tasks_.settle(thread, now());
  }
  return std::move(tasks_.retired_tracers());
}

}  // namespace prof
