// Everything that depends on the processor is in the one file chosen here.
#pragma once

#include <cstdint>

namespace prof::arch {

/// How to leave code that has no unwind rules but whose instructions are recognised.
struct BareFrame {
  enum class Kind : uint8_t {
    unknown,
    leaf,        // the stack is as the call left it, but for `pushed` bytes
    after_clone  // a leaf in the parent, the thread's entry in the child
  };
  Kind kind = Kind::unknown;
  int pushed = 0;
  int pushed_register = -1;  // that the first push saved, if the code has changed it since
};

}  // namespace prof::arch

#if defined(__x86_64__)
#include "base/arch_x86_64.h"
#elif defined(__aarch64__)
#include "base/arch_aarch64.h"
#else
#error "prof-run supports x86-64 and AArch64"
#endif
