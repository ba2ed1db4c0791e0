// The registers of the frame being unwound. A saved register is loaded only if a rule needs it.
#pragma once

#include <cstdint>

#include "base/arch.h"
#include "unwind/stack_memory.h"

namespace prof {

class FrameState {
 public:
  FrameState(const arch::Registers& registers, StackMemory& memory)
      : values_(registers), memory_(&memory) {}

  uint64_t sp() const { return values_[arch::sp]; }
  StackMemory& memory() const { return *memory_; }

  bool get(uint64_t number, uint64_t& value) const {
    if (number >= values_.size() || (known_ >> number & 1) == 0) return false;
    if ((saved_ >> number & 1) != 0) return memory_->read(values_[number], value);
    value = values_[number];
    return true;
  }

  void set(unsigned number, uint64_t value) {
    values_[number] = value;
    known_ |= uint64_t{1} << number;
    saved_ &= ~(uint64_t{1} << number);
  }

  void set_saved_at(unsigned number, uint64_t address) {
    values_[number] = address;
    known_ |= uint64_t{1} << number;
    saved_ |= uint64_t{1} << number;
  }

  void forget(unsigned number) { known_ &= ~(uint64_t{1} << number); }

  /// Forgets the registers that a callee is free to overwrite.
  void forget_scratch() {
    constexpr uint64_t preserved = [] {
      uint64_t mask = uint64_t{1} << arch::sp;
      for (const unsigned number : arch::callee_saved) mask |= uint64_t{1} << number;
      return mask;
    }();
    known_ &= preserved;
  }

 private:
  // The masks are kept apart, or GCC updates both with one vector store that stalls the next load.
  uint64_t known_ = ~uint64_t{0};
  arch::Registers values_;
  uint64_t saved_ = 0;
  StackMemory* memory_;
};

}  // namespace prof
