#include <dwarf.h>

#include <catch2/catch.hpp>
#include <random>

#include "base/packets.h"
#include "unwind/expression.h"
#include "unwind/unwinder.h"

namespace prof {
namespace {

constexpr uint64_t base = 0x7000;

Expression at_cfa(int64_t offset) {
  return {{DW_OP_call_frame_cfa, 0, 0, 0},
          {DW_OP_plus_uconst, static_cast<uint64_t>(offset), 0, 0}};
}

}  // namespace

TEST_CASE("a compact rule does what its general form does") {
  std::mt19937_64 random(3);
  std::vector<uint64_t> stack(512);
  for (int round = 0; round < 2000; ++round) {
    for (uint64_t& word : stack) word = random();
    arch::Registers registers;
    for (uint64_t& value : registers) value = base + 8 * (random() % 64);
    registers[arch::sp] = base;
    GeneralRule general;
    general.cfa = {{DW_OP_bregx, random() % 2 == 0 ? arch::sp : arch::callee_saved[1],
                    8 * (1 + random() % 600), 0}};
    general.registers[arch::return_column] = at_cfa(-8);
    for (const unsigned number : arch::callee_saved) {
      if (random() % 2 == 0)
        general.registers[number] = at_cfa(-8 * static_cast<int64_t>(2 + random() % 12));
    }
    const Rule simple = compact(general);
    REQUIRE(simple.kind == Rule::Kind::simple);
    const Rule slow{.kind = Rule::Kind::general, .general = std::make_unique<GeneralRule>(general)};

    const auto outcome = [&](const Rule& rule) {
      StackMemory memory(base, bytes_of_all(stack));
      FrameState frame(registers, memory);
      std::vector<uint64_t> values(1);
      if (!step(rule, frame, values[0]) || !frame.get(arch::return_column, values.emplace_back()))
        return std::vector{values[0]};
      values.push_back(frame.sp());
      for (const unsigned number : arch::callee_saved) frame.get(number, values.emplace_back());
      return values;
    };
    REQUIRE(outcome(simple) == outcome(slow));
  }
}

TEST_CASE("expressions") {
  const std::array<uint64_t, 2> stack{11, 22};
  StackMemory memory(base, bytes_of(stack));
  arch::Registers registers{};
  registers[arch::sp] = base;
  const FrameState frame(registers, memory);
  const auto value = [&](const Expression& expression) {
    return evaluate(expression, frame, 5).value_or(Evaluated{404}).number;
  };
  CHECK(value({{DW_OP_bregx, arch::sp, 8}, {DW_OP_deref}}) == 22);
  CHECK(value({{DW_OP_lit12},
               {DW_OP_lit11},
               {DW_OP_ge},
               {DW_OP_lit3},
               {DW_OP_shl},
               {DW_OP_call_frame_cfa},
               {DW_OP_plus}}) == 13);
  CHECK(value({{DW_OP_bregx, arch::sp, 16}, {DW_OP_deref}}) == 404);
  CHECK(memory.missed() == base + 16);
  CHECK(value({{DW_OP_plus}}) == 404);
  CHECK(value({{DW_OP_skip, static_cast<uint64_t>(-3)}}) == 404);
}

}  // namespace prof
