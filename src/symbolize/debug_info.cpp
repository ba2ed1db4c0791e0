#include "symbolize/debug_info.h"

#include <algorithm>

#include "base/text.h"
#include "model/names.h"
#include "symbolize/die.h"

namespace prof {
namespace {

bool may_hold_functions(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
         tag == DW_TAG_lexical_block || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type;
}

/// The inlined call directly below `scope` that holds `address`.
std::optional<Dwarf_Die> inlined_at(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> pending{scope};
  std::optional<Dwarf_Die> found;
  while (!pending.empty() && !found) {
    Dwarf_Die block = pending.back();
    pending.pop_back();
    die::each_child(block, [&](Dwarf_Die& child) {
      const int tag = found ? 0 : dwarf_tag(&child);
      if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1) found = child;
      // A block's ranges need not cover those of the calls in it.
      if (tag == DW_TAG_lexical_block) pending.push_back(child);
    });
  }
  return found;
}

std::string qualified_name(Dwarf_Die declaration, std::string_view name) {
  std::string qualified;
  const bool fortran = die::is_fortran(declaration);
  for (Dwarf_Die& scope : die::scopes(declaration)) {
    const int tag = dwarf_tag(&scope);
    const std::string_view part = die::text(scope, DW_AT_name);
    if (tag == DW_TAG_lexical_block || is_outlined_region(part)) continue;
    const char* unnamed = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
    qualified += (part.empty() ? unnamed : std::string(part)) + "::";
  }
  return qualified + (fortran ? source_name(name) : std::string(without_clone_suffix(name)));
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const Image& image, const ElfFile& file) {
  auto info = std::make_unique<DebugInfo>();
  info->dwarf_ = open_dwarf(&file);
  if (!info->dwarf_) return nullptr;
  info->shared_file_ = find_shared_debug_file(image, info->dwarf_.get());
  info->shared_ = open_dwarf(info->shared_file_.get());
  if (info->shared_) dwarf_setalt(info->dwarf_.get(), info->shared_.get());

  // Each unit's own ranges, since clang writes no .debug_aranges.
  Dwarf_Die top;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(info->dwarf_.get(), unit, &unit, nullptr, nullptr, &top, nullptr) == 0;) {
    const auto index = static_cast<uint32_t>(info->units_.size());
    die::each_range(top, [&](uint64_t start, uint64_t end) {
      info->ranges_.push_back({start, end, index});
    });
    info->units_.push_back({top});
  }
  sort(info->ranges_);
  return info;
}

void DebugInfo::sort(std::vector<Range>& ranges) {
  // Of several units that claim one merged inline function, the first is the copy that was kept.
  std::sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) {
    return a.start != b.start ? a.start < b.start : a.index > b.index;
  });
}

const DebugInfo::Range* DebugInfo::find(const std::vector<Range>& ranges, uint64_t address) {
  const auto next =
      std::upper_bound(ranges.begin(), ranges.end(), address,
                       [](uint64_t a, const Range& range) { return a < range.start; });
  return next != ranges.begin() && address < next[-1].end ? &next[-1] : nullptr;
}

void DebugInfo::load(Unit& unit) {
  if (unit.entries.addr != nullptr) return;
  uint8_t type = 0;
  dwarf_cu_info(unit.lines.cu, nullptr, &type, nullptr, &unit.entries, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton || unit.entries.addr == nullptr) unit.entries = unit.lines;
  for (std::vector<Dwarf_Die> pending{unit.entries}; !pending.empty();) {
    Dwarf_Die scope = pending.back();
    pending.pop_back();
    die::each_child(scope, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (!may_hold_functions(tag)) return;
      if (tag == DW_TAG_subprogram) {
        if (dwarf_hasattr(&child, DW_AT_declaration) != 0) return;
        const auto index = static_cast<uint32_t>(unit.functions.size());
        unit.functions.push_back(child);
        die::each_range(child, [&](uint64_t start, uint64_t end) {
          unit.ranges.push_back({start, end, index});
        });
      }
      pending.push_back(child);
    });
  }
  sort(unit.ranges);
}

/// The function whose OpenMP construct became `region`. GCC nests the entries. Clang does not, and
/// it is the function that starts last before the construct's line.
std::optional<Dwarf_Die> DebugInfo::opener_of(Unit& unit, Dwarf_Die region) {
  const auto is_opener = [](Dwarf_Die& entry) {
    return dwarf_tag(&entry) == DW_TAG_subprogram &&
           !is_outlined_region(die::text(entry, DW_AT_name));
  };
  std::optional<Dwarf_Die> best;
  for (Dwarf_Die& scope : die::scopes(region)) {
    if (is_opener(scope)) best = scope;
  }
  if (best || !die::text(region, DW_AT_name).starts_with('.')) return best;
  const uint32_t line = die::number(region, DW_AT_decl_line);
  const std::string file = die::file(region, DW_AT_decl_file);
  uint32_t best_line = 0;
  for (Dwarf_Die& function : unit.functions) {
    const uint32_t starts = die::number(function, DW_AT_decl_line);
    if (starts > best_line && starts <= line && is_opener(function) &&
        die::text(function, DW_AT_name) != "operator()" &&  // a lambda may have ended already
        die::file(function, DW_AT_decl_file) == file) {
      best = function;
      best_line = starts;
    }
  }
  return best;
}

Place DebugInfo::describe(Unit& unit, Dwarf_Die function) {
  Dwarf_Die declaration = die::declaration(function);
  const auto key = reinterpret_cast<uintptr_t>(declaration.addr);
  if (const auto known = described_.find(key); known != described_.end()) return known->second;

  Place place;
  std::string_view name = die::text(function, DW_AT_name);
  place.symbol = die::text(function, DW_AT_linkage_name);
  if (place.symbol.empty()) place.symbol = die::text(function, DW_AT_MIPS_linkage_name);
  if (place.symbol.empty()) place.symbol = name;
  std::string_view mangled = place.symbol;
  if (const auto opener = is_outlined_region(name) ? opener_of(unit, declaration) : std::nullopt) {
    function = *opener;
    declaration = die::declaration(function);
    name = die::text(function, DW_AT_name);
    mangled = die::text(function, DW_AT_linkage_name);
  }
  place.name = mangled.starts_with("_Z") ? source_name(mangled) : qualified_name(declaration, name);
  place.defined_in = die::file(function, DW_AT_decl_file);
  place.defined_at = die::number(function, DW_AT_decl_line);
  return described_[key] = place;
}

std::vector<Place> DebugInfo::places(FileAddress address) {
  const Range* in_unit = find(ranges_, raw(address));
  if (in_unit == nullptr) return {};
  Unit& unit = units_[in_unit->index];
  load(unit);
  std::vector<Place> chain(1);
  if (const Range* in_function = find(unit.ranges, raw(address))) {
    Dwarf_Die scope = unit.functions[in_function->index];
    chain[0] = describe(unit, scope);
    while (const auto call = inlined_at(scope, raw(address))) {
      scope = *call;
      chain.back().file = die::file(scope, DW_AT_call_file);
      chain.back().line = die::number(scope, DW_AT_call_line);
      chain.push_back(describe(unit, scope));
    }
  }
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit.lines, raw(address))) {
    int line = 0;
    dwarf_lineno(row, &line);
    chain.back().file = die::full_path(unit.lines, dwarf_linesrc(row, nullptr, nullptr));
    chain.back().line = static_cast<uint32_t>(line);
  }
  return chain;
}

bool DebugInfo::was_inlined(std::string_view name) {
  for (Unit& unit : units_) {
    load(unit);
    for (Dwarf_Die& function : unit.functions) {
      if (dwarf_hasattr(&function, DW_AT_inline) == 0 ||
          !contains(name, die::text(function, DW_AT_name)))
        continue;
      const uint32_t how = die::number(function, DW_AT_inline);
      if ((how == DW_INL_inlined || how == DW_INL_declared_inlined) &&
          describe(unit, function).name == name) {
        // A function that was only cloned is marked as inlined too. With LTO the copies are in
        // other units, and this one has no code.
        const auto found = [](Dwarf_Die* /*copy*/, void* /*unused*/) -> int {
          return DWARF_CB_ABORT;
        };
        if (unit.ranges.empty() || dwarf_func_inline_instances(&function, found, nullptr) != 0)
          return true;
      }
    }
  }
  return false;
}

}  // namespace prof
