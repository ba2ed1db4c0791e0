// One open perf event.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/file.h"
#include "sampler/attributes.h"

namespace prof {

class PerfEvent {
 public:
  PerfEvent() = default;
  /// `cpu` -1 follows the thread everywhere.
  static Result<PerfEvent> open(perf_event_attr attributes, pid_t tid, int cpu = -1);

  explicit operator bool() const { return static_cast<bool>(fd_); }
  int fd() const { return fd_.get(); }
  /// The id in this event's records.
  uint64_t id() const;
  uint64_t count() const { return read(0).value_or(0); }
  /// Samples that found their ring full, if the kernel counts them.
  std::optional<uint64_t> lost() const { return read(1); }

  void enable(bool on) const;
  /// Starts the count toward the next sample over. Does not reach inherited events.
  void set_period(uint64_t period) const;
  /// Enables the event until its next sample.
  bool enable_once() const;
  /// Writes into the ring that `owner` has mapped.
  Status write_to(const PerfEvent& owner) const;
  /// Sends `signal` to thread `tid` at each sample; 0 sends none.
  bool signal_at_sample(pid_t tid, int signal) const;

 private:
  std::optional<uint64_t> read(size_t field) const;
  Fd fd_;
};

/// Tries `event` on process `pid`. If it cannot be sampled, the error has the cause and remedy.
Result<Capabilities> probe_capabilities(const Event& event, pid_t pid);

}  // namespace prof
