// The life of one recording.
#pragma once

#include "launch/supervisor.h"
#include "record/options.h"

namespace prof {

/// Runs or attaches to the program, with a recorder beside it, and returns how the program ended.
Outcome record(const RecordOptions& options, std::function<void(const std::string&)> tell_user);

}  // namespace prof
