#pragma once

#include <cstdint>
#include <ctime>

namespace prof {

using Nanos = int64_t;

inline constexpr Nanos microsecond = 1000;
inline constexpr Nanos millisecond = 1000 * microsecond;
inline constexpr Nanos second = 1000 * millisecond;

inline Nanos read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

/// The clock that stamps every kernel record.
inline Nanos now() { return read_clock(CLOCK_MONOTONIC); }

inline timespec to_timespec(Nanos time) { return {time / second, time % second}; }

template <class Number>
double to_seconds(Number nanoseconds) {
  return static_cast<double>(nanoseconds) / second;
}

}  // namespace prof
