// How to get from a frame at one address to its caller, decoded once from DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <array>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "base/arch.h"

namespace prof {

using Expression = std::vector<Dwarf_Op>;

/// Any rule that DWARF can state. CFA is the canonical frame address: the caller's stack pointer.
struct GeneralRule {
  Expression cfa;
  /// Where each register was saved, or its value if the expression ends in DW_OP_stack_value.
  /// Empty for a register that the frame has left alone.
  std::array<Expression, std::tuple_size_v<arch::Registers>> registers;
  /// The caller was interrupted, so its address is an instruction's and not a return address.
  bool signal_frame = false;
};

/// The common case: CFA is a register plus a constant, and registers are saved at constant offsets.
struct Rule {
  enum class Kind : uint8_t { none, simple, general, thread_entry, after_clone };

  Kind kind = Kind::none;
  uint8_t cfa_register = 0;
  uint16_t saved_mask = 0;  // bit i: arch::callee_saved[i] is in `saved`
  int32_t cfa_offset = 0;
  int32_t return_offset = 0;  // from the CFA; 0 if the return address is still in its register
  std::array<int16_t, arch::callee_saved.size()> saved{};
  std::unique_ptr<GeneralRule> general;
};

/// The most compact form of `rule`.
Rule compact(GeneralRule rule);

}  // namespace prof
