#pragma once

#include <ostream>

#include "model/profile.h"

namespace prof {

/// The timeline in Chrome's trace event format, which Perfetto opens. A rank is a process, and
/// each slice of a thread is an event named for its hottest function. GPU streams are threads too.
void write_trace(std::ostream& out, const Profile& profile);

}  // namespace prof
