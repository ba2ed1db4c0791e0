#include "base/text.h"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cmath>

namespace prof {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](auto prefix) { return text.starts_with(prefix); });
}

Result<Nanos> parse_duration(std::string_view text, Nanos default_unit) {
  const std::array<std::pair<std::string_view, Nanos>, 10> units{{{"", default_unit},
                                                                  {"ns", 1},
                                                                  {"us", microsecond},
                                                                  {"\u00b5s", microsecond},
                                                                  {"\u03bcs", microsecond},
                                                                  {"ms", millisecond},
                                                                  {"s", second},
                                                                  {"m", 60 * second},
                                                                  {"min", 60 * second},
                                                                  {"h", 3600 * second}}};
  const std::string_view number = trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  std::string unit(trim(number.substr(static_cast<size_t>(end - number.data()))));
  for (char& c : unit) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const auto& [name, length] : units) {
    const double total = value * static_cast<double>(length);
    if (error == std::errc{} && name == unit && total >= 0 && total < 4e18) {
      return static_cast<Nanos>(std::llround(total));
    }
  }
  return fail("'{}' is not a time; write a number with ns, us, ms, s, m or h", text);
}

Result<NumberSet> NumberSet::parse(std::string_view text) {
  NumberSet set;
  const Error malformed = fail("'{}' is not a list of numbers; write it like 0,8-15", text);
  for (const std::string_view piece : split(trim(text), ',')) {
    const size_t dash = piece.find('-');
    const auto first = parse_number<int>(trim(piece.substr(0, dash)));
    const auto last =
        dash == std::string_view::npos ? first : parse_number<int>(trim(piece.substr(dash + 1)));
    if (!first || !last || *last < *first) return malformed;
    set.ranges_.emplace_back(*first, *last);
  }
  if (set.ranges_.empty()) return malformed;
  return set;
}

bool NumberSet::contains(int64_t number) const {
  return std::any_of(ranges_.begin(), ranges_.end(), [&](const auto& range) {
    return range.first <= number && number <= range.second;
  });
}

std::vector<int> NumberSet::members() const {
  std::vector<int> all;
  for (const auto& [first, last] : ranges_) {
    for (int number = first; number <= last; ++number) all.push_back(number);
  }
  return all;
}

std::string format_ranges(const std::vector<int>& sorted) {
  constexpr int most_ranges = 8;
  std::string text;
  int ranges = 0;
  for (size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
    if (++ranges > most_ranges) return text + ",...";
    while (last + 1 < sorted.size() && sorted[last + 1] - sorted[last] <= 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", sorted[first]);
    if (sorted[last] != sorted[first]) text += fmt::format("-{}", sorted[last]);
  }
  return text;
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  return line;
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string clean;
  clean.reserve(text.size());
  for (const char *at = text.begin(), *next = at; at != text.end(); at = next) {
    const utf::code_point c = utf::utf_traits<char>::decode(next, text.end());
    const bool hidden = c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
                        (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
    if (hidden || c == utf::illegal || c == utf::incomplete) {
      clean += fmt::format("\\x{:02x}", static_cast<uint8_t>(*at));
      next = at + 1;
    } else {
      clean.append(at, next);
    }
  }
  return clean;
}

}  // namespace prof
