// Decodes the unwind rules of one image, from .eh_frame or .debug_frame.
#pragma once

#include <memory>

#include "elf/debug_file.h"
#include "elf/elf_file.h"
#include "elf/image.h"
#include "unwind/rule.h"

namespace prof {

class RuleReader {
 public:
  /// `file` may be null. `image`, if given, is where a separate debug file is sought from.
  RuleReader(std::unique_ptr<ElfFile> file, const Image* image);

  const ElfFile* file() const { return file_.get(); }

  /// The rule that the unwind tables give.
  Rule described(FileAddress address);
  /// A rule for code that the tables leave out but that is known: PLT stubs and entry points.
  /// `interrupted` says that `address` is the start of an instruction.
  Rule recognised(FileAddress address, bool interrupted) const;

 private:
  Dwarf_CFI* debug_frame();

  const Image* image_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> eh_frame_{nullptr, dwarf_cfi_end};
  bool sought_debug_frame_ = false;
  std::unique_ptr<ElfFile> debug_file_;
  DwarfHandle dwarf_{nullptr, dwarf_end};
};

}  // namespace prof
