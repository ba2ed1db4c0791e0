#include "unwind/expression.h"

#include <dwarf.h>

#include <algorithm>

namespace prof {
namespace {

std::optional<uint64_t> binary(unsigned atom, uint64_t a, uint64_t b) {
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (atom) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_shra: return static_cast<uint64_t>(signed_a >> std::min<uint64_t>(b, 63));
    case DW_OP_eq: return a == b;
    case DW_OP_ne: return a != b;
    case DW_OP_lt: return signed_a < signed_b;
    case DW_OP_le: return signed_a <= signed_b;
    case DW_OP_gt: return signed_a > signed_b;
    case DW_OP_ge: return signed_a >= signed_b;
    default: return std::nullopt;
  }
}

class Machine {
 public:
  Machine(const FrameState& frame, uint64_t cfa) : frame_(frame), cfa_(cfa) {}

  std::optional<Evaluated> run(const Expression& code) {
    constexpr int most_steps = 256;
    auto op = code.begin();
    for (int steps = 0; ok_ && op != code.end(); ++steps) {
      if (steps == most_steps) return std::nullopt;
      if (op->atom == DW_OP_skip || (op->atom == DW_OP_bra && pop() != 0)) {
        const uint64_t target = op->offset + 3 + op->number;
        op = std::find_if(code.begin(), code.end(),
                          [&](const Dwarf_Op& other) { return other.offset == target; });
      } else {
        execute(*op++);
      }
    }
    const uint64_t top = pop();
    return ok_ ? std::optional(Evaluated{top, is_value_}) : std::nullopt;
  }

 private:
  void push(uint64_t value) {
    ok_ = ok_ && size_ < stack_.size();
    if (ok_) stack_[size_++] = value;
  }
  uint64_t peek(uint64_t depth) {
    ok_ = ok_ && depth < size_;
    return ok_ ? stack_[size_ - 1 - depth] : 0;
  }
  uint64_t pop() {
    const uint64_t value = peek(0);
    if (ok_) --size_;
    return value;
  }
  void push_register(uint64_t number, uint64_t offset) {
    uint64_t value = 0;
    ok_ = ok_ && frame_.get(number, value);
    push(value + offset);
  }
  void dereference() {
    const uint64_t address = pop();
    uint64_t value = 0;
    ok_ = ok_ && frame_.memory().read(address, value);
    push(value);
  }

  void execute(const Dwarf_Op& op) {
    const unsigned atom = op.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(op.number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      return push_register(atom - DW_OP_breg0, op.number);
    }
    switch (atom) {
      case DW_OP_nop:
      case DW_OP_bra: return;  // not taken; `run` has popped its condition
      case DW_OP_call_frame_cfa: return push(cfa_);
      case DW_OP_bregx: return push_register(op.number, op.number2);
      case DW_OP_regx: push_register(op.number, 0); [[fallthrough]];
      case DW_OP_stack_value: is_value_ = true; return;
      case DW_OP_deref: return dereference();
      case DW_OP_plus_uconst: return push(pop() + op.number);
      case DW_OP_neg: return push(0 - pop());
      case DW_OP_not: return push(~pop());
      case DW_OP_dup: return push(peek(0));
      case DW_OP_over: return push(peek(1));
      case DW_OP_pick: return push(peek(op.number));
      case DW_OP_drop: pop(); return;
      default: break;
    }
    const uint64_t b = pop();
    const uint64_t a = pop();
    if (atom == DW_OP_swap) {
      push(b);
      return push(a);
    }
    const auto result = binary(atom, a, b);
    ok_ = ok_ && result.has_value();
    push(result.value_or(0));
  }

  const FrameState& frame_;
  uint64_t cfa_;
  std::array<uint64_t, 32> stack_{};
  size_t size_ = 0;
  bool ok_ = true;
  bool is_value_ = false;
};

}  // namespace

std::optional<Evaluated> evaluate(const Expression& expression, const FrameState& frame,
                                  uint64_t cfa) {
  return Machine(frame, cfa).run(expression);
}

}  // namespace prof
