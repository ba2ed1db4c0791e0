#include "output/folded.h"

#include <algorithm>

#include "model/path_tree.h"

namespace prof {

void write_folded(std::ostream& out, const Profile& profile) {
  // Routines of one name, in different modules, are one frame here.
  std::vector<std::string> names;
  names.reserve(profile.routines.size());
  for (const Routine& routine : profile.routines) {
    std::string& name = names.emplace_back(routine.name);
    std::replace(name.begin(), name.end(), ';', ':');
  }
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::sort(sorted.begin(), sorted.end());
  std::vector<uint32_t> labels;
  labels.reserve(names.size());
  for (const std::string& name : names)
    labels.push_back(static_cast<uint32_t>(std::lower_bound(sorted.begin(), sorted.end(), name) -
                                           sorted.begin()));

  PathTree paths;
  std::vector<uint32_t> path_of(profile.nodes.size());
  std::vector<Weight> weights(profile.nodes.size());
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    const Node& node = profile.nodes[id];
    path_of[id] = paths.child(path_of[node.parent], labels[node.routine]).first;
    weights[path_of[id]] += profile.self[id];
  }

  const Children children(paths.size(), [&](uint32_t id) { return paths.parent(id); });
  struct Pending {
    uint32_t path;
    size_t prefix;
  };
  std::string line;
  for (std::vector<Pending> pending{{0, 0}}; !pending.empty();) {
    const auto [path, prefix] = pending.back();
    pending.pop_back();
    line.resize(prefix);
    if (path != 0) line.append(prefix == 0 ? "" : ";").append(sorted[paths.label(path)]);
    if (weights[path] > 0) out << line << ' ' << weights[path] << '\n';
    const auto others = static_cast<ptrdiff_t>(pending.size());
    for (uint32_t child = children.first[path]; child != 0; child = children.next[child])
      pending.push_back({child, line.size()});
    std::sort(pending.begin() + others, pending.end(), [&](const Pending& a, const Pending& b) {
      return paths.label(a.path) > paths.label(b.path);
    });
  }
}

}  // namespace prof
