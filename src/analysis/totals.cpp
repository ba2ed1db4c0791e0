#include "analysis/totals.h"

#include "base/file.h"
#include "base/text.h"
#include "model/path_tree.h"

namespace prof {

Weight total_weight(const Profile& profile) {
  return std::accumulate(profile.self.begin(), profile.self.end(), Weight{0});
}

std::vector<Weight> subtree_weights(const Profile& profile) {
  std::vector<Weight> self = profile.self;
  for (size_t node = self.size() - 1; node > 0; --node)
    self[profile.nodes[node].parent] += self[node];
  return self;
}

Costs routine_costs(const Profile& profile) {
  const auto& nodes = profile.nodes;
  const Children children(nodes.size(), [&](NodeId id) { return nodes[id].parent; });
  const std::vector<Weight> below = subtree_weights(profile);
  Costs costs{std::vector<Weight>(profile.routines.size()),
              std::vector<Weight>(profile.routines.size())};
  std::vector<uint32_t> on_stack(profile.routines.size());
  for (NodeId node = children.first[0]; node != 0;) {
    const RoutineId routine = nodes[node].routine;
    costs.self[routine] += profile.self[node];
    if (on_stack[routine]++ == 0) costs.total[routine] += below[node];
    NodeId next = children.first[node];
    for (; next == 0 && node != 0; node = nodes[node].parent) {
      --on_stack[nodes[node].routine];
      next = children.next[node];
    }
    node = next;
  }
  return costs;
}

std::vector<NodeId> path_to(const Profile& profile, NodeId node) {
  std::vector<NodeId> path;
  for (; node != 0; node = profile.nodes[node].parent) path.push_back(node);
  std::reverse(path.begin(), path.end());
  return path;
}

std::string location_of(const Profile& profile, NodeId id) {
  const Node& node = profile.nodes[id];
  if (node.line != 0)
    return fmt::format("{}:{}", printable(base_name(profile.files[node.file].path)), node.line);
  return node.offset != 0 ? fmt::format("{}+{:#x}", profile.name(id), node.offset) : "";
}

std::vector<NodeId> nearest_lines(const Profile& profile) {
  std::vector<NodeId> nearest(profile.nodes.size());
  for (NodeId id = 1; id < nearest.size(); ++id) {
    const Node& node = profile.nodes[id];
    nearest[id] = node.line != 0 && node.file != 0 && node.activity != Activity::mpi
                      ? id
                      : nearest[node.parent];
  }
  return nearest;
}

}  // namespace prof
