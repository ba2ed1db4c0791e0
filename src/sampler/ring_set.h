// Every ring in use, the locked memory they share, and waiting for any of them.
#pragma once

#include <memory>
#include <vector>

#include "sampler/perf_event.h"
#include "sampler/ring.h"

namespace prof {

class RingSet {
 public:
  /// One thread's event with a ring of its own, which is in the set for as long as this lives.
  class Member {
   public:
    Member(RingSet& set, PerfEvent event, Ring ring);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    const PerfEvent& event() const { return event_; }
    Ring& ring() { return ring_; }
    /// Whether a filling ring ends `wait`.
    void set_waking(bool on);

   private:
    RingSet& set_;
    PerfEvent event_;
    Ring ring_;
    bool waking_ = false;
  };

  RingSet();

  void grant(size_t bytes) { spare_bytes_ += bytes; }
  size_t spare_bytes() const { return spare_bytes_; }
  /// Fails with ENOMEM if the ring is more than what was granted allows.
  Result<std::unique_ptr<Member>> open(const perf_event_attr& attributes, pid_t tid, size_t bytes,
                                       Ring::Source source);
  /// For a ring that outlives every use of the set.
  void add(Ring& ring, int fd);
  /// Makes input on `fd` end `wait`.
  void listen(int fd) const;

  std::span<Ring* const> rings() const { return rings_; }
  /// True if a descriptor from `listen` has input. Another thread may change the set meanwhile.
  bool wait(Nanos timeout) const;

 private:
  void wake_on(int fd, bool on) const;

  Fd epoll_;
  std::vector<Ring*> rings_;
  size_t spare_bytes_ = 0;
};

}  // namespace prof
