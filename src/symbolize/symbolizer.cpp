#include "symbolize/symbolizer.h"

#include <algorithm>

#include "base/arch.h"
#include "base/libraries.h"
#include "model/interning.h"
#include "model/names.h"

namespace prof {
namespace {

bool has_dwarf(const ElfFile* file) { return has_debug_section(file, "info"); }

/// Object files that the compiler links into every program.
bool is_startup_unit(std::string_view unit) {
  return unit.ends_with(".o") ||
         starts_with_any(unit, {"crt", "init.c", "elf-init", "abi-note", "<"});
}

}  // namespace

Symbolizer::Symbolizer(const Image& image) : image_(image), file_(image.open()) {
  if (file_ && !has_dwarf(file_.get())) debug_file_ = find_debug_file(image, *file_);
}

const ElfFile* Symbolizer::dwarf_file() const {
  // Nearly every stack passes through the C runtime. Unpacking its DWARF would cost each rank more
  // than the rest of a short recording, for lines that its users do not own.
  if (is_c_runtime(image_.path())) return nullptr;
  const ElfFile* file = debug_file_ ? debug_file_.get() : file_.get();
  return has_dwarf(file) ? file : nullptr;
}

size_t Symbolizer::debug_bytes() const {
  const ElfFile* file = dwarf_file();
  const ElfFile::Section* info = file != nullptr ? file->section(".debug_info") : nullptr;
  return info != nullptr ? info->header.sh_size : 0;
}

Module Symbolizer::module() const {
  Module module{image_.path(), 0, false, image_.modified() / second};
  if (!readable()) return module;
  const std::string_view id = file_->build_id();
  module.build = id.empty() ? static_cast<uint64_t>(image_.modified()) : stable_hash(id);
  module.has_lines = dwarf_file() != nullptr;
  return module;
}

void Symbolizer::release_pages() const {
  for (const ElfFile* file : {file_.get(), debug_file_.get()}) {
    if (file != nullptr) file->release_pages();
  }
}

const SymbolTable* Symbolizer::symbols() {
  if (!file_) return nullptr;
  if (symbols_) return &*symbols_;
  symbols_.emplace(*file_, debug_file_.get());
  const auto& units = symbols_->units();
  all_fortran_ = std::any_of(units.begin(), units.end(), is_fortran_source) &&
                 std::all_of(units.begin(), units.end(), [](std::string_view unit) {
                   return is_fortran_source(unit) || is_startup_unit(unit);
                 });
  return &*symbols_;
}

DebugInfo* Symbolizer::debug_info() {
  if (!debug_info_) {
    const ElfFile* file = dwarf_file();
    debug_info_ = file != nullptr ? DebugInfo::open(image_, *file) : nullptr;
  }
  return debug_info_->get();
}

Place Symbolizer::from_symbol(const SymbolTable::Symbol& symbol) {
  Place place;
  place.symbol = symbol.name;
  const bool fortran = all_fortran_ || is_fortran_source(symbol.unit);
  if (fortran) place.name = source_name(symbol.name, true);
  if (!symbol.local || is_c_runtime(image_.path())) return place;

  // Static functions of one name stay apart by their file. A clone is local too, but belongs with
  // its original, which may be global.
  const std::string_view plain = without_clone_suffix(symbol.name);
  const size_t private_at = symbol.name.find(".lto_priv.");
  if (private_at != std::string_view::npos) {
    const std::string_view number = symbol.name.substr(private_at + 10);
    place.defined_in = fmt::format("link-time unit {}", number.substr(0, number.find('.')));
    return place;
  }
  // A number keeps apart contained procedures, and statics after clang's LTO.
  const std::string_view suffix =
      symbol.name.substr(std::min(plain.size() + 1, symbol.name.size()));
  if (const auto number = parse_number<unsigned>(suffix.substr(0, suffix.find('.')))) {
    place.defined_in = fmt::format(
        "{} #{}", is_startup_unit(symbol.unit) ? "link-time unit" : symbol.unit, *number);
    return place;
  }
  const auto is_original = [&](const SymbolTable::Symbol& other) { return other.name == plain; };
  const auto& all = symbols_->symbols();
  const bool of_global =
      plain != symbol.name &&
      std::none_of(
          all.begin(), all.end(),
          [&](const auto& other) { return is_original(other) && other.unit == symbol.unit; }) &&
      std::any_of(all.begin(), all.end(),
                  [&](const auto& other) { return is_original(other) && other.unit.empty(); });
  if (!of_global && !is_startup_unit(symbol.unit)) place.defined_in = symbol.unit;
  return place;
}

/// The vDSO is stripped, and its exported functions are single jumps to the real ones.
const SymbolTable::Symbol* Symbolizer::jumping_to(FileAddress function_start) {
  const SymbolTable::Symbol* found = nullptr;
  if (image_.path() != "[vdso]") return found;
  for (const SymbolTable::Symbol& symbol : symbols_->symbols()) {
    if (arch::jump_target(file_->bytes_at(symbol.start), raw(symbol.start)) ==
        raw(function_start)) {
      found = &symbol;
    }
  }
  return found;
}

Meaning Symbolizer::look_up(FileAddress address, FileAddress function_start, bool use_dwarf) {
  Meaning meaning{.from_symbols_alone = !use_dwarf};
  const SymbolTable::Symbol* symbol = nullptr;
  if (readable()) {
    symbol = symbols()->at(address);
    if (symbol != nullptr) function_start = symbol->start;
    if (symbol == nullptr) symbol = jumping_to(function_start);
    if (DebugInfo* debug = use_dwarf ? debug_info() : nullptr)
      meaning.places = debug->places(address);
  }
  meaning.offset = static_cast<uint32_t>(raw(address) - raw(function_start));
  if (meaning.places.empty()) meaning.places.emplace_back();

  Place& outer = meaning.places.front();
  if (outer.name.empty() && symbol != nullptr) {
    Place named = intern(by_symbol_, raw(symbol->start), [&] { return from_symbol(*symbol); });
    named.file = std::move(outer.file);
    named.line = outer.line;
    outer = std::move(named);
  } else if (outer.name.empty()) {
    outer.name = fmt::format("{}+{:#x}", base_name(image_.path()), raw(function_start));
  } else if (symbol != nullptr) {
    outer.symbol = symbol->name;
  }
  for (Place& place : meaning.places) {
    if (!place.name.empty() && place.name == source_name(place.symbol)) place.name.clear();
  }
  return meaning;
}

}  // namespace prof
