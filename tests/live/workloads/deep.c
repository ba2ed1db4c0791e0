// deep MODE SECONDS TURNS [N]: each call of a kernel takes about TURNS nanoseconds.
#include "deep.h"

#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

#define CALLER(name, call)      \
  WHOLE void name(long turns) { \
    call;                       \
    KEEP_FRAME();               \
  }

CALLER(caller_a, fixed_frame(kernel_a, turns))
CALLER(caller_b, fixed_frame(kernel_b, turns))
CALLER(third_frame, fixed_frame(kernel_a, turns))
CALLER(second_frame, variable_frame(500000, third_frame, turns))

static Work chosen;
CALLER(middle_3, fixed_frame(chosen, turns))
CALLER(middle_2, middle_3(turns))
CALLER(middle_1, middle_2(turns))
CALLER(far_a, chosen = kernel_a; middle_1(turns))
CALLER(far_b, chosen = kernel_b; middle_1(turns))

static jmp_buf escape;
CALLER(leap_a, kernel_a(turns); longjmp(escape, 1))
CALLER(leap_b, kernel_b(turns); longjmp(escape, 1))
CALLER(jump_a, fixed_frame(leap_a, turns))
CALLER(jump_b, fixed_frame(leap_b, turns))
CALLER(catching_a, if (setjmp(escape) == 0) jump_a(turns))
CALLER(catching_b, if (setjmp(escape) == 0) jump_b(turns))

WHOLE void descend(long depth, long turns) {
  depth == 0 ? kernel_a(turns) : descend(depth - 1, turns);
  KEEP_FRAME();
}

/// A large frame that comes and goes inside one that stays.
WHOLE void flicker(long turns) {
  for (int i = 0; i < 10; ++i) {
    kernel_b(turns);
    caller_a(turns);
  }
}

/// Too large for an idle thread's copy, but not for a busy one's.
WHOLE void middling_frame(long turns) {
  char room[11000];
  __asm__ volatile("" : : "r"(memset(room, 1, sizeof room)) : "memory");
  kernel_a(turns);
  KEEP_FRAME();
}

static void* nap(void* unused) { return usleep(300000) == 0 ? unused : NULL; }

static void nap_in_threads(void) {
  pthread_t threads[40];
  for (int i = 0; i < 40; ++i) pthread_create(&threads[i], NULL, nap, NULL);
  for (int i = 0; i < 40; ++i) pthread_join(threads[i], NULL);
}

int main(int argc, char** argv) {
  const long turns = (long)argument(argc, argv, 3, 1000);
  const long n = (long)argument(argc, argv, 4, 10000);
  if (MODE("late")) FOR_SECONDS(1) kernel_b(100000);
  if (MODE("after-threads")) nap_in_threads();
  FOR_SECONDS(argument(argc, argv, 2, 1)) {
    if (MODE("after-threads")) middling_frame(turns);
    if (MODE("fixed") || MODE("late")) caller_a(turns);
    if (MODE("alloca")) variable_frame((size_t)n, kernel_a, turns);
    if (MODE("several")) fixed_frame(second_frame, turns);
    if (MODE("flicker")) variable_frame(200000, flicker, turns);
    if (MODE("recursion")) descend(n, turns);
    if (MODE("near")) caller_a(turns), caller_b(turns);
    if (MODE("far")) far_a(turns), far_b(turns);
    if (MODE("longjmp")) catching_a(turns), catching_b(turns);
    if (MODE("naps")) caller_a(turns), nanosleep(&(struct timespec){0, 200000000}, NULL);
  }
  return 0;
}
