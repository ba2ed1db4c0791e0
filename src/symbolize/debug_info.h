// Lines and inlined functions from DWARF. A unit is read only when an address falls in it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "elf/debug_file.h"
#include "symbolize/place.h"

namespace prof {

class DebugInfo {
 public:
  /// Null if `file`, which must outlive the result, has no debug information.
  static std::unique_ptr<DebugInfo> open(const Image& image, const ElfFile& file);

  /// Outermost first. The first place has no name if only the line is known.
  std::vector<Place> places(FileAddress address);
  /// Whether any function called `name` was inlined somewhere.
  bool was_inlined(std::string_view name);

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    uint32_t index;
  };
  struct Unit {
    Dwarf_Die lines{};    // differs from `entries` for split DWARF
    Dwarf_Die entries{};  // found when the unit is first needed
    std::vector<Dwarf_Die> functions{};
    std::vector<Range> ranges{};
  };

  static const Range* find(const std::vector<Range>& ranges, uint64_t address);
  static void sort(std::vector<Range>& ranges);
  static void load(Unit& unit);
  static std::optional<Dwarf_Die> opener_of(Unit& unit, Dwarf_Die region);
  Place describe(Unit& unit, Dwarf_Die function);

  std::unique_ptr<ElfFile> shared_file_;
  DwarfHandle shared_{nullptr, dwarf_end};
  DwarfHandle dwarf_{nullptr, dwarf_end};
  std::vector<Unit> units_;
  std::vector<Range> ranges_;
  IntMap<Place> described_;  // by the address of the declaration's entry
};

}  // namespace prof
