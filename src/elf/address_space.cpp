#include "elf/address_space.h"

#include <atomic>

namespace prof {

void AddressSpace::map(const Region& region) {
  if (region.end <= region.start) return;
  static std::atomic<uint64_t> versions{0};
  version_ = ++versions;
  auto next = regions_.upper_bound(region.start);
  while (next != regions_.end() && next->second.start < region.end) {
    const Region old = next->second;
    next = regions_.erase(next);
    if (old.start < region.start) {
      regions_[region.start] = {old.start, region.start, old.offset, old.image};
    }
    if (old.end > region.end) {
      regions_[old.end] = {region.end, old.end, old.offset + (region.end - old.start), old.image};
    }
  }
  regions_[region.end] = region;
}

const AddressSpace::Region* AddressSpace::find(uint64_t address) const {
  const auto next = regions_.upper_bound(address);
  return next != regions_.end() && next->second.start <= address ? &next->second : nullptr;
}

}  // namespace prof
