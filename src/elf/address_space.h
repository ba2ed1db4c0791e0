// The code that one process has mapped, at one moment.
#pragma once

#include <cstdint>
#include <map>

#include "elf/image.h"

namespace prof {

class AddressSpace {
 public:
  struct Region {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    const Image* image = nullptr;
  };

  /// Adds a region, which replaces whatever it overlaps.
  void map(const Region& region);
  const Region* find(uint64_t address) const;
  const std::map<uint64_t, Region>& regions() const { return regions_; }
  /// Two spaces of equal version hold the same regions, so lookups may be cached by it.
  uint64_t version() const { return version_; }

 private:
  std::map<uint64_t, Region> regions_;  // by end
  uint64_t version_ = 0;
};

}  // namespace prof
