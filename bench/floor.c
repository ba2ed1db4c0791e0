// floor PERIOD address|copy|stop PROGRAM...: the least that sampling can cost. Samples go into a
// ring that nobody reads. With "copy" they hold the registers and 4 KiB of stack as well as the
// address. With "stop" each also stops the program, which is continued at once.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  int hold[2];
  if (pipe(hold) != 0) return 2;
  const pid_t child = fork();
  if (child == 0) return read(hold[0], &argc, 1) == 1 ? execvp(argv[3], argv + 3) : 2;
  struct perf_event_attr attributes = {.size = sizeof attributes,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CPU_CLOCK,
                                       .sample_period = strtoul(argv[1], NULL, 10),
                                       .sample_type = PERF_SAMPLE_IP,
                                       .exclude_kernel = 1};
  if (strcmp(argv[2], "copy") == 0) {
    attributes.sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = 0xff01ff;
    attributes.sample_stack_user = 4096;
  }
  const int fd = (int)syscall(SYS_perf_event_open, &attributes, child, -1, -1, 0);
  int failed = mmap(NULL, 17 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED;
  if (strcmp(argv[2], "stop") == 0) {
    failed = failed || ptrace(PTRACE_SEIZE, child, 0, 0) || fcntl(fd, F_SETOWN, child) ||
             fcntl(fd, F_SETSIG, SIGURG) || fcntl(fd, F_SETFL, O_ASYNC);
  }
  failed = write(hold[1], "", 1) != 1 || failed;
  for (int status = 0; wait(&status) == child && WIFSTOPPED(status);)
    ptrace(PTRACE_CONT, child, 0, 0);
  return failed;
}
