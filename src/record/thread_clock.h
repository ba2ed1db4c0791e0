// One thread's time on and off a CPU, from context switches, and how much of it samples cover.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/hash.h"

namespace prof {

class ThreadClock {
 public:
  enum class State : uint8_t { running, waiting_for_cpu, blocked };

  struct Spent {
    Nanos cpu = 0;
    Nanos missed = 0;     // whole periods that ended without a sample, most often in the kernel
    Nanos remainder = 0;  // too short for a sample; negative if samples cover more than `cpu`
    Nanos blocked = 0;
  };

  ThreadClock(Nanos time, State state) : state_(state), since_(time) {}

  State state() const { return state_; }

  void enter(State state, Nanos time) {
    advance(time);
    state_ = state;
  }

  /// Changes the state without booking the time since the last change, which is not known.
  void assume(State state, Nanos time) {
    since_ = std::max(since_, time);
    state_ = state;
  }

  void sampled(Nanos time, Nanos weight) {
    if (state_ != State::running) assume(State::running, time);
    advance(time);
    cover(1, weight);
  }

  /// A steady timer can fall into step with a loop, and then sees only one part of it. So the
  /// caller starts the timer over every so often, at `time`, with the period that this returns.
  /// Each sample still weighs `period`. The new timer is 4 to 20% faster or slower, whichever
  /// brings the weights back toward the time spent. Nearer than that, it would linger in step with
  /// a loop as long as `period`; in a narrower range, with the loops that fall in that range.
  std::optional<Nanos> reshuffle(Nanos time, Nanos period) {
    // Starting over during a sleep would always skip what the thread does on waking.
    if (restart_ || state_ == State::blocked || since_restart_ < periods_to_go_ * period)
      return std::nullopt;
    const auto chance = static_cast<Nanos>(MixHash()(static_cast<uint64_t>(time)) >> 1);
    const Nanos size = period / 25 + chance % (4 * period / 25);
    // Starting over loses half a period on average.
    const Nanos excess = owed_ + period / 2 > 0 ? -size : size;
    periods_to_go_ = 24 + (chance >> 40) % 32;
    restart_ = {time, period + excess_, excess};
    return period + excess;
  }

  /// Call when the thread's timer starts over, or ends: the part period will get no sample.
  void settle(Nanos time, Nanos period) {
    book_missed(time, period, 0);
    spent_.remainder += std::exchange(uncovered_, 0) + std::exchange(owed_, 0);
    excess_ = since_restart_ = 0;
    restart_.reset();
  }

  /// What was spent since the last call. Time that a sample may yet cover is held back.
  Spent take(Nanos time, Nanos period) {
    book_missed(time, period, period / 2);
    return std::exchange(spent_, {});
  }

 private:
  /// Takes effect when the thread's records have reached its time.
  struct Restart {
    Nanos time;
    Nanos old_period;
    Nanos excess;
  };

  void advance(Nanos time) {
    if (restart_ && time >= restart_->time) {
      pass(restart_->time);
      const Nanos cut_short = std::max<Nanos>(uncovered_, 0) % restart_->old_period;
      uncovered_ -= cut_short;
      owed_ += cut_short;
      excess_ = restart_->excess;
      since_restart_ = 0;
      restart_.reset();
    }
    pass(time);
  }

  void pass(Nanos time) {
    const Nanos passed = std::max<Nanos>(time - since_, 0);
    since_ += passed;
    if (state_ == State::blocked) spent_.blocked += passed;
    if (state_ != State::running) return;
    spent_.cpu += passed;
    uncovered_ += passed;
    since_restart_ += passed;
  }

  void cover(Nanos count, Nanos period) {
    uncovered_ -= count * (period + excess_);
    owed_ += count * excess_;
  }

  void book_missed(Nanos time, Nanos period, Nanos reserve) {
    advance(time);
    const Nanos missed = std::max<Nanos>(uncovered_ - reserve, 0) / (period + excess_);
    spent_.missed += missed * period;
    cover(missed, period);
  }

  State state_;
  Nanos since_;
  Nanos uncovered_ = 0;
  Nanos excess_ = 0;  // of the timer's period over a sample's weight
  Nanos owed_ = 0;    // CPU time that the timer has passed but weights have not
  Nanos since_restart_ = 0;
  Nanos periods_to_go_ = 32;
  std::optional<Restart> restart_;
  Spent spent_;
};

}  // namespace prof
