// Helpers for programs whose profile is known in advance.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

/// After a call, keeps it from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

/// About a nanosecond a turn.
#define SPIN(turns)                                        \
  for (long turn = 0, value = 3; turn < (turns); ++turn) { \
    value *= value;                                        \
    __asm__ volatile("" : "+r"(value));                    \
  }

#define KERNEL(name) \
  WHOLE void name(long turns) { SPIN(turns) }

static inline double seconds_on(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double wall(void) { return seconds_on(CLOCK_MONOTONIC); }

#define FOR_SECONDS(seconds) for (double until = wall() + (seconds); wall() < until;)
#define MODE(name) (strcmp(argv[1], name) == 0)

static inline double argument(int argc, char** argv, int index, double otherwise) {
  return index < argc ? strtod(argv[index], NULL) : otherwise;
}
