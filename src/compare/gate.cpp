#include "compare/gate.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "analysis/table.h"

namespace prof {
namespace {

using Verdict = Change::Verdict;

/// The chance of a false alarm that all the tests of one comparison share.
constexpr double family_alpha = 0.01;

double least(const Series& series) {
  return *std::min_element(series.values.begin(), series.values.end());
}

class Judge {
 public:
  Judge(const std::array<Measures, 2>& sides, double threshold_percent)
      : base_(sides[0]),
        new_(sides[1]),
        fraction_(threshold_percent / 100),
        threshold_(fraction_ * base_.total.mean()) {
    double tests = 3;  // the total, wall time and blocked time
    for (FunctionKey key = 1; key < base_.self.size(); ++key) {
      if (new_.self[key].mean() > threshold_) tests += base_.ranks > 1 ? 3 : 2;
      if (!waits(key) && base_.self[key].mean() > base_.work.mean() / 20)
        references_.push_back(key);
    }
    alpha_ = family_alpha / tests;
  }

  /// Once the total has failed the gate, naming a function can raise no further alarm.
  void drop_correction() { alpha_ = family_alpha; }

  double alpha() const { return alpha_; }
  bool waits(FunctionKey key) const { return base_.waits[key] || new_.waits[key]; }

  Change plain(const std::string& name, const Series& base, const Series& changed,
               double whole) const {
    Change change{.name = name,
                  .base = base.mean(),
                  .changed = changed.mean(),
                  .estimate = compare_means(base, changed)};
    change.percent_of_total = percent(change.estimate.change, whole);
    change.detectable = change.estimate.detectable(alpha_);
    change.tested = std::max(change.base, change.changed) > fraction_ * whole;
    if (grew(change.estimate, fraction_ * whole)) change.verdict = Verdict::regression;
    if (-change.estimate.change > fraction_ * whole &&
        change.estimate.chance_of_shrinking() < alpha_)
      change.verdict = Verdict::improvement;
    return change;
  }

  Change function(FunctionKey key, const std::string& name, double moved_in) const {
    Change change = plain(name, base_.self[key], new_.self[key], base_.total.mean());
    change.key = key;
    const auto adopt = [&](const Estimate& estimate, double whole, const char* basis) {
      change.estimate = estimate;
      change.percent_of_total = percent(estimate.change, whole);
      change.basis = basis;
    };
    const Estimate summed = change.estimate;
    const auto steadied = change.tested && !waits(key) ? at_equal_speed(key) : std::nullopt;
    if (steadied && change.verdict == Verdict::unchanged && steadied->error < summed.error) {
      change.detectable = steadied->detectable(alpha_);
      // Shown only where it decides: beside a function that grew, every other seems to shrink.
      if (grew(*steadied, threshold_) && outgrew_all_others(key, *steadied)) {
        adopt(*steadied, base_.total.mean(), "at equal machine speed");
        change.verdict = Verdict::regression;
      }
    }
    if (change.verdict == Verdict::regression && moved_in > change.estimate.change / 2)
      change.verdict = Verdict::moved;
    if (change.verdict == Verdict::unchanged && base_.ranks > 1 && base_.ranks == new_.ranks) {
      const Estimate slowest = compare_means(base_.slowest_rank[key], new_.slowest_rank[key]);
      const double per_rank = base_.total.mean() / base_.ranks;
      if (grew(slowest, fraction_ * per_rank) &&
          slowest.change - summed.change / base_.ranks > fraction_ * per_rank) {
        adopt(slowest, per_rank, "on the slowest rank");
        change.verdict = Verdict::regression;
      }
    }
    return change;
  }

  Change wall() const {
    const double whole = base_.wall.mean();
    Change change = plain("[wall time]", base_.wall, new_.wall, whole);
    change.is_time = true;
    // Blocked time does not vary with the machine's speed, so it shows an added wait sooner.
    const Estimate blocked = compare_means(base_.blocked, new_.blocked);
    if (change.verdict == Verdict::unchanged && grew(blocked, fraction_ * whole) &&
        change.estimate.change > blocked.change / 2) {
      change.estimate = blocked;
      change.percent_of_total = percent(blocked.change, whole);
      change.basis = "blocked time";
      change.verdict = Verdict::regression;
    }
    return change;
  }

 private:
  bool grew(const Estimate& estimate, double by) const {
    return estimate.change > by && estimate.chance_of_growth() < alpha_;
  }

  using Sides = std::array<Series, 2>;

  /// Nothing if what remains is too small to measure speed by.
  std::optional<Sides> without(FunctionKey key, Sides rest) const {
    for (size_t side = 0; side < 2; ++side) {
      const Series& own = (side == 0 ? base_ : new_).self[key];
      for (size_t r = 0; r < own.values.size(); ++r) rest[side].values[r] -= own.values[r];
      rest[side].sampling_variance = own.sampling_variance;
      if (own.values.size() < 2 || least(rest[side]) <= base_.work.mean() / 20) return std::nullopt;
    }
    return rest;
  }

  /// The function's change, with each repeat scaled so that `rest` took the same time in all.
  Estimate measured_by(FunctionKey key, const Sides& rest) const {
    Sides own{base_.self[key], new_.self[key]};
    for (size_t side = 0; side < 2; ++side) {
      // A sample gained here is lost there.
      const double leverage = 1 + own[side].mean() / rest[side].mean();
      own[side].sampling_variance *= leverage * leverage;
      for (size_t r = 0; r < own[side].values.size(); ++r)
        own[side].values[r] *= rest[0].mean() / rest[side].values[r];
    }
    return compare_means(own[0], own[1]);
  }

  /// Takes the machine's speed in each repeat from the other functions, leaving out those that
  /// have themselves become faster.
  std::optional<Estimate> at_equal_speed(FunctionKey key) const {
    auto rest = without(key, {base_.work, new_.work});
    if (!rest) return std::nullopt;
    for (const FunctionKey other : references_) {
      auto fewer = other == key ? std::nullopt : without(other, *rest);
      if (fewer && measured_by(other, *fewer).chance_of_shrinking() < family_alpha) rest = fewer;
    }
    if (compare_means((*rest)[0], (*rest)[1]).chance_of_shrinking() < family_alpha)
      return std::nullopt;
    return measured_by(key, *rest);
  }

  /// Whether the growth holds against each large function, and not just one that became faster.
  bool outgrew_all_others(FunctionKey key, const Estimate& growth) const {
    const double base = base_.self[key].mean();
    size_t witnesses = 0;
    for (const FunctionKey other : references_) {
      if (other == key) continue;
      const double speed = new_.self[other].mean() / base_.self[other].mean();
      if (new_.self[key].mean() < speed * (base + growth.change / 4)) return false;
      ++witnesses;
    }
    return witnesses > 1 || least(new_.self[key]) - least(base_.self[key]) > growth.change / 4;
  }

  const Measures& base_;
  const Measures& new_;
  double fraction_;
  double threshold_;
  double alpha_ = 0;
  std::vector<FunctionKey> references_;
};

}  // namespace

Gate judge(const std::array<Measures, 2>& sides, const std::vector<std::string>& names,
           const std::vector<double>& moved_in, double threshold_percent) {
  Judge judge(sides, threshold_percent);
  Gate gate{{},
            judge.plain("[total]", sides[0].total, sides[1].total, sides[0].total.mean()),
            judge.wall(),
            judge.alpha()};
  if (gate.total.verdict == Verdict::regression) judge.drop_correction();
  bool work_grew = false;
  for (FunctionKey key = 1; key < names.size(); ++key) {
    if (sides[0].self[key].mean() == 0 && sides[1].self[key].mean() == 0) continue;
    gate.functions.push_back(judge.function(key, names[key], moved_in[key]));
    work_grew =
        work_grew || (gate.functions.back().verdict == Verdict::regression && !judge.waits(key));
  }
  for (Change& change : gate.functions) {
    // Waiting that grew beside work is its effect. So is waiting that costs no time overall, as
    // when work on the ranks that wait became faster.
    const bool spins = judge.waits(change.key) && change.name != "[kernel]";
    if (change.verdict == Verdict::regression && spins &&
        (work_grew || gate.total.estimate.change < change.estimate.change / 2)) {
      change.verdict = Verdict::waiting;
    }
  }
  std::stable_sort(gate.functions.begin(), gate.functions.end(),
                   [&](const Change& a, const Change& b) {
                     const auto key = [&](const Change& change) {
                       const bool fails = change.verdict == Verdict::regression;
                       return std::tuple(fails, fails && !judge.waits(change.key),
                                         std::abs(change.percent_of_total));
                     };
                     return key(a) > key(b);
                   });
  return gate;
}

}  // namespace prof
