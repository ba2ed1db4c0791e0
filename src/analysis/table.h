// What a view hands to a format: typed columns and rows, with no layout.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"

namespace prof {

struct Column {
  enum class Kind : uint8_t {
    text,
    name,     // may be shortened; indented by the row's depth
    count,    // int64_t
    weight,   // double: nanoseconds or events, as the recording has
    time,     // double: nanoseconds
    percent,  // double
    detail,   // text on lines of its own below the row
  };
  std::string key;    // for JSON and CSV; "" leaves it out of them. Weights and times gain a unit
  std::string title;  // for people; "" leaves it out
  Kind kind = Kind::text;
  bool is_change = false;  // shown with its sign
};

using Cell = std::variant<std::monostate, std::string, int64_t, double>;

inline Cell amount(int64_t value) { return static_cast<double>(value); }

template <class Part, class Whole>
double percent(Part part, Whole whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

struct Row {
  std::vector<Cell> cells;
  uint32_t depth = 0;
};

struct Table {
  std::string key;
  std::string title;
  std::vector<Column> columns;
  std::vector<Row> rows;
  bool is_tree = false;
  std::vector<std::string> notes;
};

/// The name of the row that gathers what a view leaves out.
inline std::string others(std::integral auto count) { return "[" + counted(count, "other") + "]"; }

/// How much a view shows. What it leaves out is gathered in one row.
struct Limits {
  double threshold = 0;  // percent of the whole
  size_t rows = ~size_t{0};

  bool hides(size_t index, int64_t weight, int64_t whole) const {
    return index >= rows || percent(weight, whole) < threshold;
  }
};

}  // namespace prof
