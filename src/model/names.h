// From linker symbols to the names that people wrote.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace prof {

/// `symbol` without the suffixes that compilers give to clones and outlined parts of a function.
std::string_view without_clone_suffix(std::string_view symbol);

/// Whether the compiler made this function from the body of an OpenMP construct.
bool is_outlined_region(std::string_view symbol);

/// "swim_mod::calc3", for the spellings that only a Fortran compiler produces.
std::optional<std::string> decode_fortran(std::string_view symbol);

/// The name in the source, without parameters. A trailing underscore stays unless the routine is
/// known to be Fortran.
std::string source_name(std::string_view symbol, bool is_fortran = false);

bool is_fortran_source(std::string_view path);

}  // namespace prof
