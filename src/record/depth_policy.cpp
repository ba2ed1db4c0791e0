#include "record/depth_policy.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sampler/attributes.h"

namespace prof {
namespace {

/// A cheaper way is tried again only after this many good samples for each one that it truncated.
constexpr uint64_t samples_per_miss = 500;
constexpr uint32_t exact_copy_bytes = 8192 - sample_overhead;

}  // namespace

uint32_t DepthPolicy::copy_for(uint64_t bytes) const {
  const uint64_t roomy = (bytes + bytes / 2 + 2047) / 1024 * 1024;
  return static_cast<uint32_t>(std::min<uint64_t>(roomy, std::min(most_copy_, max_copy_bytes)));
}

/// The limit lets a debugger attach within seconds to a thread that has left its deep phase.
uint64_t DepthPolicy::calm_samples() const {
  return std::min<uint64_t>(misses_ * samples_per_miss, 5000);
}

void DepthPolicy::count_sample() {
  constexpr uint64_t rate_window = 64;
  if (++in_rate_window_ < rate_window) return;
  const uint64_t wanted = std::bit_ceil(frames_read_ / rate_window / frame_allowance_ + 1);
  if (wanted > plan_.stride || wanted * 4 <= plan_.stride || frames_read_ == 0) {
    plan_.stride = static_cast<uint32_t>(wanted);
  }
  in_rate_window_ = frames_read_ = 0;
}

void DepthPolicy::fitted(uint64_t bytes) {
  count_sample();
  peak_ = std::max(peak_, bytes);
  if (plan_.exact && ++calm_ > calm_samples()) plan_.exact = false;
  if (plan_.exact || ++in_window_ < 128 + misses_ * samples_per_miss) return;
  const uint32_t enough = copy_for(peak_);
  if (enough <= plan_.copy_bytes / 4 * 3 || peak_ > plan_.copy_bytes / 8 * 7)
    plan_.copy_bytes = enough;
  in_window_ = peak_ = 0;
}

void DepthPolicy::rescued(size_t frames, uint64_t bytes) {
  frames_read_ += frames;
  calm_ = 0;
  count_sample();
  // A copy also ends at a page that was never touched, which only trying it shows.
  constexpr unsigned most_tries = 2;
  if (bytes > copy_for(bytes) || copy_tries_ == most_tries) {
    would_fit_ = peak_ = 0;
    return;
  }
  peak_ = std::max(peak_, bytes);
  if (!plan_.exact || ++would_fit_ < calm_samples()) return;
  ++copy_tries_;
  would_fit_ = 0;
  plan_.exact = false;
  plan_.copy_bytes = copy_for(peak_);
}

void DepthPolicy::missed(uint64_t bytes) {
  ++misses_;
  calm_ = in_window_ = 0;
  if (plan_.exact) return;
  if (bytes != 0 && bytes <= copy_for(bytes)) {
    plan_.copy_bytes = std::max(plan_.copy_bytes, copy_for(bytes));
    return;
  }
  wanted_exact_ = true;
  if (exact_forbidden_) return;
  plan_.exact = true;
  copy_before_exact_ = std::exchange(plan_.copy_bytes, std::min(exact_copy_bytes, most_copy_));
}

void DepthPolicy::limit_copy(uint32_t bytes) {
  most_copy_ = bytes;
  plan_.copy_bytes = std::min(plan_.copy_bytes, bytes);
}

void DepthPolicy::forbid_exact(bool forbidden) {
  exact_forbidden_ = forbidden;
  if (forbidden && std::exchange(plan_.exact, false))
    plan_.copy_bytes = std::min(copy_before_exact_, most_copy_);
}

}  // namespace prof
