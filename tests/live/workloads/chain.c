// main calls f, which calls an inlined function, which calls the same-named statics of two files.
#include "spin.h"

void other_file(long turns);

static KERNEL(twin)

    static inline __attribute__((always_inline)) void inlined_step(long turns) {
  twin(turns);  // calls twin
  other_file(turns / 2);
  KEEP_FRAME();
}

WHOLE void f(long turns) {
  inlined_step(turns);  // calls inlined_step
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  FOR_SECONDS(argument(argc, argv, 1, 0.3)) {
    f(1000000);  // calls f
  }
  return 0;
}
