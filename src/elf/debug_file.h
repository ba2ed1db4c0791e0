// Finds debug information that was split from its program. Never uses the network.
#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "elf/elf_file.h"
#include "elf/image.h"

namespace prof {

/// The separate debug file of `file`, by build id or debug link, checked to belong to it.
std::unique_ptr<ElfFile> find_debug_file(const Image& image, const ElfFile& file);

/// The file that dwz moved the shared parts of `dwarf` into.
std::unique_ptr<ElfFile> find_shared_debug_file(const Image& image, Dwarf* dwarf);

/// `name` is what follows ".debug_".
inline bool has_debug_section(const ElfFile* file, const std::string& name) {
  return file != nullptr && (file->section(".debug_" + name) != nullptr ||
                             file->section(".zdebug_" + name) != nullptr);
}

using DwarfHandle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;

/// Null if `file` has no DWARF. Variables' locations and macros are left out.
DwarfHandle open_dwarf(const ElfFile* file);

}  // namespace prof
