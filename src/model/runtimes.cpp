#include "model/runtimes.h"

#include "base/libraries.h"

namespace prof {

std::optional<std::string> mpi_call_name(std::string_view name, bool in_mpi_library) {
  if (name.starts_with("PMPI_")) name.remove_prefix(1);
  const bool c_spelling = name.starts_with("MPI_") && name.size() > 5 && name[4] >= 'A' &&
                          name[4] <= 'Z' && name[5] >= '_' && !name.ends_with('_');
  if (contains_any(name, {"@", ":", "+"})) return std::nullopt;
  if (c_spelling && !contains(name, "_f08") && !name.ends_with("_f")) return std::string(name);
  if (!in_mpi_library) return std::nullopt;

  std::string word(name);
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  word.erase(word.find_last_not_of('_') + 1);
  if (word.starts_with("pmpi_") || (word.starts_with("ompi_") && word.ends_with("_f")))
    word.erase(0, 1);
  if (!word.starts_with("mpi_")) return std::nullopt;
  for (const std::string_view binding : {"_large", "_f08ts", "_f08", "_f"}) {
    if (word.ends_with(binding)) word.resize(word.size() - binding.size());
  }
  if (word.size() < 5) return std::nullopt;
  word[4] = static_cast<char>(std::toupper(static_cast<unsigned char>(word[4])));
  return "MPI_" + word.substr(4);
}

bool is_openmp_wait(std::string_view name) {
  const bool is_public = starts_with_any(name, {"GOMP_", "omp_", "__kmpc_", "__kmp_api_"});
  return !is_public || name.ends_with("_end") ||
         contains_any(name,
                      {"barrier", "GOMP_parallel", "fork_", "critical", "set_lock", "set_nest_lock",
                       "ordered", "wait", "atomic_start", "reduce", "copy", "_end_cancel"});
}

bool is_mpi_support(std::string_view path) {
  return starts_with_any(base_name(path), {"libopen-pal", "libopen-rte", "libpmix", "mca_"});
}

}  // namespace prof
