// AArch64. Registers are indexed by their DWARF numbers. Include base/arch.h, not this file.
#pragma once

#include <elf.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/cursor.h"

namespace prof::arch {

using Registers = std::array<uint64_t, 33>;

inline constexpr int elf_machine = EM_AARCH64;
inline constexpr unsigned sp = 31;
inline constexpr unsigned pc = 32;
inline constexpr unsigned return_column = 30;
inline constexpr unsigned result = 0;
inline constexpr std::array<unsigned, 3> arguments{0, 1, 2};
inline constexpr std::array<unsigned, 11> callee_saved{19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
/// Bytes that a call instruction pushes.
inline constexpr int call_pushes = 0;

/// The registers asked of perf_event, and the DWARF number of each in the order they arrive.
inline constexpr uint64_t sampled_mask = (uint64_t{1} << 33) - 1;
inline constexpr auto sampled_order = [] {
  std::array<unsigned, 33> order{};
  for (unsigned i = 0; i < order.size(); ++i) order[i] = i;
  return order;
}();
inline constexpr uint64_t code_breakpoint_length = 4;

/// Removes a pointer-authentication code. XPACLRI is a no-op on processors without the feature,
/// and uses the address size of this kernel, which the profiled program shares.
inline uint64_t strip_signature(uint64_t address) {
  asm("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(address) : : "x30");
  return address;
}

template <class Saved>
Registers from_saved(const Saved& r) {
  Registers registers{};
  std::copy(std::begin(r.regs), std::end(r.regs), registers.begin());
  registers[sp] = r.sp;
  registers[pc] = r.pc;
  return registers;
}
inline Registers from_ptrace(const user_regs_struct& r) { return from_saved(r); }
inline Registers from_context(const ucontext_t& context) { return from_saved(context.uc_mcontext); }

/// Where the interrupted registers lie, in DWARF order, above the stack pointer of the kernel's
/// signal trampoline, which has no usable rules.
inline constexpr int signal_context_offset =
    sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
inline constexpr std::string_view signal_trampoline{"\x68\x11\x80\xd2\x01\x00\x00\xd4",
                                                    8};  // mov x8, #139; svc 0

/// At a signal stop the first argument of an interrupted call is gone, so it cannot be restarted.
inline constexpr bool can_restart_calls = false;
inline bool restart_call(user_regs_struct& /*r*/) { return false; }

/// `code` starts at the sampled instruction.
inline BareFrame bare_caller(std::string_view /*code*/) { return {}; }

inline BareFrame bare_frame(std::string_view code, bool in_plt) {
  constexpr uint32_t ret = 0xd65f03c0;
  const bool leaf = in_plt || Cursor(code).read<uint32_t>() == ret;
  return {leaf ? BareFrame::Kind::leaf : BareFrame::Kind::unknown};
}

/// The table slot that the PLT stub at `address` jumps through, or 0.
inline uint64_t plt_slot(std::string_view code, uint64_t address) {
  constexpr uint32_t bti_c = 0xd503245f;
  Cursor cursor(code);
  auto adrp = cursor.read<uint32_t>();
  if (adrp == bti_c) {
    adrp = cursor.read<uint32_t>();
    address += 4;
  }
  const auto ldr = cursor.read<uint32_t>();
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return 0;
  const uint64_t field = ((adrp >> 5) & 0x7ffff) << 2 | ((adrp >> 29) & 3);
  const int64_t pages = static_cast<int64_t>(field << 43) >> 43;
  return (address & ~uint64_t{0xfff}) + static_cast<uint64_t>(pages * 4096) +
         uint64_t{(ldr >> 10) & 0xfff} * 8;
}

/// Where a function that consists of one jump goes, or 0.
inline uint64_t jump_target(std::string_view code, uint64_t address) {
  const auto word = Cursor(code).read<uint32_t>();
  if (word >> 26 != 5) return 0;
  return address + static_cast<uint64_t>(int64_t{static_cast<int32_t>(word << 6) >> 6} * 4);
}

}  // namespace prof::arch
