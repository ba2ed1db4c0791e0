// x86-64. Registers are indexed by their DWARF numbers. Include base/arch.h, not this file.
#pragma once

#include <elf.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <string_view>

#include "base/cursor.h"

namespace prof::arch {

using Registers = std::array<uint64_t, 17>;

inline constexpr int elf_machine = EM_X86_64;
inline constexpr unsigned sp = 7;
inline constexpr unsigned pc = 16;
inline constexpr unsigned return_column = 16;
inline constexpr unsigned result = 0;
inline constexpr std::array<unsigned, 3> arguments{5, 4, 1};
inline constexpr std::array<unsigned, 6> callee_saved{3, 6, 12, 13, 14, 15};
/// Bytes that a call instruction pushes.
inline constexpr int call_pushes = 8;

/// The registers asked of perf_event, and the DWARF number of each in the order they arrive.
inline constexpr uint64_t sampled_mask = 0xff01ff;
inline constexpr std::array<unsigned, 17> sampled_order{0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                        8, 9, 10, 11, 12, 13, 14, 15};
inline constexpr uint64_t code_breakpoint_length = sizeof(long);

inline uint64_t strip_signature(uint64_t address) { return address; }

inline Registers from_ptrace(const user_regs_struct& r) {
  return {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
          r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
}

inline Registers from_context(const ucontext_t& context) {
  constexpr std::array order{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers{};
  for (size_t i = 0; i < order.size(); ++i)
    registers[i] = static_cast<uint64_t>(context.uc_mcontext.gregs[order[i]]);
  return registers;
}

/// The C library's signal trampoline has unwind rules of its own.
inline constexpr int signal_context_offset = 0;
inline constexpr std::string_view signal_trampoline;

/// Whether `restart_call` works. Without it, tracing could make a system call fail.
inline constexpr bool can_restart_calls = true;

/// Turns a system call's EINTR into "restart unless a handler runs". True if `r` changed.
inline bool restart_call(user_regs_struct& r) {
  constexpr int64_t restart_without_handler = -514;  // the kernel's ERESTARTNOHAND
  const auto call = static_cast<int64_t>(r.orig_rax);
  // An interrupted close has already given up its descriptor.
  if (call < 0 || call == SYS_close || static_cast<int64_t>(r.rax) != -EINTR) return false;
  r.rax = static_cast<uint64_t>(restart_without_handler);
  return true;
}

inline constexpr std::string_view end_branch = "\xf3\x0f\x1e\xfa";

/// `code` starts at the sampled instruction.
inline BareFrame bare_frame(std::string_view code, bool in_plt) {
  using Kind = BareFrame::Kind;
  // glibc ends clone's rules before the system call: test rax; jl error; jz child; ret.
  if (code.starts_with("\x48\x85\xc0\x7c") && code.size() > 8 && code[5] == '\x74') {
    return {Kind::after_clone};
  }
  if (code.starts_with('\xc3')) return {Kind::leaf};
  if (!in_plt) return {};
  if (code.starts_with('\xe9')) return {Kind::leaf, 8};  // a lazy stub, after its push
  const bool at_stub = code.starts_with("\xff\x25") || code.starts_with("\xf2\xff\x25") ||
                       code.starts_with(end_branch) || code.starts_with("\x41\xbb") ||
                       code.starts_with('\x68');
  return {at_stub ? Kind::leaf : Kind::unknown};
}

/// `code` starts at a return address. GCC's start-up file has no rules for the function that runs a
/// library's destructors, which goes on: call; movb $1, done; pop rbp; ret.
inline BareFrame bare_caller(std::string_view code) {
  constexpr int rbp = 6;
  const bool runs_destructors = code.size() >= 14 && code[0] == '\xe8' &&
                                code.substr(5, 2) == "\xc6\x05" &&
                                code.substr(11, 3) == "\x01\x5d\xc3";
  return runs_destructors ? BareFrame{BareFrame::Kind::leaf, 8, rbp} : BareFrame{};
}

/// The table slot that the PLT stub at `address` jumps through, or 0.
inline uint64_t plt_slot(std::string_view code, uint64_t address) {
  size_t at = code.starts_with(end_branch) ? end_branch.size() : 0;
  if (code.substr(at).starts_with("\x41\xbb") && code.size() >= at + 6) at += 6;  // mov r11d
  if (code.substr(at).starts_with('\xf2')) ++at;                                  // bnd
  Cursor cursor(code.substr(at));
  if (cursor.take(2) != "\xff\x25") return 0;
  const auto distance = cursor.read<int32_t>();
  return cursor.ok() ? address + at + 6 + static_cast<uint64_t>(distance) : 0;
}

/// Where a function that consists of one jump goes, or 0.
inline uint64_t jump_target(std::string_view code, uint64_t address) {
  const size_t at = code.starts_with(end_branch) ? end_branch.size() : 0;
  Cursor cursor(code.substr(at));
  if (cursor.take(1) != "\xe9") return 0;
  const auto distance = cursor.read<int32_t>();
  return cursor.ok() ? address + at + 5 + static_cast<uint64_t>(distance) : 0;
}

}  // namespace prof::arch
