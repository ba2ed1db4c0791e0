#include "unwind/unwinder.h"

#include <algorithm>
#include <bit>

#include "unwind/expression.h"

namespace prof {
namespace {

// Compilers leave a register's rule in force after the epilogue has popped it. Its slot is then
// below the stack pointer, outside the kernel's copy, and the register itself has the value.
bool already_restored(uint64_t slot, uint64_t sp) { return sp - slot - 1 < 128; }

[[gnu::always_inline]] inline bool step_simple(const Rule& rule, FrameState& frame,
                                               uint64_t& return_slot) {
  uint64_t cfa = 0;
  if (!frame.get(rule.cfa_register, cfa)) return false;
  cfa += static_cast<uint64_t>(rule.cfa_offset);
  uint64_t return_address = 0;
  if (rule.return_offset != 0) {
    return_slot = cfa + static_cast<uint64_t>(rule.return_offset);
    if (!frame.memory().read(return_slot, return_address)) return false;
  } else if (!frame.get(arch::return_column, return_address)) {
    return false;
  }
  const uint64_t sp = frame.sp();
  if (cfa < sp + arch::call_pushes) return false;
  for (unsigned mask = rule.saved_mask; mask != 0; mask &= mask - 1) {
    const auto i = static_cast<size_t>(std::countr_zero(mask));
    const uint64_t slot = cfa + static_cast<uint64_t>(rule.saved[i]);
    if (!already_restored(slot, sp)) frame.set_saved_at(arch::callee_saved[i], slot);
  }
  frame.forget_scratch();
  frame.set(arch::sp, cfa);
  frame.set(arch::return_column, return_address);
  return true;
}

[[gnu::noinline]] bool step_general(const GeneralRule& rule, FrameState& frame,
                                    uint64_t& return_slot) {
  const auto cfa = evaluate(rule.cfa, frame, 0);
  if (!cfa) return false;
  FrameState caller = frame;
  if (!rule.signal_frame) caller.forget_scratch();
  caller.set(arch::sp, cfa->number);
  uint64_t value = 0;
  if (arch::call_pushes == 0 && frame.get(arch::return_column, value)) {
    caller.set(arch::return_column, value);
  }
  for (unsigned number = 0; number < rule.registers.size(); ++number) {
    if (rule.registers[number].empty()) continue;
    const auto place = evaluate(rule.registers[number], frame, cfa->number);
    if (!place) {
      caller.forget(number);
    } else if (place->is_value) {
      caller.set(number, place->number);
    } else if (!already_restored(place->number, frame.sp())) {
      caller.set_saved_at(number, place->number);
      if (number == arch::return_column && !rule.signal_frame) return_slot = place->number;
    }
  }
  if (!caller.get(arch::sp, value)) return false;
  caller.set(arch::sp, value);
  frame = caller;
  return true;
}

}  // namespace

bool step(const Rule& rule, FrameState& frame, uint64_t& return_slot) {
  if (rule.kind == Rule::Kind::general) return step_general(*rule.general, frame, return_slot);
  return rule.kind != Rule::Kind::none && step_simple(rule, frame, return_slot);
}

void unwind(const arch::Registers& registers, StackMemory& memory, const AddressSpace& space,
            SiteTable& sites, Walk& walk, uint64_t join_slot) {
  walk.frames.clear();
  walk.reach = registers[arch::sp];
  FrameState frame(registers, memory);
  uint64_t pc = registers[arch::pc];
  bool interrupted = true;
  walk.ending = [&] {
    while (walk.frames.size() < max_stack_depth) {
      const auto [site, rule] = sites.find(space, pc, interrupted);
      if (site == SiteId::unmapped && !walk.frames.empty()) return Ending::no_rule;
      uint64_t& slot = walk.frames.emplace_back(Walk::Frame{site, 0}).return_slot;
      if (rule->kind == Rule::Kind::thread_entry ||
          (rule->kind == Rule::Kind::after_clone && registers[arch::result] == 0)) {
        return Ending::complete;
      }
      const uint64_t callee_sp = frame.sp();
      interrupted = rule->general && rule->general->signal_frame;
      const bool simple = rule->kind == Rule::Kind::simple;
      const bool stepped = (simple ? step_simple(*rule, frame, slot) : step(*rule, frame, slot)) &&
                           frame.get(interrupted ? arch::pc : arch::return_column, pc);
      if (slot != 0 && slot == join_slot) return Ending::joined;
      if (!stepped) {
        walk.reach = std::max(walk.reach, memory.missed());
        return memory.missed() != 0 ? Ending::beyond_copy : Ending::no_rule;
      }
      walk.reach = std::max(walk.reach, frame.sp());
      pc = arch::strip_signature(pc);
      if (interrupted) {
        frame.set(arch::pc, pc);
      } else {
        // Only a frame that was cut off mid-flight can have taken no stack at all.
        if (frame.sp() == callee_sp && slot != 0) return Ending::no_rule;
        frame.forget(arch::return_column);
      }
    }
    return Ending::too_deep;
  }();
}

}  // namespace prof
