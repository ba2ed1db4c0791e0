#include "compare/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace prof {
namespace {

double upper_quantile(double degrees, double tail) {
  return boost::math::quantile(boost::math::complement(boost::math::students_t(degrees), tail));
}

double squares(const Series& series) {
  const double mean = series.mean();
  double sum = 0;
  for (const double value : series.values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace

double Series::mean() const {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Estimate::low() const { return change - error * upper_quantile(degrees, 0.025); }
double Estimate::high() const { return change + error * upper_quantile(degrees, 0.025); }

double Estimate::chance_of_growth() const {
  if (error <= 0) return change > 0 ? 0 : 1;
  return boost::math::cdf(
      boost::math::complement(boost::math::students_t(degrees), change / error));
}

double Estimate::detectable(double alpha) const {
  return error * (upper_quantile(degrees, alpha) + upper_quantile(degrees, 0.2));
}

Estimate compare_means(const Series& base, const Series& changed) {
  const auto n = static_cast<double>(base.values.size());
  const auto m = static_cast<double>(changed.values.size());
  const double change = changed.mean() - base.mean();
  const double sampling =
      (base.sampling_variance / n + changed.sampling_variance / m) / (1 / n + 1 / m);
  const double degrees = n + m - 2;
  if (degrees == 0) {
    const double noise = assumed_noise * (base.mean() + changed.mean()) / 2;
    return {change, std::sqrt(2 * (sampling + noise * noise)), 1000};
  }
  constexpr double prior_degrees = 2;
  const double spread = (squares(base) + squares(changed)) / degrees;
  const double variance =
      std::max(spread, (degrees * spread + prior_degrees * sampling) / (degrees + prior_degrees));
  return {change, std::sqrt(variance * (1 / n + 1 / m)), degrees + prior_degrees};
}

size_t repeats_to_detect(const Estimate& estimate, size_t repeats, double wanted, double alpha) {
  constexpr size_t most = 10'000;
  size_t more = repeats + 1;
  for (; more < most; more += 1 + more / 20) {
    const double error =
        estimate.error * std::sqrt(static_cast<double>(repeats) / static_cast<double>(more));
    if (Estimate{0, error, 2 * static_cast<double>(more)}.detectable(alpha) <= wanted) break;
  }
  return more;
}

}  // namespace prof
