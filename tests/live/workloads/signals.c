// signals MODE SECONDS: works in a large frame, and fails if it can tell that it is being traced.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "deep.h"

static volatile sig_atomic_t received[NSIG];

static void count(int signal) { ++received[signal]; }

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "%s (errno %d)\n", what, errno);
  exit(1);
}

/// epoll_wait is never restarted by the kernel, and the children's SIGCHLD is ignored.
static void wait_often(double seconds) {
  const int epoll = epoll_create1(0);
  FOR_SECONDS(seconds) {
    deep_for(0.003);
    if (fork() == 0) _exit(usleep(500));
    struct epoll_event event;
    require(epoll_wait(epoll, &event, 1, 2) == 0, "epoll_wait was interrupted");
    require(usleep(50) == 0, "usleep was interrupted");
    require(wait(NULL) > 0, "wait was interrupted");
  }
}

static void* count_interruptions(void* interruptions) {
  const int epoll = epoll_create1(0);
  for (struct epoll_event event;;)
    *(volatile int*)interruptions += epoll_wait(epoll, &event, 1, -1) < 0;
}

/// Children end while this thread works and another waits.
static void wait_beside(double seconds) {
  static int interruptions;
  for (int i = 0; i < 300; ++i) {
    if (fork() == 0) _exit(usleep((useconds_t)(seconds * (300000 + i * 2137))));
  }
  pthread_t waiter;
  pthread_create(&waiter, NULL, count_interruptions, &interruptions);
  deep_for(seconds);
  printf("%d\n", interruptions);
}

static void catch_own(double seconds, int late) {
  if (late) deep_for(0.2);
  signal(SIGUSR1, count);
  signal(SIGURG, count);
  int sent = 0;
  FOR_SECONDS(seconds) {
    deep_for(0.001);
    raise(SIGUSR1);
    kill(getpid(), SIGURG);
    ++sent;
  }
  require(received[SIGUSR1] == sent, "SIGUSR1 was lost or repeated");
  require(received[SIGURG] == sent, "SIGURG was lost or repeated");
}

static void block_all(double seconds, int late) {
  if (late) deep_for(0.2);
  sigset_t all;
  sigset_t after;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  deep_for(seconds);
  require(sigtimedwait(&all, NULL, &(struct timespec){0, 1000000}) < 0 && errno == EAGAIN,
          "a signal came");
  sigprocmask(SIG_BLOCK, NULL, &after);
  require(sigismember(&after, SIGURG) && sigismember(&after, SIGWINCH), "the mask changed");
}

WHOLE void hang(long spins) {
  puts("hung");
  fflush(stdout);
  FOR_SECONDS(30) spins ? kernel_b(100000) : (void)sleep(1);
}

/// Prints a line for each signal, until SIGTERM.
static void echo_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  for (int signal = 0; signal != SIGTERM; signal = sigwaitinfo(&all, NULL)) {
    if (signal >= 0) printf("%d\n", signal);
    fflush(stdout);
  }
}

int main(int argc, char** argv) {
  const double seconds = argument(argc, argv, 2, 1);
  if (MODE("wait")) wait_often(seconds);
  if (MODE("wait-beside")) wait_beside(seconds);
  if (MODE("catch") || MODE("catch-late")) catch_own(seconds, MODE("catch-late"));
  if (MODE("block") || MODE("block-late")) block_all(seconds, MODE("block-late"));
  if (MODE("hang") || MODE("hang-spinning"))
    deep_for(0.2), fixed_frame(hang, MODE("hang-spinning"));
  if (MODE("echo")) echo_signals();
  if (MODE("exit")) {
    puts("started");
    fflush(stdout);
    deep_for(seconds);
    return 43;
  }
  return 0;
}
