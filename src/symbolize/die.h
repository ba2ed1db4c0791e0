// Small questions about one DWARF entry.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace prof::die {

/// These follow abstract origins and specifications. A missing attribute is "" or 0.
std::string_view text(Dwarf_Die& die, unsigned attribute);
uint32_t number(Dwarf_Die& die, unsigned attribute);
/// The path that DW_AT_decl_file or DW_AT_call_file names.
std::string file(Dwarf_Die& die, unsigned attribute);

/// `path` made absolute by the folder that `unit` was compiled in.
std::string full_path(Dwarf_Die& unit, const char* path);

/// The entry at the end of the chain of abstract origins and specifications.
Dwarf_Die declaration(Dwarf_Die die);
/// The entries around `die`, outermost first, without its unit.
std::vector<Dwarf_Die> scopes(Dwarf_Die die);
bool is_fortran(Dwarf_Die die);

template <class Visit>
void each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    visit(child);
  }
}

template <class Visit>
void each_range(Dwarf_Die& die, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    if (start > 1 && end > start) visit(start, end);  // linkers put discarded code at 0 or 1
  }
}

}  // namespace prof::die
