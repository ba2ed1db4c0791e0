#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <string_view>

namespace prof {

/// Spreads a key over all bits, as an open-addressed table needs.
struct MixHash {
  size_t operator()(uint64_t key) const {
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15ULL;
    return key ^ (key >> 29);
  }
};

template <class Value>
using IntMap = tsl::robin_map<uint64_t, Value, MixHash>;

inline uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

/// FNV-1a: the same on every host and build, so it may name folders and go into files.
inline uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325ULL;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3ULL;
  return hash;
}

}  // namespace prof
