// Stacks that do not fit in the kernel's copy.
#pragma once

#include <alloca.h>

#include "spin.h"

typedef void (*Work)(long turns);

KERNEL(kernel_a)
KERNEL(kernel_b)

WHOLE void fixed_frame(Work work, long turns) {
  char room[300000];
  __asm__ volatile("" : : "r"(room) : "memory");
  work(turns);
  KEEP_FRAME();
}

WHOLE void variable_frame(size_t bytes, Work work, long turns) {
  void* room = alloca(bytes);
  __asm__ volatile("" : : "r"(room) : "memory");
  work(turns);
  KEEP_FRAME();
}

WHOLE void deep_for(double seconds) { FOR_SECONDS(seconds) fixed_frame(kernel_a, 20000); }
