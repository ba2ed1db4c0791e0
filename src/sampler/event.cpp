#include "sampler/event.h"

// libpfm4 brings its own copy of the kernel's header, so this file must not include that one.
#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>

#include "base/hash.h"
#include "base/proc.h"
#include "base/text.h"

namespace prof {
namespace {

constexpr std::string_view cpu_time = "cpu-time";

Result<Event> look_up(const std::string& name) {
  Event event;
  event.name = cpu_time;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.is_time = true;
  if (name.empty() || name == cpu_time) return event;

  perf_event_attr attributes{};
  pfm_perf_encode_arg_t request{};
  request.attr = &attributes;
  request.size = sizeof request;
  int status = pfm_initialize();
  if (status == PFM_SUCCESS) {
    status =
        pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  }
  if (status != PFM_SUCCESS) {
    return fail(
        "unknown event '{}' ({}); use a name that libpfm4 knows, such as instructions, cycles or "
        "page-faults, or leave out --event to sample CPU time",
        name, pfm_strerror(status));
  }
  if (attributes.type == PERF_TYPE_SOFTWARE && attributes.config <= PERF_COUNT_SW_TASK_CLOCK) {
    return event;
  }
  return Event{.name = name,
               .type = attributes.type,
               .config = attributes.config,
               .config1 = attributes.bp_addr,
               .config2 = attributes.bp_len,
               .in_user = attributes.exclude_user == 0,
               .in_kernel = attributes.exclude_kernel == 0};
}

Result<uint64_t> time_period(const std::string& text) {
  const auto period = text.empty() ? millisecond : parse_duration(text, 1);
  if (!period) return fail("--sampling-period: {}", period.error().message);
  constexpr Nanos timer_floor = 10 * microsecond;  // perf_swevent_start_hrtimer's
  const int64_t rate = proc::kernel_setting("perf_event_max_sample_rate").value_or(100'000);
  const Nanos least = std::max(timer_floor, second / std::max<int64_t>(rate, 1));
  // A kernel that has lowered its limit throttles the default, which is recorded, not refused.
  if (*period < least && !text.empty()) {
    return fail(
        "--sampling-period {} is below the {} ns that this kernel allows "
        "(kernel.perf_event_max_sample_rate is {}); give a longer one, such as 1ms",
        text, least, rate);
  }
  return static_cast<uint64_t>(*period);
}

Result<uint64_t> count_period(const Event& event, const std::string& text) {
  if (text.empty()) return uint64_t{event.type == PERF_TYPE_SOFTWARE ? 100U : 1'000'000U};
  const auto count = parse_number<int64_t>(trim(text));
  if (!count || *count < 1) {
    return fail("--sampling-period '{}' must be a whole number of {} events, 1 or more", text,
                event.name);
  }
  return static_cast<uint64_t>(*count);
}

}  // namespace

Result<Event> parse_event(const std::string& name, const std::string& period) {
  auto event = look_up(name);
  if (!event) return event;
  const auto parsed = event->is_time ? time_period(period) : count_period(*event, period);
  if (!parsed) return parsed.error();
  event->period = *parsed;
  return event;
}

uint64_t detune(uint64_t period, uint64_t seed) {
  constexpr uint64_t parts = 10'000;
  const uint64_t change = period / parts * (110 + MixHash()(seed + 1) % 120);
  // The kernel's timer does not go below 10 us, so very short periods move the other way.
  return period < 2 * parts ? period + change : period - change;
}

}  // namespace prof
