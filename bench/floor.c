// floor PERIOD PROGRAM...: the least that sampling can cost. The address alone is sampled, into a
// ring that nobody reads.
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const pid_t child = fork();
  if (child == 0) return execvp(argv[2], argv + 2);
  struct perf_event_attr attributes = {.size = sizeof attributes,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CPU_CLOCK,
                                       .sample_period = strtoul(argv[1], NULL, 10),
                                       .sample_type = PERF_SAMPLE_IP,
                                       .exclude_kernel = 1};
  const int fd = (int)syscall(SYS_perf_event_open, &attributes, child, -1, -1, 0);
  const int mapped =
      mmap(NULL, 17 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED;
  return wait(NULL) == child && mapped ? 0 : 1;
}
