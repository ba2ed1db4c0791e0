#include "symbolize/die.h"

#include <filesystem>

namespace prof::die {

std::string_view text(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute storage;
  const char* value = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &storage));
  return value != nullptr ? value : "";
}

uint32_t number(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute storage;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, attribute, &storage), &value);
  return static_cast<uint32_t>(value);
}

std::string full_path(Dwarf_Die& unit, const char* path) {
  if (path == nullptr) return {};
  return (std::filesystem::path(text(unit, DW_AT_comp_dir)) / path).lexically_normal();
}

std::string file(Dwarf_Die& die, unsigned attribute) {
  // dwarf_decl_file would do, but takes DWARF 5's file 0 for "none".
  Dwarf_Attribute storage;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &storage), &index) != 0 ||
      dwarf_cu_die(storage.cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      (index == 0 && version < 5)) {
    return {};
  }
  // A split unit's own file table is often absent, and its skeleton's has the same numbers.
  uint8_t type = 0;
  Dwarf_Die skeleton;
  if (dwarf_cu_info(storage.cu, nullptr, &type, nullptr, &skeleton, nullptr, nullptr, nullptr) ==
          0 &&
      type == DW_UT_split_compile && skeleton.addr != nullptr) {
    unit = skeleton;
  }
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return full_path(unit, dwarf_filesrc(files, index, nullptr, nullptr));
}

Dwarf_Die declaration(Dwarf_Die die) {
  constexpr int most_links = 16;
  Dwarf_Attribute link;
  for (int i = 0; i < most_links; ++i) {
    const bool linked = dwarf_attr(&die, DW_AT_abstract_origin, &link) != nullptr ||
                        dwarf_attr(&die, DW_AT_specification, &link) != nullptr;
    Dwarf_Die next;
    if (!linked || dwarf_formref_die(&link, &next) == nullptr) break;
    die = next;
  }
  return die;
}

std::vector<Dwarf_Die> scopes(Dwarf_Die die) {
  // Entries lie in depth-first order, so the last child at or before `die` is the one around it.
  std::vector<Dwarf_Die> around;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return around;
  for (;;) {
    Dwarf_Die child;
    if (dwarf_child(&scope, &child) != 0) return {};
    for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && next.addr <= die.addr;)
      child = next;
    if (child.addr >= die.addr) return around;
    around.push_back(scope = child);
  }
}

bool is_fortran(Dwarf_Die die) {
  Dwarf_Die unit;
  if (dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr) return false;
  constexpr int fortran18 = 0x2d;
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08 || language == fortran18;
}

}  // namespace prof::die
