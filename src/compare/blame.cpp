#include "compare/blame.h"

#include <fmt/format.h>

#include <map>

#include "analysis/table.h"
#include "analysis/totals.h"
#include "model/interning.h"
#include "model/path_tree.h"

namespace prof {

Comparison::Tree joint_tree(const Evidence& evidence) {
  Comparison::Tree all;
  PathTree paths;
  for (size_t side = 0; side < 2; ++side) {
    const Profile& profile = *evidence.sides[side];
    std::vector<uint32_t> joint(profile.nodes.size());
    for (NodeId id = 1; id < joint.size(); ++id) {
      const uint32_t parent = joint[profile.nodes[id].parent];
      const FunctionKey key = evidence.matching.key[side][id];
      const auto [path, is_new] =
          all.routines[parent] == key ? std::pair(parent, false) : paths.child(parent, key);
      joint[id] = path;
      if (is_new) {
        all.parents.push_back(parent);
        all.routines.push_back(key);
        all.base.push_back(0);
        all.changed.push_back(0);
      }
      (side == 0 ? all.base : all.changed)[joint[id]] +=
          static_cast<double>(profile.self[id]) / evidence.repeats[side];
    }
  }
  std::vector<double> below(all.parents.size());
  for (size_t id = below.size() - 1; id > 0; --id)
    below[all.parents[id]] += below[id] += all.base[id] + all.changed[id];

  Comparison::Tree tree{evidence.matching.names};
  std::vector<uint32_t> kept(below.size());
  for (size_t id = 1; id < below.size(); ++id) {
    kept[id] = kept[all.parents[id]];
    if (below[id] * 10'000 > below[0]) {
      tree.parents.push_back(kept[id]);
      tree.base.push_back(0);
      tree.changed.push_back(0);
      kept[id] = append(tree.routines, all.routines[id]);
    }
    tree.base[kept[id]] += all.base[id];
    tree.changed[kept[id]] += all.changed[id];
  }
  return tree;
}

std::string growth_path(const Comparison::Tree& tree, FunctionKey key) {
  std::vector<double> growth(tree.parents.size());
  for (size_t id = growth.size() - 1; id > 0; --id) {
    growth[id] += tree.changed[id] - tree.base[id];
    if (key == 0) growth[tree.parents[id]] += growth[id];
  }
  uint32_t best = 0;
  for (uint32_t id = 1; id < growth.size(); ++id) {
    const bool better =
        key == 0 ? tree.parents[id] == best && growth[0] > 0 && growth[id] > 0.7 * growth[0]
                 : tree.routines[id] == key && (best == 0 || growth[id] > growth[best]);
    if (better) best = id;
  }
  std::vector<std::string_view> path;
  for (; best != 0; best = tree.parents[best]) path.push_back(tree.names[tree.routines[best]]);
  // Without what the C runtime does before main.
  const auto main = std::find(path.begin(), path.end(), "main");
  path.erase(main == path.end() ? main : main + 1, path.end());
  return fmt::format("{}", fmt::join(path.rbegin(), path.rend(), " > "));
}

std::string hottest_lines(const Evidence& evidence, FunctionKey key) {
  const Profile& profile = *evidence.sides[1];
  const std::vector<NodeId> nearest = nearest_lines(profile);
  std::map<std::string, Weight> lines;
  Weight whole = 0;
  for (NodeId id = 1; id < nearest.size(); ++id) {
    if (evidence.matching.key[1][id] != key || profile.self[id] == 0) continue;
    whole += profile.self[id];
    if (nearest[id] != 0) lines[location_of(profile, nearest[id])] += profile.self[id];
  }
  std::vector<std::pair<std::string, Weight>> order(lines.begin(), lines.end());
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  order.resize(std::min<size_t>(order.size(), 3));
  std::string text;
  for (const auto& [line, weight] : order)
    text += fmt::format("{}{} ({:.0f}%)", text.empty() ? "" : ", ", line, percent(weight, whole));
  return text;
}

}  // namespace prof
