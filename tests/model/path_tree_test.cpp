#include "model/path_tree.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace prof {

TEST_CASE("a path tree numbers paths as a plain map does") {
  const uint32_t labels = GENERATE(2U, 5U, 40U);
  std::mt19937 random(labels);
  PathTree tree;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> plain;
  for (uint32_t step = 0, at = 0; step < 5000; ++step) {
    const std::pair key(random() % 5 == 0 ? 0 : at, static_cast<uint32_t>(random() % labels));
    const auto [entry, is_new] = plain.try_emplace(key, plain.size() + 1);
    at = entry->second;
    REQUIRE(tree.child(key.first, key.second) == std::pair(at, is_new));
    REQUIRE(std::pair(tree.parent(at), tree.label(at)) == key);
  }
}

}  // namespace prof
