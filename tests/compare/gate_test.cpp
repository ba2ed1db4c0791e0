#include <catch2/catch.hpp>

#include "compare/comparison.h"
#include "support/recordings.h"

namespace prof {
namespace {

/// Milliseconds in each stack.
using Costs = std::map<std::string, double>;

const Costs usual{{"main;step;forces", 1000},
                  {"main;step;neighbours", 500},
                  {"main;step;integrate", 300},
                  {"main;output", 200}};

Costs with(Costs changes) {
  changes.insert(usual.begin(), usual.end());
  return changes;
}

/// Each run has a speed of its own, and its samples fall by chance.
test::Builder runs(std::mt19937& random, const std::vector<Costs>& ranks, double noise = 0.01,
                   int repeats = 5, double sleep_ms = 0) {
  test::Builder builder;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double speed = std::exp(std::normal_distribution(0.0, noise)(random));
    for (size_t rank = 0; rank < ranks.size(); ++rank) {
      builder.rank(static_cast<int>(rank), static_cast<int>(ranks.size()),
                   fmt::format("run-{}", repeat));
      double left = 0;
      for (const auto& [stack, time] : ranks[rank]) left += time;
      auto samples = static_cast<int64_t>(left * speed);
      builder.last().status.wall = (samples + static_cast<Nanos>(sleep_ms)) * millisecond;
      builder.last().slices[0].blocked = static_cast<Nanos>(sleep_ms) * millisecond;
      for (const auto& [stack, time] : ranks[rank]) {
        if (time == 0) continue;
        const int64_t own =
            std::binomial_distribution<int64_t>(samples, std::min(time / left, 1.0))(random);
        builder.add(stack, own);
        samples -= own;
        left -= time;
      }
    }
  }
  return builder;
}

/// The first regression's name, "" if there is none, or the refusal.
std::string verdict(const test::Builder& base, const test::Builder& changed) {
  const auto comparison = compare(base.profile(), changed.profile(), {});
  if (!comparison) return comparison.error().message;
  return comparison->regressed ? std::get<std::string>(comparison->tables[0].rows[0].cells[7]) : "";
}

int times_in_200(const std::string& expected, const Costs& changed, double noise, int repeats = 5) {
  std::mt19937 random(5);
  int count = 0;
  for (int round = 0; round < 200; ++round) {
    const test::Builder base = runs(random, {usual}, noise, repeats);
    count += verdict(base, runs(random, {changed}, noise, repeats)) == expected ? 1 : 0;
  }
  return count;
}

}  // namespace

TEST_CASE("the t test matches a worked example") {
  const Estimate estimate = compare_means({{1, 2, 3}}, {{3, 4, 5}});
  CHECK(estimate.change == 2);
  CHECK(estimate.error == Approx(std::sqrt(2.0 / 3)));
  CHECK(Estimate{2.228139, 1, 10}.chance_of_growth() == Approx(0.025));
  CHECK(repeats_to_detect(estimate, 3, estimate.detectable(0.01) / 2, 0.01) >= 8);
}

TEST_CASE("noise raises no alarm") {
  CHECK(times_in_200("", usual, GENERATE(0.002, 0.03, 0.15)) >= 198);
  CHECK(times_in_200("", usual, 0.02, 1) >= 198);
}

TEST_CASE("5% of the total in one function is caught and named, even on a noisy machine") {
  CHECK(times_in_200("output", with({{"main;output", 300}}), GENERATE(0.01, 0.1)) >= 190);
  CHECK(times_in_200("logging", with({{"main;step;logging", 100}}), 0.01) >= 198);
}

TEST_CASE("when the total fails, its cause is named even from few repeats") {
  CHECK(times_in_200("forces", with({{"main;step;forces", 1100}}), 0.002, 3) >= 185);
}

TEST_CASE("what is no regression") {
  CHECK(times_in_200("", with({{"main;step;forces", 700}}), GENERATE(0.01, 0.15)) >= 197);
  CHECK(times_in_200("", with({{"main;output", 215}}), 0.001) >= 197);
  CHECK(times_in_200("", with({{"main;step;neighbours", 0}, {"main;step", 500}}), 0.01) >= 197);
  CHECK(times_in_200("", with({{"main;step;neighbours", 0}, {"main;step;renamed", 500}}), 0.01) >=
        197);
}

TEST_CASE("uniform slowdowns, waits and imbalance") {
  std::mt19937 random(6);
  const test::Builder base = runs(random, {usual});
  Costs slower = usual;
  for (auto& [stack, time] : slower) time *= 1.08;
  CHECK(!verdict(base, runs(random, {slower})).empty());
  CHECK(verdict(base, runs(random, {usual}, 0.01, 5, 150)) == "[wall time]");

  const std::string wait = "main;libmpi.so.40!PMPI_Barrier";
  const Costs even = with({{wait, 20}});
  const Costs busy = with({{"main;step;integrate", 550}, {wait, 20}});
  const test::Builder balanced = runs(random, {even, even, even, even});
  const Costs waits = with({{wait, 270}});
  CHECK(verdict(balanced, runs(random, {busy, waits, waits, waits})) == "integrate");
  CHECK(verdict(runs(random, {even, even}),
                runs(random, {busy, with({{"main;step;integrate", 50}, {wait, 520}})})) ==
        "integrate");
}

TEST_CASE("what cannot be compared is refused") {
  std::mt19937 random(7);
  const test::Builder base = runs(random, {usual});
  const auto refusal = [&](auto change) {
    test::Builder changed = runs(random, {usual});
    change(changed.last(), changed.recording);
    return verdict(base, changed);
  };
  using Rank = RankRecording;
  CHECK(contains(refusal([](Rank& rank, Recording&) { rank.header.command.emplace_back("-x"); }),
                 "mixes arguments"));
  CHECK(
      contains(refusal([](Rank& rank, Recording&) { rank.header.size = 2; }), "mixes rank counts"));
  CHECK(contains(
      refusal([](Rank& rank, Recording&) { rank.header.thread_settings = {"OMP_NUM_THREADS=2"}; }),
      "mixes thread settings"));
  CHECK(contains(refusal([](Rank& rank, Recording&) { rank.status.code = 1; }), "exit status 1"));
  CHECK(contains(
      refusal([](Rank& rank, Recording&) { rank.status.ending = RankStatus::Ending::open; }),
      "cut short"));
  CHECK(contains(refusal([](Rank&, Recording& all) { all.damage = {"a chunk is damaged"}; }),
                 "damaged"));
  CHECK(contains(refusal([](Rank&, Recording& all) {
                   for (Rank& rank : all.ranks) rank.header.event = "cycles";
                 }),
                 "different events"));
  CHECK(contains(verdict(base, runs(random, {{{"main", 50}}})), "too few samples"));
}

}  // namespace prof
