// launches MODE [N]: drives tests/gpu/fake_cupti.cpp as an offloading program would drive CUDA.
#include <pthread.h>
#include <unistd.h>

#include "deep.h"

void fake_start(void);
void fake_launch(const char* name, long nanoseconds, unsigned stream, int through_runtime);
void fake_graph_copy_and_region(void);

WHOLE void add2s2_omp(long nanoseconds) {
  fake_launch("nvkernel_add2s2_omp__F1L1959_25_", nanoseconds, 7, 0);
  KEEP_FRAME();
}

/// Four routines call it from seven lines each, and call number N takes N microseconds.
WHOLE void cg(long first) {
  add2s2_omp(1000 * (first + 0));
  add2s2_omp(1000 * (first + 1));
  add2s2_omp(1000 * (first + 2));
  add2s2_omp(1000 * (first + 3));
  add2s2_omp(1000 * (first + 4));
  add2s2_omp(1000 * (first + 5));
  add2s2_omp(1000 * (first + 6));
  KEEP_FRAME();
}

WHOLE void gmres(long first) {
  add2s2_omp(1000 * (first + 0));
  add2s2_omp(1000 * (first + 1));
  add2s2_omp(1000 * (first + 2));
  add2s2_omp(1000 * (first + 3));
  add2s2_omp(1000 * (first + 4));
  add2s2_omp(1000 * (first + 5));
  add2s2_omp(1000 * (first + 6));
  KEEP_FRAME();
}

WHOLE void project(long first) {
  add2s2_omp(1000 * (first + 0));
  add2s2_omp(1000 * (first + 1));
  add2s2_omp(1000 * (first + 2));
  add2s2_omp(1000 * (first + 3));
  add2s2_omp(1000 * (first + 4));
  add2s2_omp(1000 * (first + 5));
  add2s2_omp(1000 * (first + 6));
  KEEP_FRAME();
}

WHOLE void smooth(long first) {
  add2s2_omp(1000 * (first + 0));
  add2s2_omp(1000 * (first + 1));
  add2s2_omp(1000 * (first + 2));
  add2s2_omp(1000 * (first + 3));
  add2s2_omp(1000 * (first + 4));
  add2s2_omp(1000 * (first + 5));
  add2s2_omp(1000 * (first + 6));
  KEEP_FRAME();
}

WHOLE void launch_a(long stream) {
  fake_launch("kernel_a", 1000, (unsigned)stream, 1);
  KEEP_FRAME();
}

WHOLE void launch_b(long stream) {
  fake_launch("kernel_b", 1000, (unsigned)stream, 1);
  KEEP_FRAME();
}

WHOLE void caller_a(long stream) {
  fixed_frame(launch_a, stream);
  KEEP_FRAME();
}

WHOLE void caller_b(long stream) {
  fixed_frame(launch_b, stream);
  KEEP_FRAME();
}

static long count;

WHOLE void* alternate(void* stream) {
  for (long i = 0; i < count; ++i) {
    variable_frame((size_t)16 << i % 3, caller_a, *(long*)stream);
    caller_b(*(long*)stream);
  }
  return NULL;
}

int main(int argc, char** argv) {
  count = (long)argument(argc, argv, 2, 10);
  fake_start();
  for (long i = 0; MODE("callers") && i < count; ++i) {
    cg(1);
    gmres(8);
    project(15);
    smooth(22 + (long)argument(argc, argv, 3, 0));
  }
  if (MODE("threads")) {
    pthread_t thread;
    pthread_create(&thread, NULL, alternate, &(long){2});
    alternate(&(long){1});
    pthread_join(thread, NULL);
    fake_graph_copy_and_region();
  }
  if (MODE("exit") || MODE("_exit") || MODE("crash")) {
    add2s2_omp(1000);
    usleep(400000);
    add2s2_omp(-1);
    if (MODE("_exit")) _exit(0);
    if (MODE("crash")) abort();
  }
  return 0;
}
