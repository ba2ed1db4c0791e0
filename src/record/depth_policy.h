// Decides, from the stacks that a thread has shown, how its next ones are taken.
#pragma once

#include <cstddef>
#include <cstdint>

namespace prof {

struct DepthPlan {
  uint32_t copy_bytes = 8192;
  uint32_t stride = 1;  // a multiple of the period, for stacks that are costly to read
  bool exact = false;
  bool operator==(const DepthPlan&) const = default;
};

class DepthPolicy {
 public:
  const DepthPlan& plan() const { return plan_; }
  /// Whether the inherited events have failed this thread.
  bool needs_own_event() const { return misses_ > 0; }
  /// Whether any stack was too large for every copy.
  bool wanted_exact() const { return wanted_exact_; }

  /// The copy held the whole stack, which took `bytes`.
  void fitted(uint64_t bytes);
  /// The exact method supplied what the copy lacked, by reading `frames` frames. The whole stack
  /// took `bytes`.
  void rescued(size_t frames, uint64_t bytes);
  /// A stack was truncated. A copy of `bytes` would have held it; 0 if none would.
  void missed(uint64_t bytes);

  /// What the thread's ring has room for.
  void limit_copy(uint32_t bytes);
  /// How many frames may be read for each sample before the rate is lowered.
  void limit_frames(size_t frames) { frame_allowance_ = frames; }
  void forbid_exact(bool forbidden);

 private:
  uint32_t copy_for(uint64_t bytes) const;
  uint64_t calm_samples() const;
  void count_sample();

  DepthPlan plan_;
  uint32_t most_copy_ = ~uint32_t{0};
  uint32_t copy_before_exact_ = 0;
  size_t frame_allowance_ = ~size_t{0};
  bool exact_forbidden_ = false;
  bool wanted_exact_ = false;
  uint64_t misses_ = 0;
  uint64_t calm_ = 0;       // samples since one needed the exact method
  uint64_t would_fit_ = 0;  // rescued stacks in a row that a larger copy would have held
  unsigned copy_tries_ = 0;
  uint64_t in_window_ = 0;
  uint64_t peak_ = 0;
  uint64_t frames_read_ = 0;
  uint64_t in_rate_window_ = 0;
};

}  // namespace prof
