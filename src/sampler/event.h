// What is sampled, and how often.
#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"

namespace prof {

struct Event {
  std::string name;
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  bool is_time = false;  // counts nanoseconds of CPU time
  bool in_user = true;
  bool in_kernel = true;
  uint64_t period = 0;
};

/// From the user's words. An empty `name` is CPU time, and an empty `period` the default.
Result<Event> parse_event(const std::string& name, const std::string& period);

/// A period 1.1% to 2.3% shorter, so that a loop timed to the round figure cannot lock step with
/// it. `seed` spreads the ranks of a job.
uint64_t detune(uint64_t period, uint64_t seed);

}  // namespace prof
