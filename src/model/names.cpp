#include "model/names.h"

#define HAVE_DECL_BASENAME 1  // or libiberty declares one that clashes with glibc's
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace prof {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_lower_identifier(std::string_view name) {
  return !name.empty() && name[0] >= 'a' && name[0] <= 'z' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == npos;
}

/// "outer::inner" from "outer<marker>inner", if the marker occurs exactly once.
std::optional<std::string> scoped(std::string_view symbol, std::string_view marker) {
  const size_t at = symbol.find(marker);
  if (at == npos || at != symbol.rfind(marker)) return std::nullopt;
  const std::string_view outer =
      symbol.substr(0, std::min(at, symbol.find('.')));  // of a submodule
  const std::string_view inner = symbol.substr(at + marker.size());
  if (!is_lower_identifier(outer) || inner.empty()) return std::nullopt;
  return fmt::format("{}::{}", outer, inner);
}

/// After "_Q", capital letters tag lower-case names: M module, S submodule, F host, P procedure.
std::optional<std::string> decode_flang(std::string_view rest) {
  std::string name;
  while (!rest.empty()) {
    const char tag = rest[0];
    const size_t end = std::min(rest.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1), rest.size());
    const std::string_view part = rest.substr(1, end - 1);
    rest.remove_prefix(end);
    if (tag == 'F' && part.empty()) continue;  // the main program has no name here
    if (!contains("MSFP", {&tag, 1}) || !is_lower_identifier(part)) return std::nullopt;
    if (tag != 'S') name += (name.empty() ? "" : "::") + std::string(part);
    if (tag == 'P' && rest.empty()) return name;
  }
  return std::nullopt;
}

}  // namespace

std::string_view without_clone_suffix(std::string_view symbol) {
  if (symbol.starts_with('.')) return symbol.substr(0, symbol.find_last_not_of("0123456789.") + 1);
  for (size_t dot = symbol.find('.'); dot != npos; dot = symbol.find('.', dot + 1)) {
    const std::string_view suffix = symbol.substr(dot + 1);
    const std::string_view word = suffix.substr(0, suffix.find('.'));
    constexpr std::array<std::string_view, 15> known{"constprop",
                                                     "isra",
                                                     "part",
                                                     "cold",
                                                     "lto_priv",
                                                     "_omp_fn",
                                                     "_omp_cpyfn",
                                                     "llvm",
                                                     "localalias",
                                                     "omp_outlined",
                                                     "omp_outlined_debug__",
                                                     "specialized",
                                                     "__uniq",
                                                     "_loopfn",
                                                     "__part"};
    if (std::find(known.begin(), known.end(), word) != known.end() ||
        (!word.empty() && std::all_of(suffix.begin(), suffix.end(), is_digit))) {
      return symbol.substr(0, dot);
    }
  }
  return symbol;
}

bool is_outlined_region(std::string_view symbol) {
  return contains_any(symbol, {"._omp_fn.", ".omp_outlined", ".omp_task_entry"});
}

std::optional<std::string> decode_fortran(std::string_view symbol) {
  if (symbol.starts_with("_Q")) return decode_flang(symbol.substr(2));
  if (symbol.starts_with("__")) return scoped(symbol.substr(2), "_MOD_");
  if (!symbol.ends_with('_')) return std::nullopt;
  symbol.remove_suffix(1);
  const auto intel = scoped(symbol, "_mp_");
  return intel ? intel : scoped(symbol, "_IP_");
}

std::string source_name(std::string_view symbol, bool is_fortran) {
  constexpr std::string_view stub = "@plt";
  if (symbol.ends_with(stub) && symbol.find('@') == symbol.size() - stub.size()) {
    return source_name(symbol.substr(0, symbol.size() - stub.size())) + std::string(stub);
  }
  std::string plain(without_clone_suffix(symbol));
  if (plain.empty()) return std::string(symbol);
  if (plain.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        cplus_demangle_v3(plain.c_str(), DMGL_ANSI), std::free);
    return demangled ? demangled.get() : plain;
  }
  if (auto fortran = decode_fortran(plain)) return std::move(*fortran);
  if (is_fortran && plain.ends_with('_') && is_lower_identifier(plain)) plain.pop_back();
  return plain;
}

bool is_fortran_source(std::string_view path) {
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  constexpr std::array<std::string_view, 10> known{".f",   ".for", ".ftn", ".f77", ".f90",
                                                   ".f95", ".f03", ".f08", ".fpp", ".cuf"};
  return std::find(known.begin(), known.end(), extension) != known.end();
}

}  // namespace prof
