// What the addresses of one image mean: function, inlined functions, file and line.
#pragma once

#include <memory>
#include <optional>

#include "elf/image.h"
#include "elf/symbol_table.h"
#include "model/recording.h"
#include "symbolize/debug_info.h"
#include "symbolize/place.h"

namespace prof {

class Symbolizer {
 public:
  explicit Symbolizer(const Image& image);

  /// Cheap: reads no debug information.
  Module module() const;
  bool readable() const { return file_ && image_.intact(); }

  /// Only if `readable`.
  const ElfFile& file() const { return *file_; }
  /// The size of the debug information as stored.
  size_t debug_bytes() const;

  /// Always has a place. Code outside every symbol is named for the image and `function_start`.
  Meaning look_up(FileAddress address, FileAddress function_start, bool use_dwarf = true);

  /// Call after some look-ups, to keep the files out of our memory.
  void release_pages() const;

  /// For finding functions by name. Null if the image cannot be read, or has no DWARF.
  const SymbolTable* symbols();
  DebugInfo* debug_info();

 private:
  const ElfFile* dwarf_file() const;
  Place from_symbol(const SymbolTable::Symbol& symbol);
  const SymbolTable::Symbol* jumping_to(FileAddress function_start);

  const Image& image_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::optional<SymbolTable> symbols_;
  std::optional<std::unique_ptr<DebugInfo>> debug_info_;
  bool all_fortran_ = false;
  IntMap<Place> by_symbol_;
};

}  // namespace prof
