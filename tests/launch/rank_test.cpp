#include "launch/rank.h"

#include <catch2/catch.hpp>

#include "launch/run_identity.h"

namespace prof {

TEST_CASE("each launcher's rank is recognised") {
  const auto [environment, size, local_size] = GENERATE(table<Environment, int, int>({
      {{{"OMPI_COMM_WORLD_RANK", "3"},
        {"OMPI_COMM_WORLD_SIZE", "8"},
        {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}},
       8,
       4},
      {{{"MV2_COMM_WORLD_RANK", "3"}, {"MV2_COMM_WORLD_SIZE", "8"}}, 8, 0},
      {{{"PMI_RANK", "3"}, {"PMI_SIZE", "8"}, {"MPI_LOCALNRANKS", "2"}}, 8, 2},
      {{{"PMIX_RANK", "3"},
        {"SLURM_PROCID", "3"},
        {"SLURM_NTASKS", "8"},
        {"SLURM_STEP_ID", "0"},
        {"SLURM_STEP_TASKS_PER_NODE", "3(x2),2"}},
       8,
       3},
      {{{"PALS_RANKID", "3"}, {"PALS_LOCAL_SIZE", "64"}}, 0, 64},
      {{{"FLUX_TASK_RANK", "3"}, {"FLUX_JOB_SIZE", "8"}}, 8, 0},
      {{{"JSM_NAMESPACE_RANK", "3"}, {"JSM_NAMESPACE_SIZE", "8"}}, 8, 0},
      {{{"RANK", "3"}, {"WORLD_SIZE", "8"}}, 8, 0},
      {{{"PMI_RANK", "3"},
        {"PMI_SIZE", "8"},
        {"SLURM_PROCID", "0"},
        {"SLURM_NTASKS", "2"},
        {"SLURM_STEP_ID", "1"}},
       8,
       0},
  }));
  const Rank rank = find_rank(environment).value_or(Rank{});
  CHECK(rank.number == 3);
  CHECK(rank.size == size);
  CHECK(rank.local_size == local_size);
}

TEST_CASE("some processes only look like ranks") {
  CHECK(!find_rank({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "64"}}));
  CHECK(!find_rank({{"SLURM_PROCID", "0"}, {"SLURM_STEP_ID", "4294967290"}}));
  CHECK(!find_rank({{"RANK", "3"}}));
  CHECK(!find_rank({{"PMI_RANK", "first"}}));
}

TEST_CASE("ranks on different nodes agree on a run, and launches do not") {
  const auto name = [](const Environment& environment, const Launcher& launcher) {
    return job_run_name({0, 4, 2, "PMI_RANK"}, environment, launcher);
  };
  const auto proxy = [](pid_t pid, const char* port) {
    return Launcher{pid, 0, {"hydra_pmi_proxy", "--control-port", port}};
  };
  CHECK(name({}, proxy(1, "login:4000")) == name({}, proxy(2, "login:4000")));
  CHECK(name({}, proxy(1, "login:4000")) != name({}, proxy(1, "login:4001")));
  const Environment step{{"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "0"}};
  Environment requeued = step;
  requeued["SLURM_RESTART_COUNT"] = "1";
  CHECK(name(step, {1}) == name(step, {2}));
  CHECK(name(step, {1}) != name(requeued, {1}));
}

}  // namespace prof
