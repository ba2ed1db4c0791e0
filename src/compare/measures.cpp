#include "compare/measures.h"

#include <map>

#include "analysis/summary.h"

namespace prof {
namespace {

/// Sampling places each sample in a function by chance, while their number is fixed by the time.
void set_sampling_variance(Series& series, double whole, double period) {
  const double part = series.mean();
  series.sampling_variance =
      period * (part * std::max(1 - part / std::max(whole, 1.0), 0.0) + period);
}

}  // namespace

Measures measure(const Profile& profile, std::span<const Repeat> repeats, const Matching& matching,
                 size_t side) {
  const size_t keys = matching.names.size();
  const Series zeroes{std::vector<double>(repeats.size())};
  Measures m{std::vector(keys, zeroes),
             std::vector(keys, zeroes),
             std::vector<bool>(keys),
             zeroes,
             zeroes,
             zeroes,
             zeroes,
             static_cast<double>(repeats.front().rank_count())};
  double period = 0;
  for (size_t r = 0; r < repeats.size(); ++r) {
    std::map<int, std::vector<const RankRecording*>> by_rank;
    for (const RankRecording* rank : repeats[r].ranks) by_rank[rank->header.rank].push_back(rank);
    for (const auto& [number, segments] : by_rank) {
      std::map<FunctionKey, double> own;
      for (const RankRecording* segment : segments) {
        period = std::max(period, static_cast<double>(segment->header.period));
        m.blocked.values[r] += static_cast<double>(main_thread_blocked(*segment)) / m.ranks;
        for (const Entry& entry : segment->entries)
          own[matching.key[side][entry.stack]] += static_cast<double>(entry.weight);
      }
      for (const auto& [key, weight] : own) {
        m.self[key].values[r] += weight;
        m.slowest_rank[key].values[r] = std::max(m.slowest_rank[key].values[r], weight);
      }
    }
    m.wall.values[r] = static_cast<double>(repeats[r].wall());
  }
  std::vector<Weight> waiting(keys);
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    const Node& node = profile.nodes[id];
    const bool waits = node.activity != Activity::compute;
    waiting[matching.key[side][id]] += waits ? profile.self[id] : -profile.self[id];
  }
  for (FunctionKey key = 0; key < keys; ++key) {
    m.waits[key] = waiting[key] > 0;
    for (size_t r = 0; r < repeats.size(); ++r) {
      m.total.values[r] += m.self[key].values[r];
      if (!m.waits[key]) m.work.values[r] += m.self[key].values[r];
    }
  }
  for (FunctionKey key = 0; key < keys; ++key) {
    set_sampling_variance(m.self[key], m.total.mean(), period);
    set_sampling_variance(m.slowest_rank[key], m.total.mean() / m.ranks, period);
  }
  m.total.sampling_variance = period * period;
  m.wall.sampling_variance = m.blocked.sampling_variance =
      static_cast<double>(millisecond * millisecond);
  return m;
}

}  // namespace prof
