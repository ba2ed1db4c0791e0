// Calls functions a known number of times, in threads and in a child too.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

KERNEL(often)
KERNEL(seldom)

void sometimes_inlined(long turns) { SPIN(turns) }
void (*volatile through_pointer)(long) = sometimes_inlined;

WHOLE void* middle(void* unused) {
  for (int i = 0; i < 1000; ++i) often(100000);
  return unused;
}

int main(int argc, char** argv) {
  middle(NULL);
  for (int i = 0; i < 7; ++i) seldom(30000000);
  sometimes_inlined(1000);
  through_pointer(1000);
  for (int i = 0; i < 12; ++i) getppid();
  if (argc > 1 && MODE("alone")) return 0;
  pthread_t thread;
  pthread_create(&thread, NULL, middle, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) _exit(middle(NULL) != NULL);
  return wait(NULL) < 0;
}
