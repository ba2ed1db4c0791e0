#include "launch/run_identity.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/text.h"

namespace prof {
namespace {

std::string values_of(const Environment& environment, std::initializer_list<const char*> names) {
  std::string joined;
  for (const char* name : names) {
    const auto found = environment.find(name);
    if (found != environment.end()) joined += found->first + "=" + found->second + "\n";
  }
  return joined;
}

/// What only this launch has, or "" if the launcher gives nothing.
std::string launch_key(const Rank& rank, const Environment& environment, const Launcher& launcher) {
  // Hydra's ranks inherit the Slurm step of its proxy, so the proxy's own id is looked for first.
  const auto port = std::find(launcher.command.begin(), launcher.command.end(), "--control-port");
  if (port != launcher.command.end() && port + 1 != launcher.command.end()) return port[1];
  if (rank.variable == "RANK") {
    return values_of(environment, {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT",
                                   "MASTER_ADDR", "MASTER_PORT"});
  }
  std::string key =
      values_of(environment, {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri",
                              "OMPI_MCA_orte_precondition_transports", "MPIRUN_ID", "PALS_APID",
                              "FLUX_JOB_ID", "I_MPI_HYDRA_UUID"});
  if (!key.empty() || values_of(environment, {"SLURM_STEP_ID", "SLURM_STEPID"}).empty()) return key;
  return values_of(environment, {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID",
                                 "SLURM_STEPID", "SLURM_RESTART_COUNT"});
}

}  // namespace

Launcher find_launcher(const Rank& rank) {
  pid_t pid = ::getppid();
  auto stat = proc::stat(pid);
  for (; stat && stat->parent > 0; stat = proc::stat(pid)) {
    const auto theirs = find_rank(proc::environment(pid));
    if (!theirs || theirs->variable != rank.variable || theirs->number != rank.number) break;
    pid = stat->parent;
  }
  if (!stat) return {pid, 0, {}};
  const Nanos boot = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
  return {pid, boot + stat->started - millisecond, proc::command_line(pid)};
}

std::string job_run_name(const Rank& rank, const Environment& environment,
                         const Launcher& launcher) {
  std::string key = launch_key(rank, environment, launcher);
  if (key.empty()) key = fmt::format("{} {}", proc::host_name(), launcher.pid);
  key += values_of(environment, {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"});
  return fmt::format("run-{:012x}",
                     MixHash()(stable_hash(key) + static_cast<uint64_t>(rank.size)) >> 16);
}

std::string solo_run_name() {
  const time_t time = ::time(nullptr);
  tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", ::localtime_r(&time, &local));
  const std::string unique = fmt::format("{} {} {}", proc::host_name(), ::getpid(), now());
  return fmt::format("run-{}-{:06x}", stamp.data(), MixHash()(stable_hash(unique)) >> 40);
}

Result<std::string> expand_path(std::string_view pattern, const Environment& environment) {
  std::string path;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    if (rest.starts_with("%q")) {
      const size_t close = rest.find('}');
      if (!rest.starts_with("%q{") || close == std::string_view::npos) {
        return fail("-o {}: write a variable as %q{{NAME}}", pattern);
      }
      const std::string_view name = rest.substr(3, close - 3);
      const auto found = environment.find(name);
      if (found == environment.end()) {
        return fail("-o {}: the variable {} is not set; export it or leave it out", pattern, name);
      }
      path += found->second;
      at += close;
    } else if (starts_with_any(rest, {"%h", "%p", "%%"})) {
      path += rest[1] == 'h'   ? proc::host_name()
              : rest[1] == 'p' ? std::to_string(::getpid())
                               : "%";
      ++at;
    } else {
      path += rest[0];
    }
  }
  if (path.empty()) return fail("-o needs the name of a folder");
  return path;
}

}  // namespace prof
