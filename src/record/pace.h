// How often the recorder does things, by how long it has been recording.
#pragma once

#include <algorithm>

#include "base/clock.h"

namespace prof {

/// A killed job loses at most this much; a long one does not hammer the file system.
inline Nanos flush_interval(Nanos elapsed) {
  return std::clamp(elapsed / 100, second, 60 * second);
}

/// The resolution of the timeline, in whole milliseconds.
inline Nanos slice_length(Nanos elapsed) {
  return std::clamp(elapsed / 50, 10 * millisecond, 60 * second) / millisecond * millisecond;
}

/// A thread whose stacks stop fitting loses the callers of one drain's samples. That is kept to a
/// small share of the run, and to nearly nothing just after a fork or an exec.
inline Nanos drain_interval(Nanos elapsed, Nanos since_new_code) {
  if (since_new_code < 20 * millisecond) return millisecond;
  return std::clamp(elapsed / 250, 5 * millisecond, 250 * millisecond);
}

}  // namespace prof
