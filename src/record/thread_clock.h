// One thread's time on and off a CPU, from context switches, and how much of it samples cover.
#pragma once

#include <algorithm>
#include <utility>

#include "base/clock.h"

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
    uncovered_ -= weight;
  }

  /// Call when the thread's timer starts over, or ends: the part period will get no sample.
  void settle(Nanos time, Nanos period) {
    book_missed(time, period, 0);
    spent_.remainder += std::exchange(uncovered_, 0);
  }

  /// What was spent since the last call. Time that a sample may yet cover is held back.
  Spent take(Nanos time, Nanos period) {
    book_missed(time, period, period / 2);
    return std::exchange(spent_, {});
  }

 private:
  void advance(Nanos time) {
    const Nanos passed = std::max<Nanos>(time - since_, 0);
    since_ += passed;
    if (state_ == State::blocked) spent_.blocked += passed;
    if (state_ != State::running) return;
    spent_.cpu += passed;
    uncovered_ += passed;
  }

  void book_missed(Nanos time, Nanos period, Nanos reserve) {
    advance(time);
    const Nanos missed = std::max<Nanos>(uncovered_ - reserve, 0) / period * period;
    spent_.missed += missed;
    uncovered_ -= missed;
  }

  State state_;
  Nanos since_;
  Nanos uncovered_ = 0;
  Spent spent_;
};

}  // namespace prof
