// The input is a rule to apply, and bytes that overwrite the unwind tables of a small library.
#include "base/cursor.h"
#include "unwind/rule_reader.h"
#include "unwind/unwinder.h"

namespace {

void try_rule(const prof::Rule& rule, std::string_view stack) {
  prof::StackMemory memory(0, stack);
  prof::FrameState frame({}, memory);
  uint64_t slot = 0;
  step(rule, frame, slot);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string_view input(data, size);
  prof::GeneralRule rule;
  for (prof::Cursor cursor(input); cursor.left() > 0;) {
    const size_t column = cursor.read<uint8_t>() % (2 * rule.registers.size());
    prof::Expression& expression =
        column < rule.registers.size() ? rule.registers[column] : rule.cfa;
    expression.push_back({cursor.read<uint8_t>(), static_cast<uint64_t>(cursor.read<int8_t>()),
                          static_cast<uint64_t>(cursor.read<int8_t>()), expression.size()});
  }
  try_rule(compact(rule), input);

  static const auto library = prof::ElfFile::from_path(PROF_SMALL_LIBRARY);
  std::string bytes(library->bytes());
  const auto* index = library->section(".eh_frame_hdr");
  const auto* tables = library->section(".eh_frame");
  const size_t span = tables->header.sh_offset + tables->header.sh_size - index->header.sh_offset;
  for (prof::Cursor cursor(input.substr(0, 30)); cursor.left() > 0;) {
    const size_t at = index->header.sh_offset + cursor.read<uint16_t>() % span;
    bytes[at] = cursor.read<char>();
  }
  prof::RuleReader reader(prof::ElfFile::from_bytes(bytes), nullptr);
  const auto& code = library->section(".text")->header;
  for (uint64_t at = size % 16; at < code.sh_size; at += 16) {
    const prof::FileAddress address{code.sh_addr + at};
    try_rule(reader.described(address), input);
    try_rule(reader.recognised(address, true), input);
    reader.file()->indexed_function_start(address);
  }
  return 0;
}
