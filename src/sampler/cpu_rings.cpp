#include "sampler/cpu_rings.h"

#include <sys/resource.h>

#include "base/text.h"

namespace prof {
namespace {

std::vector<int> cpu_list(std::string_view text) {
  const auto set = NumberSet::parse(text);
  return set ? set->members() : std::vector<int>();
}

size_t limit_of(int resource) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

Error explain(const Error& error, const Allowance& allowance) {
  if (error.code == EMFILE) {
    return fail(
        "{}; 'ulimit -Hn' is {}, and recording needs two descriptors for each CPU: raise it",
        error.message, limit_of(RLIMIT_NOFILE));
  }
  if (error.code != EPERM && error.code != ENOMEM) return error;
  return fail(
      "no locked memory is left for sample buffers: 'ulimit -l' is {} KiB, and the {} KiB from "
      "kernel.perf_event_mlock_kb are shared by all your processes on this node; raise 'ulimit "
      "-l', bind ranks to CPUs, or record fewer ranks with --ranks",
      allowance.own >> 10, allowance.shared >> 10);
}

}  // namespace

Result<CpuRings> CpuRings::open(const Event& event, const Capabilities& can, pid_t tid,
                                bool from_exec, size_t local_ranks) {
  const auto online_text = read_file("/sys/devices/system/cpu/online");
  const auto status = read_file(fmt::format("/proc/{}/status", tid));
  if (!online_text) return online_text.error();
  if (!status) return status.error();
  std::vector<int> online = cpu_list(*online_text);
  const std::vector<int> allowed = cpu_list(proc::field(*status, "Cpus_allowed_list"));
  const auto others = std::stable_partition(online.begin(), online.end(), [&](int cpu) {
    return std::binary_search(allowed.begin(), allowed.end(), cpu);
  });
  const auto per_cpu = static_cast<size_t>(proc::kernel_setting("perf_event_mlock_kb").value_or(0));
  const Allowance allowance{.page = page_size(),
                            .shared = (per_cpu << 10) * online.size(),
                            .own = limit_of(RLIMIT_MEMLOCK),
                            .local_ranks = local_ranks,
                            .bound_cpus = static_cast<size_t>(others - online.begin()),
                            .other_cpus = static_cast<size_t>(online.end() - others)};
  RingPlan plan = plan_rings(allowance, wanted_ring_bytes(event, inherited_copy_bytes));

  // Other processes may have taken more than their share: halve everything until it is granted.
  for (;; plan.bound_ring /= 2, plan.thread_rings /= 2) {
    CpuRings rings;
    rings.event_ = event;
    rings.can_ = can;
    rings.spare_bytes_ = plan.thread_rings;
    Status added;
    for (auto cpu = online.begin(); added && cpu != others; ++cpu) {
      added = rings.add_cpu(*cpu, plan.bound_ring, tid, from_exec);
    }
    if (!added) {
      const bool memory = added.error().code == EPERM || added.error().code == ENOMEM;
      if (memory && plan.bound_ring > page_size()) continue;
      return explain(added.error(), allowance);
    }
    rings.smallest_copy_ = std::min(inherited_copy_bytes, copy_limit(plan.bound_ring));
    for (auto cpu = others; rings.covers_all_cpus_ && cpu != online.end(); ++cpu) {
      rings.covers_all_cpus_ =
          plan.other_ring != 0 &&
          rings.add_cpu(*cpu, std::min(plan.other_ring, plan.bound_ring), tid, from_exec);
    }
    return rings;
  }
}

Status CpuRings::add_cpu(int id, size_t bytes, pid_t tid, bool from_exec) {
  auto owner = PerfEvent::open(
      waking_at(inherited(sideband_attributes(can_), from_exec), bytes / 4), tid, id);
  if (!owner) return owner.error();
  auto ring = Ring::map(owner->fd(), bytes, Ring::Source::cpu);
  if (!ring) return ring.error();
  return add_sampler(cpus_.emplace_back(Cpu{id, std::move(*owner), std::move(*ring)}), tid,
                     from_exec);
}

Status CpuRings::add_sampler(const Cpu& cpu, pid_t tid, bool from_exec) {
  const Sampling how{event_.period, std::min(inherited_copy_bytes, copy_limit(cpu.ring.size())),
                     can_.kernel_samples};
  auto sampler =
      PerfEvent::open(inherited(sampling_attributes(event_, how, can_), from_exec), tid, cpu.id);
  if (!sampler && (sampler.error().code == ENOENT || sampler.error().code == EINVAL)) {
    return fail(
        "CPU {} cannot count '{}', as happens with mixed core types; bind the program to cores of "
        "one type, or leave out --event",
        cpu.id, event_.name);
  }
  if (!sampler) return sampler.error();
  return samplers_.emplace_back(std::move(*sampler)).write_to(cpu.owner);
}

Status CpuRings::follow(pid_t tid) {
  for (const Cpu& cpu : cpus_) {
    auto sideband = PerfEvent::open(inherited(sideband_attributes(can_), false), tid, cpu.id);
    if (!sideband) return sideband.error();
    Status added = sidebands_.emplace_back(std::move(*sideband)).write_to(cpu.owner);
    if (added) added = add_sampler(cpu, tid, false);
    if (!added) return added;
  }
  return {};
}

void CpuRings::set_sampling(bool on) {
  if (std::exchange(sampling_, on) == on) return;
  for (const PerfEvent& sampler : samplers_) sampler.enable(on);
}

std::optional<uint64_t> CpuRings::lost() const {
  if (!can_.lost_counts) return std::nullopt;
  uint64_t total = 0;
  for (const PerfEvent& sampler : samplers_) total += sampler.lost().value_or(0);
  return total;
}

}  // namespace prof
