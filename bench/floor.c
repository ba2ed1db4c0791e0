// floor PERIOD STOP PROGRAM...: the least that sampling can cost. The address alone is sampled,
// into a ring that nobody reads. If STOP is 1, each sample also stops the program, which is
// continued at once.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const pid_t child = fork();
  if (child == 0) return execvp(argv[3], argv + 3);
  struct perf_event_attr attributes = {.size = sizeof attributes,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CPU_CLOCK,
                                       .sample_period = strtoul(argv[1], NULL, 10),
                                       .sample_type = PERF_SAMPLE_IP,
                                       .exclude_kernel = 1};
  const int fd = (int)syscall(SYS_perf_event_open, &attributes, child, -1, -1, 0);
  int failed = mmap(NULL, 17 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED;
  if (argv[2][0] == '1') {
    failed = failed || ptrace(PTRACE_SEIZE, child, 0, 0) || fcntl(fd, F_SETOWN, child) ||
             fcntl(fd, F_SETSIG, SIGURG) || fcntl(fd, F_SETFL, O_ASYNC);
  }
  for (int status = 0; wait(&status) == child && WIFSTOPPED(status);)
    ptrace(PTRACE_CONT, child, 0, 0);
  return failed;
}
