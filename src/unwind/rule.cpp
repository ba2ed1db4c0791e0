#include "unwind/rule.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace prof {
namespace {

/// N, if the expression is "CFA + N".
std::optional<int64_t> offset_from_cfa(const Expression& e) {
  if (e.size() != 2 || e[0].atom != DW_OP_call_frame_cfa || e[1].atom != DW_OP_plus_uconst) {
    return std::nullopt;
  }
  return static_cast<int64_t>(e[1].number);
}

std::optional<Rule> as_simple(const GeneralRule& general) {
  if (general.signal_frame || general.cfa.size() != 1) return std::nullopt;
  const Dwarf_Op& cfa = general.cfa[0];
  if (cfa.atom != DW_OP_bregx || cfa.number >= general.registers.size() ||
      !std::in_range<int32_t>(static_cast<int64_t>(cfa.number2))) {
    return std::nullopt;
  }
  Rule rule;
  rule.kind = Rule::Kind::simple;
  rule.cfa_register = static_cast<uint8_t>(cfa.number);
  rule.cfa_offset = static_cast<int32_t>(cfa.number2);
  for (unsigned number = 0; number < general.registers.size(); ++number) {
    if (general.registers[number].empty()) continue;
    const auto offset = offset_from_cfa(general.registers[number]);
    if (!offset || *offset == 0 || !std::in_range<int32_t>(*offset)) return std::nullopt;
    const auto index = static_cast<size_t>(
        std::find(arch::callee_saved.begin(), arch::callee_saved.end(), number) -
        arch::callee_saved.begin());
    if (number == arch::return_column) {
      rule.return_offset = static_cast<int32_t>(*offset);
    } else if (index < rule.saved.size() && std::in_range<int16_t>(*offset)) {
      rule.saved[index] = static_cast<int16_t>(*offset);
      rule.saved_mask |= static_cast<uint16_t>(1U << index);
    } else {
      return std::nullopt;
    }
  }
  return rule;
}

}  // namespace

Rule compact(GeneralRule rule) {
  if (auto simple = as_simple(rule)) return std::move(*simple);
  Rule result;
  result.kind = Rule::Kind::general;
  result.general = std::make_unique<GeneralRule>(std::move(rule));
  return result;
}

}  // namespace prof
