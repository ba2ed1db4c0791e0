#include "model/routines.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/libraries.h"
#include "model/interning.h"
#include "model/names.h"
#include "model/runtimes.h"

namespace prof {
namespace {

void apply_filters(const Shape& shape, const std::string& name, FunctionTraits& traits) {
  const auto matches = [&](const std::string& pattern) { return name_matches(pattern, name); };
  traits.focused = traits.focused || std::any_of(shape.focus.begin(), shape.focus.end(), matches);
  traits.ignored = traits.ignored || std::any_of(shape.ignore.begin(), shape.ignore.end(), matches);
}

/// Static functions of one name in one module get their file's name, or its whole path.
void tell_apart(std::vector<Routine>& routines, const Tables& tables) {
  std::map<std::pair<std::string, std::string>, std::vector<Routine*>> namesakes;
  for (Routine& routine : routines) namesakes[{routine.name, routine.module}].push_back(&routine);
  for (const auto& [key, group] : namesakes) {
    const auto path = [&](const Routine* routine) -> std::string_view {
      return tables.files[routine->file].path;
    };
    for (Routine* routine : group) {
      if (group.size() == 1 || routine->file == 0) continue;
      const auto twins = std::count_if(group.begin(), group.end(), [&](const Routine* other) {
        return base_name(path(other)) == base_name(path(routine));
      });
      routine->name +=
          fmt::format(" ({})", printable(twins == 1 ? base_name(path(routine)) : path(routine)));
    }
  }
}

}  // namespace

bool name_matches(const std::string& pattern, const std::string& name) {
  const auto matches = [&](const char* text) {
    return pattern == text || ::fnmatch(pattern.c_str(), text, 0) == 0;
  };
  for (size_t at = name.find("::"); at != std::string::npos; at = name.find("::", at + 2)) {
    if (matches(name.c_str() + at + 2)) return true;
  }
  return matches(name.c_str());
}

std::vector<FunctionTraits> name_routines(const Tables& tables, const Shape& shape,
                                          std::vector<Routine>& routines) {
  for (const char* marker : {"", "[truncated]", "[kernel]", "[unknown]", "[unsampled]",
                             "[OpenMP waiting]", "[others]"}) {
    routines.push_back({.name = marker, .kind = Routine::Kind::marker});
  }
  const auto markers = static_cast<RoutineId>(routines.size());
  std::map<std::tuple<std::string, std::string, FileId>, RoutineId> known;
  std::vector<FunctionTraits> all;
  for (const Function& function : tables.functions) {
    const std::string& path = tables.modules[function.module].path;
    const std::string name =
        printable(function.name.empty() ? source_name(function.symbol) : function.name);
    const auto mpi_call = mpi_call_name(name, is_mpi_library(path));
    FunctionTraits traits{.openmp = is_openmp_runtime(path),
                          .openmp_wait = is_openmp_wait(name),
                          .libc = is_c_runtime(path),
                          .loader = is_loader(path),
                          .mpi = mpi_call || is_mpi_library(path) || is_mpi_support(path),
                          .outlined = is_outlined_region(function.symbol)};
    Routine routine{mpi_call.value_or(name), printable(base_name(path)), function.file,
                    function.line};
    if (traits.openmp || traits.libc || traits.mpi) routine.kind = Routine::Kind::runtime;
    if (mpi_call) routine = {*mpi_call, "MPI", 0, 0, Routine::Kind::mpi_call};
    apply_filters(shape, routine.name, traits);
    apply_filters(shape, function.symbol, traits);
    if (shape.raw_symbols && !function.symbol.empty()) routine.name = printable(function.symbol);
    if (shape.grouping != Shape::Grouping::function) {
      const bool by_file = shape.grouping == Shape::Grouping::file && function.file != 0;
      routine = {printable(by_file ? tables.files[function.file].path : base_name(path)), "",
                 by_file ? function.file : 0};
    }
    traits.routine = routine.name.empty()
                         ? unknown_routine
                         : intern(known, std::tuple(routine.name, routine.module, routine.file),
                                  [&] { return append(routines, routine); });
    all.push_back(traits);
  }
  tell_apart(routines, tables);
  for (RoutineId marker = 0; marker < markers; ++marker) all.push_back({marker});
  for (FunctionTraits& traits : all) apply_filters(shape, routines[traits.routine].name, traits);
  return all;
}

}  // namespace prof
