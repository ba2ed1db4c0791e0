// An independent unwinder for this thread's stack, which may be called from a signal handler.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#ifndef __aarch64__
#define UNW_LOCAL_ONLY
#include <libunwind.h>

namespace prof::reference {

/// Stores the return addresses above the calling function, and says how many there are.
[[gnu::always_inline]] inline std::optional<size_t> callers(std::span<uint64_t> addresses) {
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  unw_init_local(&cursor, &context);
  size_t depth = 0;
  for (; unw_step(&cursor) > 0; ++depth) {
    if (depth == addresses.size()) return std::nullopt;
    unw_get_reg(&cursor, UNW_REG_IP, &addresses[depth]);
  }
  return depth;
}

inline void handle(int signal, void (*handler)(int)) { std::signal(signal, handler); }

}  // namespace prof::reference

#else
// libunwind 1.6 stops at a signed return address, so GCC's unwinder stands in for it.
#include <unwind.h>

#include <csetjmp>

// As in the kernel's vDSO, which qemu does not provide.
asm(".pushsection .text; nop; return_from_signal: mov x8, #139; svc #0; .popsection");
extern "C" [[gnu::visibility("hidden")]] void return_from_signal();

namespace prof::reference {

inline sigjmp_buf gave_up;

[[gnu::noinline]] inline std::optional<size_t> callers(std::span<uint64_t> addresses) {
  struct Walk {
    std::span<uint64_t> addresses;
    int own_frames = 2;
    size_t depth = 0;
  } walk{addresses};
  const auto add = [](_Unwind_Context* frame, void* state) {
    Walk& walk = *static_cast<Walk*>(state);
    if (walk.depth == walk.addresses.size()) return _URC_FATAL_PHASE1_ERROR;
    if (walk.own_frames-- <= 0 && _Unwind_GetIP(frame) != 0)
      walk.addresses[walk.depth++] = _Unwind_GetIP(frame);
    return _URC_NO_REASON;
  };
  // From some interrupted instructions it follows a bad address.
  const auto before = std::signal(SIGSEGV, [](int) { ::siglongjmp(gave_up, 1); });
  const bool done =
      sigsetjmp(gave_up, 1) == 0 ? _Unwind_Backtrace(add, &walk) == _URC_END_OF_STACK : false;
  std::signal(SIGSEGV, before);
  return done ? std::optional(walk.depth) : std::nullopt;
}

inline void handle(int signal, void (*handler)(int)) {
  constexpr int with_restorer = 0x04000000;
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = with_restorer;
  action.sa_restorer = return_from_signal;
  ::sigaction(signal, &action, nullptr);
}

}  // namespace prof::reference
#endif
