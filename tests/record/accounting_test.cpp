#include <catch2/catch.hpp>

#include "record/depth_policy.h"
#include "record/rank_log.h"

namespace prof {
namespace {

using State = ThreadClock::State;

/// A thread that runs for a second, and is sampled for 450 ms of it.
Slice account(const RankLog::Usage& usage, int64_t lost) {
  const SiteTable sites;
  RankLog log(sites, millisecond, true);
  log.begin_segment(0);
  RankLog::ThreadLog thread;
  ThreadClock clock(0, State::running);
  for (Nanos sample = 1; sample <= 450; ++sample)
    clock.sampled(sample * 2 * millisecond, millisecond);
  clock.settle(second, millisecond);
  log.add_lost(lost);
  log.close_slice(thread, 0, second, clock.take(second, millisecond), true);
  return log.take(second, usage, true).slices.at(0);
}

}  // namespace

TEST_CASE("periods without a sample are kernel time only as far as the kernel agrees") {
  CHECK(account({second, 540 * millisecond}, 0).kernel == 550 * millisecond);
  CHECK(account({second, 0}, 0).unsampled >= 540 * millisecond);
  CHECK(account({second, 540 * millisecond}, 500).kernel == 50 * millisecond);
}

TEST_CASE("a thread's clock keeps running, waiting and blocked time apart") {
  ThreadClock clock(0, State::waiting_for_cpu);
  clock.enter(State::running, 100);
  clock.enter(State::blocked, 400);
  clock.enter(State::running, 1400);
  clock.settle(1600, 1000);
  const ThreadClock::Spent spent = clock.take(1600, 1000);
  CHECK(spent.cpu == 500);
  CHECK(spent.blocked == 1000);
  CHECK(spent.missed == 0);
  CHECK(spent.remainder == 500);
}

TEST_CASE("a reshuffled timer leaves a loop's step, and its weights keep up with the time") {
  const Nanos period = 986 * microsecond;
  const Nanos step = microsecond * GENERATE(986, 493, 1000, 1972);
  ThreadClock clock(0, State::running);
  Nanos samples = 0;
  Nanos in_first_half = 0;
  Nanos time = 0;
  for (Nanos timer = period; time < 20 * second;) {
    time += timer;
    clock.sampled(time, period);
    ++samples;
    in_first_half += time % step < step / 2 ? 1 : 0;
    REQUIRE(std::abs(samples * period - time) < 14 * period);
    const Nanos restart = time + timer / 3;
    if (const auto next = clock.reshuffle(restart, period))
      std::tie(time, timer) = std::pair(restart, *next);
  }
  CHECK(100.0 * static_cast<double>(in_first_half) / static_cast<double>(samples) ==
        Approx(50).margin(2));
  clock.enter(State::blocked, time += 100 * period);
  CHECK(!clock.reshuffle(time, period));
  clock.settle(time, period);
  const ThreadClock::Spent spent = clock.take(time, period);
  CHECK(static_cast<double>(spent.missed) / period == Approx(100).margin(10));
  CHECK(samples * period + spent.missed + spent.remainder == spent.cpu);
}

TEST_CASE("no length of loop makes a reshuffled timer twice as noisy as random samples") {
  const Nanos period = millisecond;
  const Nanos step = microsecond * GENERATE(range(800, 1250, 10));
  constexpr int runs = 200;
  constexpr int samples = 2000;
  double squares = 0;
  for (Nanos run = 0; run < runs; ++run) {
    Nanos time = run * 7'654'321;
    Nanos timer = period;
    ThreadClock clock(time, State::running);
    double excess = 0;
    for (int i = 0; i < samples; ++i) {
      clock.sampled(time += timer, period);
      excess += time % step < step / 2 ? 0.5 : -0.5;
      timer = clock.reshuffle(time, period).value_or(timer);
    }
    squares += excess * excess;
  }
  CHECK(std::sqrt(squares / runs) < 2 * std::sqrt(samples * 0.25));
}

TEST_CASE("the copy follows the stack, and the exact method is left when it is not needed") {
  DepthPolicy policy;
  const auto fit = [&](int samples, uint64_t bytes) {
    for (int i = 0; i < samples; ++i) policy.fitted(bytes);
  };
  fit(200, 600);
  CHECK(policy.plan().copy_bytes <= 2048);
  policy.missed(20'000);
  CHECK(policy.plan() == DepthPlan{31 << 10, 1, false});
  policy.missed(1 << 20);
  fit(900, 600);
  CHECK(policy.plan().exact);
  fit(200, 600);
  CHECK(!policy.plan().exact);

  policy.limit_frames(5000);
  for (int i = 0; i < 128; ++i) policy.rescued(15'000, 1 << 20);
  CHECK(policy.plan().stride == 4);
  fit(128, 600);
  CHECK(policy.plan().stride == 1);
}

TEST_CASE("stacks that a larger copy would hold leave the exact method, but not for ever") {
  DepthPolicy policy;
  for (const bool stays_exact : {false, false, true}) {
    policy.missed(0);
    for (int i = 0; i < 2000; ++i) policy.rescued(30, 40'000);
    CHECK(policy.plan().exact == stays_exact);
    CHECK((stays_exact || policy.plan().copy_bytes > 40'000));
  }
}

}  // namespace prof
