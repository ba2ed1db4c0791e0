// Puts the stacks of OpenMP workers under the call that opened their parallel region.
//
// A breakpoint samples the opening thread each time it starts a region. A region ends with a
// barrier, so whatever a worker runs belongs to the latest start. Whenever a start may have been
// missed, workers keep their own stacks.
#pragma once

#include <memory>
#include <vector>

#include "sampler/ring_set.h"
#include "unwind/site_table.h"

namespace prof {

/// Sites from the outermost frame inward.
using Path = std::vector<SiteId>;

/// The functions that start parallel regions, among those that a process's files call.
class RegionEntries {
 public:
  struct Entry {
    uint64_t address = 0;
    unsigned body_argument = 0;
    bool operator==(const Entry&) const = default;
  };
  std::vector<Entry> find(const AddressSpace& space, SiteTable& sites);

 private:
  IntMap<std::vector<std::string>> called_by_image_;
};

/// Belongs to a thread that has created threads in a process with an OpenMP runtime.
class OpenMpTeam {
 public:
  /// Arms the breakpoints, or rests them while regions start too often. False while resting.
  bool adjust(pid_t tid, const AddressSpace& space, SiteTable& sites, RegionEntries& entries,
              RingSet& rings);
  /// Call between looking at the rings and delivering their records.
  void check_for_overflow();

  /// The opening thread is at a breakpoint, with the stack `path`.
  void on_region_start(const Record& record, const Path& path, const AddressSpace& space,
                       SiteTable& sites);
  /// An ordinary sample of the opening thread, which tells of a region that began unseen.
  void on_own_sample(Nanos time, const Path& path, const AddressSpace& space, SiteTable& sites);
  /// Rewrites a worker's `path` if its region is known. With `several_teams`, workers may move
  /// between them.
  void graft(Path& path, const SiteTable& sites, bool several_teams) const;

 private:
  Status arm(pid_t tid, RingSet& rings);

  std::vector<RegionEntries::Entry> entries_;
  uint64_t space_version_ = 0;
  std::unique_ptr<RingSet::Member> first_breakpoint_;
  std::vector<PerfEvent> other_breakpoints_;
  Nanos armed_at_ = 0;
  Nanos paid_until_ = 0;  // breakpoint hits are charged to this clock
  Nanos rest_until_ = 0;
  Nanos rest_length_ = 0;
  bool overflowed_ = false;

  Path opener_;  // empty if not known
  const Site* body_ = nullptr;
  bool regions_unseen_ = false;  // nested, or started through a function with no breakpoint
};

}  // namespace prof
