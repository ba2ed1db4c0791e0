// Registers, stack bytes and mapped code in; the chain of call sites out.
#pragma once

#include <cstdint>
#include <vector>

#include "unwind/frame_state.h"
#include "unwind/site_table.h"

namespace prof {

inline constexpr size_t max_stack_depth = 100'000;

enum class Ending : uint8_t {
  complete,     // reached the thread's entry
  joined,       // reached the frame that the caller asked to stop at
  beyond_copy,  // needs stack bytes that it was not given
  no_rule,      // code without unwind rules, or rules that lead nowhere
  too_deep,
};

struct Walk {
  struct Frame {
    SiteId site;
    /// Where the frame keeps its return address; 0 if in a register or unknown.
    uint64_t return_slot;
  };
  std::vector<Frame> frames;  // innermost first
  Ending ending = Ending::complete;
  /// The end of the stack bytes that were needed, as far as the walk got.
  uint64_t reach = 0;
};

/// Fills `walk`, reusing its memory. Stops early at a frame whose return slot is `join_slot`.
void unwind(const arch::Registers& registers, StackMemory& memory, const AddressSpace& space,
            SiteTable& sites, Walk& walk, uint64_t join_slot = 0);

/// Applies one rule: `frame` becomes the caller's, with its return address in arch::return_column.
/// `return_slot` is set as soon as it is known, even if the step then fails.
bool step(const Rule& rule, FrameState& frame, uint64_t& return_slot);

}  // namespace prof
