#include "unwind/rule_reader.h"

#include <dwarf.h>

#include <cstdlib>

#include "base/file.h"
#include "base/libraries.h"

namespace prof {
namespace {

Rule of_kind(Rule::Kind kind) {
  Rule rule;
  rule.kind = kind;
  return rule;
}

Rule decode(Dwarf_CFI* table, FileAddress address) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, raw(address), &frame) != 0) return {};
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);

  GeneralRule rule;
  const int return_column = dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame);
  if (return_column < 0 || static_cast<size_t>(return_column) >= rule.registers.size()) return {};
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  std::array<Dwarf_Op, 3> scratch{};
  for (unsigned number = 0; number < rule.registers.size(); ++number) {
    if (dwarf_frame_register(frame, static_cast<int>(number), scratch.data(), &ops, &count) != 0) {
      return {};
    }
    const bool undefined = count == 0 && ops != nullptr;
    if (undefined && static_cast<int>(number) == return_column) {
      return of_kind(Rule::Kind::thread_entry);
    }
    // Outside signal frames, the caller's stack pointer is the CFA unless a register holds it.
    const bool is_cfa = number == arch::sp && count == 2 && ops == scratch.data() &&
                        ops[1].atom == DW_OP_stack_value;
    if (count > 0 && !is_cfa) rule.registers[number].assign(ops, ops + count);
  }
  if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0) return {};
  rule.cfa.assign(ops, ops + count);
  if (static_cast<unsigned>(return_column) != arch::return_column) {
    // Hand-written code may keep its return address in another register.
    Expression elsewhere = rule.registers[static_cast<size_t>(return_column)];
    if (elsewhere.empty()) elsewhere = {{DW_OP_regx, static_cast<Dwarf_Word>(return_column), 0, 0}};
    rule.registers[arch::return_column] = elsewhere;
  }
  return compact(std::move(rule));
}

Rule signal_frame_rule() {
  GeneralRule rule{.cfa = {{DW_OP_bregx, arch::sp, 0, 0}}, .signal_frame = true};
  for (Dwarf_Word number = 0; number < rule.registers.size(); ++number) {
    rule.registers[number] = {{DW_OP_bregx, arch::sp, arch::signal_context_offset + 8 * number, 0}};
  }
  return compact(std::move(rule));
}

Rule bare_rule(const arch::BareFrame& bare) {
  if (bare.kind == arch::BareFrame::Kind::unknown) return {};
  Rule rule = of_kind(bare.kind == arch::BareFrame::Kind::leaf ? Rule::Kind::simple
                                                               : Rule::Kind::after_clone);
  rule.cfa_register = arch::sp;
  rule.cfa_offset = arch::call_pushes + bare.pushed;
  rule.return_offset = -arch::call_pushes;
  for (size_t i = 0; i < arch::callee_saved.size(); ++i) {
    if (static_cast<int>(arch::callee_saved[i]) != bare.pushed_register) continue;
    rule.saved_mask = static_cast<decltype(rule.saved_mask)>(1U << i);
    rule.saved[i] = -arch::call_pushes - 8;
  }
  return rule;
}

bool has_debug_frame(const ElfFile* file) { return has_debug_section(file, "frame"); }

}  // namespace

RuleReader::RuleReader(std::unique_ptr<ElfFile> file, const Image* image)
    : image_(image), file_(std::move(file)) {
  if (file_) eh_frame_.reset(dwarf_getcfi_elf(file_->handle()));
}

Dwarf_CFI* RuleReader::debug_frame() {
  if (!std::exchange(sought_debug_frame_, true)) {
    if (!has_debug_frame(file_.get()) && image_ != nullptr) {
      debug_file_ = find_debug_file(*image_, *file_);
    }
    const ElfFile* holder = debug_file_ ? debug_file_.get() : file_.get();
    if (has_debug_frame(holder)) dwarf_ = open_dwarf(holder);
  }
  return dwarf_ ? dwarf_getcfi(dwarf_.get()) : nullptr;
}

Rule RuleReader::described(FileAddress address) {
  if (!file_) return {};
  if (!arch::signal_trampoline.empty()) {
    // A handler returns to its first instruction, which a caller's lookup puts one byte back.
    for (const uint64_t start : {(raw(address) + 1) & ~uint64_t{3}, raw(address) - 4}) {
      if (file_->bytes_at(FileAddress{start}).starts_with(arch::signal_trampoline))
        return signal_frame_rule();
    }
  }
  Rule rule = decode(eh_frame_.get(), address);
  return rule.kind != Rule::Kind::none ? std::move(rule) : decode(debug_frame(), address);
}

Rule RuleReader::recognised(FileAddress address, bool interrupted) const {
  if (!file_) return {};
  // The dynamic loader's entry code has no rules, and runs every library's constructors.
  constexpr uint64_t entry_code_size = 80;
  const bool loader = image_ != nullptr && is_loader(image_->path());
  if (loader && raw(address) - raw(file_->entry()) < entry_code_size) {
    return of_kind(Rule::Kind::thread_entry);
  }
  if (!interrupted)
    return bare_rule(arch::bare_caller(file_->bytes_at(FileAddress{raw(address) + 1})));

  // A PLT's first entries call the resolver, with a stack that differs from linker to linker.
  constexpr uint64_t resolver_size = 32;
  const ElfFile::Section* plt = file_->plt_at(address);
  const uint64_t stub = raw(address) & ~uint64_t{15};
  bool in_stub = plt != nullptr;
  if (in_stub && plt->name == ".plt" && stub - plt->header.sh_addr < resolver_size) {
    in_stub = arch::plt_slot(file_->bytes_at(FileAddress{stub}), stub) != 0;
  }
  arch::BareFrame bare = arch::bare_frame(file_->bytes_at(address), in_stub);
  // Page faults make samples gather on the first instruction that a library runs.
  for (const char* name : {".init", ".fini"}) {
    const ElfFile::Section* section = file_->section(name);
    if (section != nullptr && section->header.sh_addr == raw(address))
      bare = {arch::BareFrame::Kind::leaf};
  }
  return bare_rule(bare);
}

}  // namespace prof
