// shares MODE [SECONDS [N]]: programs with a known division of their time.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

KERNEL(sixty)
KERNEL(thirty)
KERNEL(ten)
KERNEL(leaf)

WHOLE void first_half(double until) {
  while (wall() < until) SPIN(500)
}

WHOLE void second_half(double until) {
  while (wall() < until) SPIN(500)
}

WHOLE void recurse(int depth) {
  depth == 0 ? leaf(100000) : recurse(depth - 1);
  KEEP_FRAME();
}

WHOLE void call_kernel(int fd) {
  static char buffer[1 << 20];
  if (read(fd, buffer, sizeof buffer) < 0) abort();
}

/// Prints the share of time that the reads took.
static void system_calls(double seconds) {
  const int fd = open("/dev/zero", O_RDONLY);
  double in_kernel = 0;
  double in_user = 0;
  FOR_SECONDS(seconds) {
    const int reads = in_kernel * 45 < in_user * 55;
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 1 + random() % 32; i > 0; --i) reads ? call_kernel(fd) : leaf(20000);
    *(reads ? &in_kernel : &in_user) += seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  }
  printf("%f\n", 100 * in_kernel / (in_kernel + in_user));
}

WHOLE void* thread_main(void* turns) {
  leaf(*(long*)turns);
  return NULL;
}

static void run_threads(long count, long turns, int at_once) {
  pthread_t threads[64];
  for (long done = 0; done < count; done += at_once) {
    for (int i = 0; i < at_once; ++i) pthread_create(&threads[i], NULL, thread_main, &turns);
    for (int i = 0; i < at_once; ++i) pthread_join(threads[i], NULL);
  }
}

WHOLE void handler(int signal) {
  leaf(signal > 0 ? 3000000 : 0);
  KEEP_FRAME();
}

WHOLE void touch_pages(long count) {
  for (long i = 0; i < count; ++i) {
    volatile char* page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    munmap((void*)page, 4096);
  }
}

WHOLE void tiny(void) { KEEP_FRAME(); }

WHOLE void in_and_out(void) {
  for (int i = 0; i < 1000; ++i) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    for (int j = 0; j < 20; ++j) {
      tiny();
      sched_getcpu();
    }
  }
}

int main(int argc, char** argv) {
  const double seconds = argument(argc, argv, 2, 1);
  const long n = (long)argument(argc, argv, 3, 0);
  if (MODE("split")) FOR_SECONDS(seconds) {
      sixty(600000);
      thirty(300000);
      ten(100000);
    }
  if (MODE("phases")) {
    FOR_SECONDS(seconds) sixty(100000);
    FOR_SECONDS(seconds) thirty(100000);
  }
  if (MODE("in-step")) {
    const double start = wall();
    const double step = (double)n * 1e-9;
    for (int i = 0; i * step < seconds; ++i) {
      first_half(start + (i + 0.5) * step);
      second_half(start + (i + 1) * step);
    }
  }
  if (MODE("recursion")) FOR_SECONDS(seconds) recurse(20);
  if (MODE("system-calls")) system_calls(seconds);
  if (MODE("threads")) run_threads(n, (long)(seconds * 1e9), 1);
  if (MODE("crowd")) run_threads(n, (long)(seconds * 1e9), (int)n);
  if (MODE("late-threads")) {
    for (long i = 0; i < n; ++i) {
      FOR_SECONDS(0.1) sixty(100000);
      run_threads(1, (long)(seconds * 1e9), 1);
    }
  }
  for (long i = 0; MODE("forks") && i < n; ++i) {
    if (fork() == 0) _exit(thread_main(&(long){(long)(seconds * 1e9)}) != NULL);
    wait(NULL);
  }
  if (MODE("sleep")) {
    FOR_SECONDS(seconds) leaf(100000);
    usleep((useconds_t)(seconds * 1e6));
  }
  if (MODE("handler")) {
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    FOR_SECONDS(seconds) sixty(100000);
  }
  if (MODE("faults")) touch_pages(n);
  if (MODE("stubs")) FOR_SECONDS(seconds) in_and_out();
  return 0;
}
