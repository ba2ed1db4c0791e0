// busy SHAPE SECONDS: spins 30 frames deep, and prints the nanoseconds that were taken from it and
// its CPU time. A gap between two readings of the clock is time that went elsewhere.
#include <alloca.h>
#include <stdio.h>

#include "../tests/live/workloads/spin.h"

static double taken;
static double last;

WHOLE void watch_clock(double seconds) {
  for (const double until = last + seconds; last < until;) {
    const double time = wall();
    if (time - last > 1e-6) taken += time - last;
    last = time;
  }
}

WHOLE void frames(int depth, size_t bytes, double seconds) {
  void* room = alloca(bytes);
  __asm__ volatile("" : : "r"(room) : "memory");
  if (bytes < 4096) memset(room, 0, bytes);
  depth > 1 ? frames(depth - 1, bytes, seconds) : watch_clock(seconds);
  KEEP_FRAME();
}

/// For "brief", a frame of 1 MiB lives five microseconds.
WHOLE void run(char** argv, double seconds) {
  last = wall();
  for (const double until = last + seconds; last < until;) {
    if (MODE("shallow")) frames(30, 16, seconds);
    if (MODE("deep")) frames(30, 1300, seconds);
    if (MODE("lasting")) frames(1, 1 << 20, seconds);
    if (MODE("brief")) frames(1, 1 << 20, 5e-6);
  }
}

/// A real array has been written to, and the kernel's copy stops at a page that has not.
WHOLE void touch_stack(void) {
  char room[1 << 21];
  memset(room, 1, sizeof room);
  __asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char** argv) {
  if (MODE("lasting") || MODE("brief")) touch_stack();
  run(argv, 0.3);
  taken = 0;
  const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  run(argv, argument(argc, argv, 2, 2));
  printf("%.0f %.0f\n", taken * 1e9, (seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu) * 1e9);
  return 0;
}
