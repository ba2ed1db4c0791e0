// Set PROF_UPDATE_GOLDEN=1 to rewrite the golden files, and read the difference.
#include <catch2/catch.hpp>
#include <fstream>
#include <set>
#include <sstream>

#include "analysis/balance.h"
#include "analysis/flat.h"
#include "analysis/lines.h"
#include "analysis/totals.h"
#include "analysis/trees.h"
#include "base/file.h"
#include "output/cells.h"
#include "support/recordings.h"
#include "views.h"

namespace prof {
namespace {

test::Builder job() {
  test::Builder builder;
  for (int64_t rank = 0; rank < 4; ++rank) {
    const std::string solve = "libc.so.6!__libc_start_main;MAIN__:5;__solver_MOD_solve:88";
    builder.rank(static_cast<int>(rank), 4)
        .slice(0, 0, 2 * second, 30 * millisecond, 100 * millisecond)
        .add(solve + ";__solver_MOD_relax:40", rank == 2 ? 1200 : 600)
        .add(solve + ";__solver_MOD_relax:41;libm.so.6!exp", 100)
        .add(solve +
                 ";libmpi_mpifh.so.40!mpi_allreduce_;libmpi.so.40!PMPI_Allreduce;libmpi.so.40!"
                 "progress",
             rank == 2 ? 10 : 610)
        .add(solve +
                 ";libgomp.so.1!GOMP_parallel;__solver_MOD_solve._omp_fn.0:90;walk:7;walk:7;walk:8",
             200)
        .add(solve + ";libgomp.so.1!GOMP_parallel;libgomp.so.1!spin", 50)
        .add("[truncated];=cmd|'calc',\"x\"", 3)
        .slice(1, 0, 2 * second, 0, second)
        .add(solve + ";libgomp.so.1!GOMP_parallel;__solver_MOD_solve._omp_fn.0:90;walk:8", 250);
    builder.last().gpu_names = {"nvkernel_add2s2_omp__F1L1959_25_", "[copy to device]",
                                "cuLaunchKernel"};
  }
  return builder;
}

test::Builder gpu_job() {
  test::Builder builder = job();
  for (uint32_t call = 0; call < 6; ++call) {
    const StackId stack = builder.stack(
        fmt::format("MAIN__:5;cg:{};add2s2_omp:1959;libnvomp.so!launch;libcuda.so.1!cuLaunchKernel",
                    100 + call % 3));
    const Nanos start = call * millisecond;
    builder.last().gpu.push_back({GpuWork::Kind::kernel,
                                  0,
                                  stack,
                                  0,
                                  7,
                                  start,
                                  (100 + call * 50) * microsecond,
                                  0,
                                  {64, 1, 1, 128, 1, 1}});
    builder.last().gpu.push_back({GpuWork::Kind::copy, 1,
                                  builder.stack("MAIN__:4;libcuda.so.1!cuMemcpyHtoD"), 0, 7, start,
                                  20 * microsecond, 4096});
    builder.last().gpu.push_back({GpuWork::Kind::api, 2, 0, 0, 0, start, 5 * microsecond});
  }
  return builder;
}

std::string report(const test::Builder& builder, const std::string& view, const std::string& format,
                   size_t width = 100) {
  cli::Request request{.view = view, .format = format, .style = {width}};
  const Profile profile = builder.profile();
  std::ostringstream out;
  write_report(out, request, profile, summarize(profile));
  return out.str();
}

double sum(const Table& table, size_t column) {
  double total = 0;
  for (const Row& row : table.rows)
    total += row.depth == 0 ? std::get<double>(row.cells[column]) : 0;
  return total;
}

}  // namespace

TEST_CASE("golden reports") {
  const auto [view, format] = GENERATE(table<std::string, std::string>({{"", "text"},
                                                                        {"flat", "text"},
                                                                        {"top-down", "text"},
                                                                        {"bottom-up", "text"},
                                                                        {"lines", "text"},
                                                                        {"ranks", "text"},
                                                                        {"threads", "text"},
                                                                        {"mpi", "text"},
                                                                        {"gpu", "text"},
                                                                        {"launches", "text"},
                                                                        {"flat", "json"},
                                                                        {"flat", "csv"},
                                                                        {"ranks", "csv"},
                                                                        {"flat", "folded"},
                                                                        {"gpu", "folded"}}));
  const std::string path = fmt::format("{}/output/golden/{}.{}", PROF_TEST_DIR,
                                       view.empty() ? "first-screen" : view, format);
  const std::string text =
      report(view == "gpu" || view == "launches" ? gpu_job() : job(), view, format);
  if (std::getenv("PROF_UPDATE_GOLDEN") != nullptr) std::ofstream(path) << text;
  CHECK(text == *read_file(path));
}

TEST_CASE("every view adds up to the same whole") {
  std::mt19937 random(8);
  for (int round = 0; round < 100; ++round) {
    const test::Builder builder = test::random_recording(random);
    double whole = 0;
    for (const RankRecording& rank : builder.recording.ranks) {
      for (const Entry& entry : rank.entries) whole += static_cast<double>(entry.weight);
      for (const Slice& slice : rank.slices) whole += static_cast<double>(slice.kernel);
    }
    Profile profile = builder.profile({.grouping = static_cast<Shape::Grouping>(round % 3),
                                       .mpi_internals = round % 2 == 0,
                                       .openmp_internals = round % 5 == 0});
    if (round % 4 == 0) prune(profile, 80 * millisecond);
    const double threshold = round % 7;
    Sources sources({});
    REQUIRE(sum(flat_view(profile, {threshold}), 0) == whole);
    REQUIRE(sum(top_down_view(profile, {threshold, true}), 1) == whole);
    REQUIRE(sum(bottom_up_view(profile, {threshold}), 1) == whole);
    REQUIRE(sum(lines_view(profile, {threshold}, sources, {}), 0) == whole);
    for (const Table& table : {ranks_view(profile, {})[1], threads_view(profile, {})[1]}) {
      REQUIRE(sum(table, 2) + sum(table, 3) + sum(table, 4) + sum(table, 5) + sum(table, 6) ==
              whole);
    }
    std::vector<Weight> totals(profile.routines.size());
    for (NodeId node = 1; node < profile.nodes.size(); ++node) {
      std::set<RoutineId> on_path;
      for (const NodeId caller : path_to(profile, node))
        on_path.insert(profile.nodes[caller].routine);
      for (const RoutineId routine : on_path) totals[routine] += profile.self[node];
    }
    REQUIRE(routine_costs(profile).total == totals);
    const auto weight = [&](const Shape& shape) {
      return static_cast<double>(total_weight(builder.profile(shape)));
    };
    REQUIRE(weight({.focus = {"b"}}) + weight({.ignore = {"b"}}) == whole);
  }
}

TEST_CASE("text fits the terminal, and 10,000 ranks fit one screen") {
  test::Builder builder;
  const std::string name =
      "std::vector<std::map<\u8a08\u7b97, std::basic_string<char, std::char_traits<char>>>>::" +
      std::string(150, 'x');
  for (int rank = 0; rank < 10'000; ++rank)
    builder.rank(rank, 10'000).add("main;" + name, rank == 7777 ? 900 : 500);
  const size_t width = GENERATE(40U, 80U, 132U);
  for (const char* view : {"", "flat", "top-down", "ranks"}) {
    const std::string text = report(builder, view, "text", width);
    for (const std::string_view line : split(text, '\n')) CHECK(display_width(line) <= width);
    CHECK(split(text, '\n').size() < 40);
  }
  CHECK(contains(report(builder, "ranks", "text"), "7777  node3888"));
  CHECK(shorten("std::sort<It<int>, Less<int>>", 20) == "std::sort<...>");
}

}  // namespace prof
