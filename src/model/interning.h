// Gives equal frames and stacks one id.
#pragma once

#include "base/hash.h"
#include "model/recording.h"

namespace prof {

struct FrameHash {
  size_t operator()(const Frame& frame) const {
    const MixHash mix;
    return mix(mix(pair_key(frame.function, frame.line)) + pair_key(frame.file, frame.offset));
  }
};

/// The id of `key` in `ids`; `define` makes one the first time.
template <class Map, class Key, class Define>
auto intern(Map& ids, const Key& key, Define define) {
  const auto found = ids.find(key);
  if (found != ids.end()) return found->second;
  auto id = define();
  ids.emplace(key, id);
  return id;
}

/// Appends `row` and returns its index.
template <class Row>
uint32_t append(std::vector<Row>& table, Row row) {
  table.push_back(std::move(row));
  return static_cast<uint32_t>(table.size() - 1);
}

/// The hash that SourceFile::fingerprint holds.
inline uint64_t source_fingerprint(std::string text) {
  std::erase(text, '\r');
  return stable_hash(text);
}

}  // namespace prof
