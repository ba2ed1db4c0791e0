// From CUPTI's activity records to ours.
#pragma once

#include <optional>
#include <string>

#include "gpu/cupti.h"
#include "gpu/protocol.h"

namespace prof::gpu {

struct Activity {
  Work work;  // without its name and stack
  std::string name;
  uint32_t correlation = 0;  // with the call that launched it; 0 if there is none
};

/// Nothing for a kind that we do not keep. Work that never finished has `work.end` 0.
std::optional<Activity> read_activity(const CUpti_Activity& record, const Cupti& cupti);

}  // namespace prof::gpu
