// As a library, with -DNAME, one kernel. As a program, runs each library that it is given in turn.
#include <dlfcn.h>
#include <stdio.h>

#include "spin.h"

#ifdef NAME
KERNEL(NAME)
static KERNEL(hidden)

    void run(double seconds) {
  FOR_SECONDS(seconds) {
    NAME(500000);
    hidden(500000);
  }
}
#else
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW);
    void (*run)(double) = (void (*)(double))dlsym(library, "run");
    printf("%p\n", (void*)run);
    run(0.3);
    dlclose(library);
  }
  return 0;
}
#endif
