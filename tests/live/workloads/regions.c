// regions MODE SECONDS TURNS: one parallel region, reached from two callers with a kernel each.
#include <omp.h>

#include "deep.h"

WHOLE void open_region(Work work, long turns) {
#pragma omp parallel num_threads(2)
  work(turns);
  KEEP_FRAME();
}

WHOLE void caller_a(long turns) {
  open_region(kernel_a, turns);
  KEEP_FRAME();
}

WHOLE void caller_b(long turns) {
  open_region(kernel_b, turns);
  KEEP_FRAME();
}

WHOLE void lopsided(long turns) {
#pragma omp parallel num_threads(2)
  {
    kernel_a(omp_get_thread_num() == 1 ? turns : turns / 4);
#pragma omp barrier
    KEEP_FRAME();
  }
}

int main(int argc, char** argv) {
  const long turns = (long)argument(argc, argv, 3, 1e7);
  FOR_SECONDS(argument(argc, argv, 2, 1)) {
    if (MODE("callers")) caller_a(turns), caller_b(turns);
    if (MODE("lopsided")) lopsided(turns);
  }
  return 0;
}
