#include "output/folded.h"

#include <algorithm>
#include <map>

namespace prof {

void write_folded(std::ostream& out, const Profile& profile) {
  // Routines of one name, in different modules, are one frame here.
  std::vector<std::string> names;
  names.reserve(profile.routines.size());
  for (const Routine& routine : profile.routines) {
    std::string& name = names.emplace_back(routine.name);
    std::replace(name.begin(), name.end(), ';', ':');
  }
  struct Frame {
    Weight weight = 0;
    std::map<std::string_view, uint32_t> callees;
  };
  std::vector<Frame> frames(1);
  std::vector<uint32_t> frame_of(profile.nodes.size());
  for (NodeId id = 1; id < profile.nodes.size(); ++id) {
    const Node& node = profile.nodes[id];
    const auto [callee, is_new] =
        frames[frame_of[node.parent]].callees.try_emplace(names[node.routine], frames.size());
    frame_of[id] = callee->second;
    if (is_new) frames.emplace_back();
    frames[frame_of[id]].weight += profile.self[id];
  }

  struct Pending {
    uint32_t frame;
    std::string_view name;
    size_t prefix;
  };
  std::string line;
  for (std::vector<Pending> pending{{0, "", 0}}; !pending.empty();) {
    const auto [index, name, prefix] = pending.back();
    pending.pop_back();
    line.resize(prefix);
    line.append(prefix == 0 ? "" : ";").append(name);
    const Frame& frame = frames[index];
    if (frame.weight > 0) out << line << ' ' << frame.weight << '\n';
    for (auto callee = frame.callees.rbegin(); callee != frame.callees.rend(); ++callee) {
      pending.push_back({callee->second, callee->first, line.size()});
    }
  }
}

}  // namespace prof
