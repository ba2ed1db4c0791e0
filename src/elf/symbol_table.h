// The function symbols of an image, and names for its PLT stubs.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "elf/elf_file.h"

namespace prof {

/// Names point into the files, which must outlive the table.
class SymbolTable {
 public:
  struct Symbol {
    FileAddress start{};
    uint64_t size = 0;
    std::string_view name;
    std::string_view unit;  // the source file of a local symbol, where the table says
    bool local = false;
    bool indirect = false;  // it only chooses the real function
  };

  SymbolTable(const ElfFile& file, const ElfFile* debug);

  /// The symbol whose extent holds `address`; never merely the nearest one.
  const Symbol* at(FileAddress address) const;
  /// In order of address, aliases included.
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// The source files that the table names.
  const std::vector<std::string_view>& units() const { return units_; }

 private:
  void read(const ElfFile& file, const ElfFile::Section& table);
  void add_plt_stubs(const ElfFile& file);

  std::vector<Symbol> symbols_;
  std::vector<std::string_view> units_;
  std::deque<std::string> stub_names_;
};

/// The address of an exported function, without building a table.
std::optional<FileAddress> find_exported(const ElfFile& file, std::string_view name);

/// The names that `file` takes from other files.
std::vector<std::string_view> imported_names(const ElfFile& file);

}  // namespace prof
