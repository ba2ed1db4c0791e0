#include "sampler/budget.h"

#include <algorithm>
#include <bit>

#include "base/clock.h"
#include "sampler/attributes.h"

namespace prof {

size_t wanted_ring_bytes(const Event& event, uint32_t copy_bytes) {
  const size_t samples = event.is_time ? 30 * millisecond / event.period : 240;
  const size_t bytes = std::max<size_t>(samples, 60) * (copy_bytes + sample_overhead);
  return std::min(std::bit_ceil(bytes), size_t{4} << 20);
}

uint32_t copy_limit(size_t ring_bytes) {
  const size_t each = std::max<size_t>(ring_bytes / 16, sample_overhead + 8);
  return static_cast<uint32_t>(std::min<size_t>(each - sample_overhead, max_copy_bytes));
}

RingPlan plan_rings(const Allowance& allowance, size_t wanted_ring) {
  constexpr size_t ceiling = size_t{16} << 20;  // rings are part of the recorder's own memory
  const size_t page = allowance.page;
  const size_t total =
      std::min(ceiling, std::min(allowance.own, ceiling) +
                            allowance.shared / std::max<size_t>(allowance.local_ranks, 1));
  RingPlan plan{.bound_ring = std::max(wanted_ring, page),
                .other_ring = std::max(std::min(wanted_ring, size_t{128} << 10), page)};
  const auto bound = [&] { return allowance.bound_cpus * (plan.bound_ring + page); };
  const auto other = [&] {
    return plan.other_ring == 0 ? 0 : allowance.other_cpus * (plan.other_ring + page);
  };
  while (plan.other_ring > page && other() > total / 8) plan.other_ring /= 2;
  if (other() > total / 2) plan.other_ring = 0;
  while (plan.bound_ring > page && bound() > (total - other()) * 3 / 5) plan.bound_ring /= 2;
  plan.fits = bound() + other() <= total;
  plan.thread_rings = plan.fits ? total - bound() - other() : 0;
  return plan;
}

}  // namespace prof
