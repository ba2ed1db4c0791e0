// Preloaded into LAMMPS, this makes FixNVE::final_integrate slower by EXTRA_TURNS a call.
#include <dlfcn.h>

#include "../tests/live/workloads/spin.h"

#define SYMBOL "_ZN9LAMMPS_NS6FixNVE15final_integrateEv"

void final_integrate(void* fix) __asm__(SYMBOL);

void final_integrate(void* fix) {
  const char* text = getenv("EXTRA_TURNS");
  const long turns = text != NULL ? strtol(text, NULL, 10) : 0;
  SPIN(turns)
  ((void (*)(void*))dlsym(RTLD_NEXT, SYMBOL))(fix);
}
