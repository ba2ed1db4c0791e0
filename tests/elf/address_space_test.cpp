#include "elf/address_space.h"

#include <catch2/catch.hpp>
#include <random>

namespace prof {

TEST_CASE("later mappings replace what they overlap") {
  std::mt19937 random(2);
  AddressSpace space;
  std::array<uint64_t, 200> offsets{};
  for (uint64_t round = 1; round < 300; ++round) {
    const uint64_t start = random() % 180;
    const uint64_t end = start + random() % 20;
    const AddressSpace before = space;
    space.map({start, end, round * 1000, nullptr});
    CHECK((space.version() != before.version()) == (end > start));
    for (uint64_t address = start; address < end; ++address)
      offsets[address] = round * 1000 + address - start;
    std::array<uint64_t, 200> found{};
    for (uint64_t address = 0; address < found.size(); ++address) {
      if (const auto* region = space.find(address))
        found[address] = region->offset + address - region->start;
    }
    REQUIRE(found == offsets);
  }
}

}  // namespace prof
