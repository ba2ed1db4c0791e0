// The difference between two sets of repeats, and how sure it is.
#pragma once

#include <cstddef>
#include <vector>

namespace prof {

/// One quantity on one side.
struct Series {
  std::vector<double> values;    // one for each repeat
  double sampling_variance = 0;  // of one value

  double mean() const;
};

struct Estimate {
  double change = 0;
  double error = 0;  // standard
  double degrees = 1;

  /// The 95% interval.
  double low() const;
  double high() const;
  /// The chance of seeing this much growth, or more, if there were none.
  double chance_of_growth() const;
  double chance_of_shrinking() const {
    return Estimate{-change, error, degrees}.chance_of_growth();
  }
  /// The true change that a test at level `alpha` would catch four times in five.
  double detectable(double alpha) const;
};

/// How much a quantity is taken to vary from run to run when no repeats say.
inline constexpr double assumed_noise = 0.03;

/// Student's t with a pooled variance. Few repeats can agree by luck, so sampling error props up a
/// spread that is smaller than it.
Estimate compare_means(const Series& base, const Series& changed);

/// The repeats a side at which `estimate`, made from `repeats`, could detect `wanted`.
size_t repeats_to_detect(const Estimate& estimate, size_t repeats, double wanted, double alpha);

}  // namespace prof
