// Divides locked memory among rings. The kernel allows each user perf_event_mlock_kb for every
// CPU, shared by all that user's processes, and beyond it each process its RLIMIT_MEMLOCK.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sampler/event.h"

namespace prof {

struct Allowance {
  size_t page = 4096;
  size_t shared = 0;  // for the whole node
  size_t own = 0;
  size_t local_ranks = 1;
  size_t bound_cpus = 1;  // that this rank may run on
  size_t other_cpus = 0;
};

struct RingPlan {
  size_t bound_ring = 0;
  size_t other_ring = 0;    // 0: there is no room to cover the other CPUs
  size_t thread_rings = 0;  // left over, for all the rings of single threads together
  bool fits = false;        // if not, the plan is the least that could record
};

/// The stack copy of inherited events, which must suit programs that we know nothing of yet.
inline constexpr uint32_t inherited_copy_bytes = 16000;

/// A ring that rides out the recorder's waits for a CPU.
size_t wanted_ring_bytes(const Event& event, uint32_t copy_bytes);
/// The largest copy that leaves room for 16 samples. With less, the kernel drops them unannounced.
uint32_t copy_limit(size_t ring_bytes);
RingPlan plan_rings(const Allowance& allowance, size_t wanted_ring);

}  // namespace prof
