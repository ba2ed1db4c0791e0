// A program whose builds differ, by macros, in the ways that prof-diff must judge.
#include <unistd.h>

#include "spin.h"

#ifndef FORCES
#define FORCES 100
#endif
#ifndef OUTPUT
#define OUTPUT 100
#endif
#ifndef SLEEP_MS
#define SLEEP_MS 0
#endif
#ifndef INLINING
#define INLINING WHOLE
#endif

KERNEL(forces)
KERNEL(output)
KERNEL(extra)
static INLINING void neighbours(long turns){SPIN(turns)}

WHOLE void step(void) {
  forces(3000L * FORCES);
  neighbours(400000);
  output(3000L * OUTPUT);
#ifdef EXTRA
  extra(3000L * EXTRA);
#endif
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  for (int i = 0; i < argument(argc, argv, 1, 400); ++i) step();
  return usleep(SLEEP_MS * 1000);
}
