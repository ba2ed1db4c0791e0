// Splitting, parsing and cleaning of text.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace prof {

/// The pieces between separators. A separator at the very end starts no further piece.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// The whole of `text` as a number, or nothing.
template <class T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// "125us", "1.5 s", "10m". A bare number is in `default_unit`.
Result<Nanos> parse_duration(std::string_view text, Nanos default_unit);

/// A set of numbers written as "0,8-15".
class NumberSet {
 public:
  static Result<NumberSet> parse(std::string_view text);
  bool contains(int64_t number) const;
  int least() const { return std::min_element(ranges_.begin(), ranges_.end())->first; }
  /// The members in order. For small sets, such as CPUs.
  std::vector<int> members() const;

 private:
  std::vector<std::pair<int, int>> ranges_;
};

/// Sorted numbers as "0-3,8", cut with "..." after a few ranges.
std::string format_ranges(const std::vector<int>& sorted);

/// "1 run", "2 runs".
inline std::string counted(std::integral auto count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The words joined by spaces, quoted where a shell would need it.
std::string shell_words(const std::vector<std::string>& words);

/// Valid UTF-8 with no control or direction characters: each offending byte becomes "\xNN".
std::string printable(std::string_view text);

}  // namespace prof
