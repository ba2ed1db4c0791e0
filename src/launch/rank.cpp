#include "launch/rank.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace prof {
namespace {

struct Convention {
  std::string_view rank;
  std::string_view size;
  std::string_view local_size;
};

// Most specific first: a batch script and an inner mpirun inherit Slurm's variables.
constexpr std::array<Convention, 9> conventions{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PMIX_RANK", "", ""},
    {"PALS_RANKID", "", "PALS_LOCAL_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", ""},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_SIZE"},
    {"RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS", ""},
}};

std::optional<int> number(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found == environment.end()) return std::nullopt;
  const auto value = parse_number<int>(trim(found->second));
  return value && *value >= 0 ? value : std::nullopt;
}

/// The batch script and salloc's shell have no step number, or one near 2^32.
bool in_slurm_step(const Environment& environment) {
  return number(environment, "SLURM_STEP_ID") || number(environment, "SLURM_STEPID");
}

/// The most tasks on any node, from a list such as "4(x2),3".
int slurm_local_size(const Environment& environment) {
  const auto found = environment.find("SLURM_STEP_TASKS_PER_NODE");
  if (found == environment.end()) return 0;
  int most = 0;
  for (const std::string_view entry : split(found->second, ',')) {
    most = std::max(most, parse_number<int>(entry.substr(0, entry.find('('))).value_or(0));
  }
  return most;
}

bool is_program(const std::string& word) {
  const auto runs = [](const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
  };
  const char* path = std::getenv("PATH");
  const auto folders = split(path != nullptr ? path : "", ':');
  return runs(word) || std::any_of(folders.begin(), folders.end(), [&](std::string_view folder) {
           return runs(std::filesystem::path(folder) / word);
         });
}

}  // namespace

std::optional<Rank> find_rank(const Environment& environment) {
  std::optional<Rank> rank;
  for (const Convention& convention : conventions) {
    const auto own = number(environment, convention.rank);
    const int size = number(environment, convention.size).value_or(0);
    const bool slurm = convention.rank == "SLURM_PROCID";
    if (!own || (slurm && !in_slurm_step(environment)) ||
        (convention.rank == "RANK" && size == 0)) {
      continue;
    }
    if (!rank) rank = Rank{*own, 0, 0, std::string(convention.rank)};
    // A launcher that leaves the sizes out often sets a second convention's variables too.
    if (*own != rank->number) continue;
    if (rank->size == 0 && size > *own) rank->size = size;
    if (rank->local_size == 0 && (size == 0 || size == rank->size)) {
      rank->local_size = slurm ? slurm_local_size(environment)
                               : number(environment, convention.local_size).value_or(0);
    }
  }
  return rank;
}

std::vector<std::string> thread_settings(const Environment& environment) {
  std::vector<std::string> settings;
  for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    const auto found = environment.find(name);
    if (found != environment.end()) settings.push_back(found->first + "=" + found->second);
  }
  return settings;
}

bool is_launcher(std::string_view program) {
  const std::string_view name = base_name(program);
  constexpr std::array<std::string_view, 8> launchers{"mpirun", "mpiexec", "orterun", "prterun",
                                                      "srun",   "aprun",   "jsrun",   "ibrun"};
  return std::find(launchers.begin(), launchers.end(), name.substr(0, name.find('.'))) !=
         launchers.end();
}

std::string with_prof_run_inside(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  // A word after an option may be that option's value, unless it is a path to a program.
  auto program = words.begin() + 1;
  for (; program < words.end(); ++program) {
    const bool after_option = program[-1].starts_with('-') && !contains(program[-1], "=");
    if (!program->starts_with('-') && is_program(*program) &&
        (!after_option || contains(*program, "/")))
      break;
  }
  if (program == words.end()) program = std::find_if(words.begin() + 1, words.end(), is_program);
  words.insert(program, "prof-run");
  return shell_words(words);
}

}  // namespace prof
