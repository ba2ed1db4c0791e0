#include "sampler/attributes.h"

#include <linux/hw_breakpoint.h>

#include <ctime>

#include "base/arch.h"

namespace prof {
namespace {

perf_event_attr common() {
  perf_event_attr a{};
  a.size = sizeof a;
  a.type = PERF_TYPE_SOFTWARE;
  a.config = PERF_COUNT_SW_DUMMY;
  a.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER |
                  PERF_SAMPLE_STACK_USER;
  a.sample_regs_user = arch::sampled_mask;
  a.sample_id_all = 1;
  a.use_clockid = 1;
  a.clockid = CLOCK_MONOTONIC;
  a.exclude_kernel = 1;
  a.exclude_hv = 1;
  return a;
}

perf_event_attr debug_register(uint32_t kind, uint64_t address, uint64_t length) {
  perf_event_attr a = common();
  a.type = PERF_TYPE_BREAKPOINT;
  a.config = 0;
  a.bp_type = kind;
  a.bp_addr = address;
  a.bp_len = length;
  a.sample_period = 1;
  return a;
}

}  // namespace

perf_event_attr lifecycle_attributes() {
  perf_event_attr a = common();
  a.task = 1;
  a.comm = 1;
  a.comm_exec = 1;
  return a;
}

perf_event_attr switch_attributes() {
  perf_event_attr a = common();
  a.context_switch = 1;
  return a;
}

perf_event_attr sideband_attributes(const Capabilities& can) {
  perf_event_attr a = lifecycle_attributes();
  a.mmap = 1;
  a.mmap2 = 1;
  a.build_id = can.build_ids ? 1 : 0;
  a.context_switch = 1;
  return a;
}

perf_event_attr sampling_attributes(const Event& event, const Sampling& how,
                                    const Capabilities& can) {
  perf_event_attr a = common();
  a.type = event.type;
  a.config = event.config;
  a.config1 = event.config1;
  a.config2 = event.config2;
  a.sample_period = how.period;
  a.sample_stack_user = how.copy_bytes;
  a.exclude_user = event.in_user ? 0 : 1;
  a.exclude_kernel = how.in_kernel ? 0 : 1;
  a.read_format = can.lost_counts ? PERF_FORMAT_LOST : 0;
  return a;
}

perf_event_attr watchpoint_attributes(uint64_t address) {
  perf_event_attr a = debug_register(HW_BREAKPOINT_RW, address, HW_BREAKPOINT_LEN_8);
  a.disabled = 1;
  return a;
}

perf_event_attr breakpoint_attributes(uint64_t address, uint32_t copy_bytes) {
  perf_event_attr a = debug_register(HW_BREAKPOINT_X, address, arch::code_breakpoint_length);
  a.sample_stack_user = copy_bytes;
  return a;
}

perf_event_attr waking_at(perf_event_attr attributes, size_t bytes) {
  attributes.watermark = 1;
  attributes.wakeup_watermark = static_cast<uint32_t>(bytes);
  return attributes;
}

perf_event_attr inherited(perf_event_attr attributes, bool from_exec) {
  attributes.inherit = 1;
  attributes.disabled = from_exec ? 1 : 0;
  attributes.enable_on_exec = from_exec ? 1 : 0;
  return attributes;
}

}  // namespace prof
