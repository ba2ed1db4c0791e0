#include "model/kernel_names.h"

#include <optional>

#include "base/text.h"
#include "model/names.h"

namespace prof {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Takes "<marker><digits>" off the end of `text`.
std::optional<uint32_t> take_number(std::string_view& text, std::string_view marker) {
  const size_t digits = text.find_last_not_of("0123456789") + 1;
  const auto number = parse_number<uint32_t>(text.substr(digits));
  if (!number || !text.substr(0, digits).ends_with(marker)) return std::nullopt;
  text = text.substr(0, digits - marker.size());
  return number;
}

KernelName region(std::string_view kind, std::string_view symbol, uint32_t line,
                  bool fortran = false) {
  const std::string function = printable(source_name(symbol, fortran));
  return {function, line,
          line == 0 ? fmt::format("{} ({} region)", function, kind)
                    : fmt::format("{} ({} region at line {})", function, kind, line)};
}

/// nvkernel_<routine>_F<file>L<line>_<n>, with one more underscore at the end from Fortran.
std::optional<KernelName> nvhpc_openmp(std::string_view rest) {
  if (!rest.starts_with("nvkernel_")) return std::nullopt;
  rest.remove_prefix(9);
  const bool fortran = rest.ends_with('_');
  rest.remove_suffix(fortran ? 1 : 0);
  const auto line = take_number(rest, "_") ? take_number(rest, "L") : std::nullopt;
  if (!line || !take_number(rest, "_F") || rest.empty()) return std::nullopt;
  return region("target", rest, *line, fortran);
}

/// <routine>_<line>_gpu, and the same with "__red" for its reduction.
std::optional<KernelName> nvhpc_openacc(std::string_view rest) {
  const bool reduction = rest.ends_with("_gpu__red");
  if (!reduction && !rest.ends_with("_gpu")) return std::nullopt;
  rest = rest.substr(0, rest.rfind("_gpu"));
  const auto line = take_number(rest, "_");
  if (!line || rest.empty()) return std::nullopt;
  return region(reduction ? "reduction of the OpenACC" : "OpenACC", rest, *line);
}

/// __omp_offloading_<device>_<file>_<symbol>_l<line>, then perhaps a count.
std::optional<KernelName> clang_openmp(std::string_view rest) {
  constexpr std::string_view prefix = "__omp_offloading_";
  if (!rest.starts_with(prefix)) return std::nullopt;
  rest.remove_prefix(prefix.size());
  rest.remove_prefix(rest.find('_', rest.find('_') + 1) + 1);
  take_number(rest, "_");
  const auto line = take_number(rest, "_l");
  if (!line || rest.empty()) return std::nullopt;
  return region("target", rest, *line);
}

/// <symbol>._omp_fn.<n>, with dollars for the dots in PTX.
std::optional<KernelName> gcc_offload(std::string_view raw) {
  const size_t at = std::min(raw.find("._omp_fn."), raw.find("$_omp_fn$"));
  if (at == npos || at == 0) return std::nullopt;
  KernelName name = region("target", raw.substr(0, at), 0);
  name.display.insert(name.display.size() - 1, " " + printable(raw.substr(at + 9)));
  return name;
}

}  // namespace

KernelName decode_kernel_name(std::string_view raw) {
  for (const auto decode : {nvhpc_openmp, clang_openmp, gcc_offload, nvhpc_openacc}) {
    if (auto name = decode(raw)) return std::move(*name);
  }
  const std::string function = printable(source_name(raw));
  return {function, 0, function};
}

}  // namespace prof
