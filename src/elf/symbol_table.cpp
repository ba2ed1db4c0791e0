#include "elf/symbol_table.h"

#include <algorithm>
#include <tuple>

#include "base/arch.h"
#include "base/hash.h"

namespace prof {
namespace {

template <class Visit>
void each_symbol(const ElfFile& file, const ElfFile::Section& table, Visit visit) {
  Elf_Data* data = elf_getdata(table.handle, nullptr);
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const char* name = elf_strptr(file.handle(), table.header.sh_link, symbol.st_name);
    if (name != nullptr) visit(symbol, name);
  }
}

bool is_function(const GElf_Sym& symbol) {
  const int type = GELF_ST_TYPE(symbol.st_info);
  return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
         symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0;
}

/// Among aliases the least is shown: the public spelling, such as MPI_Send for PMPI_Send.
auto obscurity(const SymbolTable::Symbol& symbol) {
  return std::tuple(symbol.local, symbol.name.find_first_not_of('_'), symbol.name.size(),
                    symbol.name);
}

/// The imported name that each slot of the global offset table is filled with.
IntMap<const char*> imported_slots(const ElfFile& file) {
  IntMap<const char*> names;
  const ElfFile::Section* symbols = file.section(".dynsym");
  if (symbols == nullptr) return names;
  Elf_Data* symbol_data = elf_getdata(symbols->handle, nullptr);
  for (const ElfFile::Section& section : file.sections()) {
    if (section.header.sh_type != SHT_RELA) continue;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation) != nullptr; ++i) {
      const auto index = static_cast<int>(GELF_R_SYM(relocation.r_info));
      GElf_Sym symbol;
      if (index == 0 || gelf_getsym(symbol_data, index, &symbol) == nullptr) continue;
      const char* name = elf_strptr(file.handle(), symbols->header.sh_link, symbol.st_name);
      if (name != nullptr) names[relocation.r_offset] = name;
    }
  }
  return names;
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& file, const ElfFile* debug) {
  if (const auto* own = file.section(".symtab")) {
    read(file, *own);
  } else if (const auto* split = debug != nullptr ? debug->section(".symtab") : nullptr) {
    read(*debug, *split);
  } else if (const auto* exported = file.section(".dynsym")) {
    read(file, *exported);
  }
  add_plt_stubs(file);
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) {
    return a.start != b.start ? a.start < b.start : obscurity(a) > obscurity(b);
  });
}

void SymbolTable::read(const ElfFile& file, const ElfFile::Section& table) {
  std::string_view unit;
  each_symbol(file, table, [&](const GElf_Sym& symbol, std::string_view name) {
    if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
      unit = name;
      if (!name.empty()) units_.push_back(name);
    }
    if (!is_function(symbol) || name.ends_with("$plt") || name.ends_with("$pltgot")) return;
    const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    const bool hidden = GELF_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT;
    symbols_.push_back({FileAddress{symbol.st_value}, symbol.st_size,
                        name.substr(0, name.find('@')), local && !hidden ? unit : "", local,
                        GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC});
  });
}

void SymbolTable::add_plt_stubs(const ElfFile& file) {
  const auto imports = imported_slots(file);
  for (const ElfFile::Section& section : file.sections()) {
    const uint64_t first = section.header.sh_addr;
    if (!section.name.starts_with(".plt")) continue;
    const uint64_t step = section.name == ".plt.got" && section.header.sh_entsize == 8 ? 8 : 16;
    const std::string_view code =
        file.bytes_at(FileAddress{first}).substr(0, section.header.sh_size);
    for (uint64_t at = 0; at < code.size(); at += step) {
      const auto import = imports.find(arch::plt_slot(code.substr(at, step), first + at));
      if (import == imports.end()) continue;
      const std::string& name = stub_names_.emplace_back(std::string(import->second) + "@plt");
      symbols_.push_back({FileAddress{first + at}, step, name, "", false});
    }
  }
}

const SymbolTable::Symbol* SymbolTable::at(FileAddress address) const {
  auto next = std::upper_bound(symbols_.begin(), symbols_.end(), address,
                               [](FileAddress a, const Symbol& s) { return a < s.start; });
  constexpr int most_nested = 8;  // assembly may put a short symbol inside a long one
  for (int i = 0; i < most_nested && next != symbols_.begin(); ++i) {
    --next;
    if (raw(address) - raw(next->start) < next->size) return &*next;
  }
  return nullptr;
}

std::optional<FileAddress> find_exported(const ElfFile& file, std::string_view name) {
  std::optional<FileAddress> found;
  if (const auto* table = file.section(".dynsym")) {
    each_symbol(file, *table, [&](const GElf_Sym& symbol, std::string_view candidate) {
      if (is_function(symbol) && candidate == name) found = FileAddress{symbol.st_value};
    });
  }
  return found;
}

std::vector<std::string_view> imported_names(const ElfFile& file) {
  std::vector<std::string_view> names;
  if (const auto* table = file.section(".dynsym")) {
    each_symbol(file, *table, [&](const GElf_Sym& symbol, const char* name) {
      if (symbol.st_shndx == SHN_UNDEF) names.emplace_back(name);
    });
  }
  return names;
}

}  // namespace prof
