#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace prof {

/// One level of what an address means. Strings that are not known are empty.
struct Place {
  std::string symbol;
  std::string name;  // only where decoding the symbol would not give it
  std::string defined_in;
  uint32_t defined_at = 0;
  std::string file;
  uint32_t line = 0;
};

/// The function that holds an address, then those inlined into it there.
struct Meaning {
  std::vector<Place> places;
  uint32_t offset = 0;              // from the function's start
  bool from_symbols_alone = false;  // though there may be debug information
};

}  // namespace prof
