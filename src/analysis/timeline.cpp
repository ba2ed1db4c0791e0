#include "analysis/timeline.h"

#include <algorithm>

namespace prof {

Nanos earliest_start(const Profile& profile) {
  Nanos earliest = profile.ranks.front().header.started;
  for (const RankRecording& rank : profile.ranks)
    earliest = std::min(earliest, rank.header.started);
  return earliest;
}

Timeline make_timeline(const Profile& profile, size_t intervals, size_t most_lanes) {
  const Nanos origin = earliest_start(profile);
  Nanos end = 0;
  for (const RankRecording& rank : profile.ranks)
    end = std::max(end, rank.header.started - origin + rank.status.wall);
  Timeline timeline;
  timeline.interval = end / static_cast<Nanos>(intervals) + 1;
  const auto spread = [&](Nanos start, Nanos length, auto visit) {
    length = std::clamp<Nanos>(length, 1, std::max<Nanos>(end, 1));
    start = std::clamp<Nanos>(start, 0, std::max<Nanos>(end - length, 0));
    for (Nanos at = start; at < start + length;) {
      const Nanos index = at / timeline.interval;
      const Nanos until = std::min((index + 1) * timeline.interval, start + length);
      visit(static_cast<size_t>(index),
            static_cast<double>(until - at) / static_cast<double>(length));
      at = until;
    }
  };

  std::vector<std::vector<double>> dense(intervals, std::vector<double>(profile.nodes.size()));
  const size_t per_lane = (profile.ranks.size() + most_lanes - 1) / most_lanes;
  for (size_t index = 0; index < profile.ranks.size(); ++index) {
    const RankRecording& rank = profile.ranks[index];
    if (index % per_lane == 0)
      timeline.lanes.push_back({rank.header.rank, 0, std::vector<Timeline::Cell>(intervals)});
    Timeline::Lane& lane = timeline.lanes.back();
    lane.last_rank = rank.header.rank;
    const Nanos offset = rank.header.started - origin;
    each_slice(rank, [&](const Slice& slice, std::span<const Entry> entries) {
      spread(offset + slice.start, slice.length, [&](size_t at, double share) {
        if (slice.thread == 0 && profile.is_time())
          lane.cells[at][activity_count] += share * static_cast<double>(slice.blocked);
        for (const Entry& entry : entries) {
          const double weight = share * static_cast<double>(entry.weight);
          lane.cells[at][static_cast<size_t>(profile.nodes[entry.stack].activity)] += weight;
          dense[at][entry.stack] += weight;
        }
      });
    });
    for (const GpuWork& work : rank.gpu) {
      if (work.kind > GpuWork::Kind::copy) continue;
      spread(offset + work.start, work.length, [&](size_t at, double share) {
        lane.cells[at][activity_count + 1] += share * static_cast<double>(work.length);
      });
    }
  }
  for (const std::vector<double>& weights : dense) {
    auto& sparse = timeline.weights.emplace_back();
    for (NodeId node = 0; node < weights.size(); ++node) {
      if (weights[node] > 0) sparse.emplace_back(node, weights[node]);
    }
  }
  return timeline;
}

}  // namespace prof
