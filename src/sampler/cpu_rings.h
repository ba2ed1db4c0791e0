// Events that every new thread and child inherits, with one ring for each CPU. They carry all
// bookkeeping records, and sample whatever has no event of its own yet.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "sampler/budget.h"
#include "sampler/perf_event.h"
#include "sampler/ring.h"

namespace prof {

class CpuRings {
 public:
  struct Cpu {
    int id = 0;
    PerfEvent owner;
    Ring ring;
  };

  /// Follows thread `tid`, from its next exec or from now. `local_ranks` share this node.
  static Result<CpuRings> open(const Event& event, const Capabilities& can, pid_t tid,
                               bool from_exec, size_t local_ranks);
  /// Follows one more running thread.
  Status follow(pid_t tid);

  void set_sampling(bool on);
  bool sampling() const { return sampling_; }
  std::optional<uint64_t> lost() const;

  std::deque<Cpu>& cpus() { return cpus_; }
  uint32_t smallest_copy() const { return smallest_copy_; }
  /// Locked memory left for the rings of single threads.
  size_t spare_bytes() const { return spare_bytes_; }
  bool covers_all_cpus() const { return covers_all_cpus_; }

 private:
  Status add_cpu(int id, size_t bytes, pid_t tid, bool from_exec);
  Status add_sampler(const Cpu& cpu, pid_t tid, bool from_exec);

  Event event_;
  Capabilities can_;
  std::deque<Cpu> cpus_;
  std::vector<PerfEvent> samplers_;
  std::vector<PerfEvent> sidebands_;
  uint32_t smallest_copy_ = inherited_copy_bytes;
  size_t spare_bytes_ = 0;
  bool sampling_ = true;
  bool covers_all_cpus_ = true;
};

}  // namespace prof
