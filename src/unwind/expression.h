// The part of DWARF's stack machine that call frame information uses.
#pragma once

#include <optional>

#include "unwind/frame_state.h"
#include "unwind/rule.h"

namespace prof {

struct Evaluated {
  uint64_t number = 0;
  bool is_value = false;  // otherwise `number` is the address of the value
};

/// Nothing if the expression is malformed, loops, or needs a register or memory that is unknown.
std::optional<Evaluated> evaluate(const Expression& expression, const FrameState& frame,
                                  uint64_t cfa);

}  // namespace prof
