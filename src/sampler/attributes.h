// The attributes of every perf event that we open, as pure functions.
// All share one record layout, so one parser reads any ring.
#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>

#include "sampler/event.h"

namespace prof {

/// What this kernel lets this user do.
struct Capabilities {
  bool kernel_samples = false;
  bool build_ids = false;
  bool lost_counts = false;
};

/// The largest stack copy that fits in a record.
inline constexpr uint32_t max_copy_bytes = 63 << 10;
/// What a sample takes in a ring besides its stack copy, rounded up.
inline constexpr uint32_t sample_overhead = 384;

struct Sampling {
  uint64_t period = 0;
  uint32_t copy_bytes = 0;
  bool in_kernel = false;
};

/// Mappings, names, forks, exits and context switches.
perf_event_attr sideband_attributes(const Capabilities& can);
perf_event_attr sampling_attributes(const Event& event, const Sampling& how,
                                    const Capabilities& can);
/// A record when the thread forks, execs or exits.
perf_event_attr lifecycle_attributes();
/// A record when the thread gets or loses a CPU.
perf_event_attr switch_attributes();
/// A sample without stack when the eight bytes at `address` are read or written.
perf_event_attr watchpoint_attributes(uint64_t address);
/// A sample each time the instruction at `address` runs.
perf_event_attr breakpoint_attributes(uint64_t address, uint32_t copy_bytes);

/// Wakes the reader when `bytes` are waiting.
perf_event_attr waking_at(perf_event_attr attributes, size_t bytes);
/// Passes on to new threads and children. With `from_exec`, starts at the next exec.
perf_event_attr inherited(perf_event_attr attributes, bool from_exec);

}  // namespace prof
