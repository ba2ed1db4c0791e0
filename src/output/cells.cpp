#include "output/cells.h"

#include <fmt/format.h>

#include <cmath>

#include "base/clock.h"

namespace prof {
namespace {

using Kind = Column::Kind;

bool in_seconds(const Column& column, bool is_time) {
  return column.kind == Kind::time || (column.kind == Kind::weight && is_time);
}

bool continues_character(char c) { return (static_cast<uint8_t>(c) & 0xc0) == 0x80; }

/// Replaces the contents of angle brackets that are `level` deep with dots.
std::string without_arguments(const std::string& name, int level) {
  std::string shorter;
  int depth = 0;
  for (const char c : name) {
    const bool is_operator =
        depth < level && (shorter.ends_with("operator") || shorter.ends_with("operator<"));
    if (c == '>' && depth > 0) --depth;
    if (depth < level) shorter += c;
    if (c == '<' && !is_operator && ++depth == level) shorter += "...";
  }
  return depth == 0 ? shorter : name;
}

}  // namespace

std::string format_time(double nanoseconds) {
  const double size = std::abs(nanoseconds);
  if (size == 0) return "0";
  if (size >= 1e11) return fmt::format("{} s", format_count(std::llround(nanoseconds / 1e9)));
  const auto [unit, name] = size >= 0.9995e9   ? std::pair(1e9, "s")
                            : size >= 0.9995e6 ? std::pair(1e6, "ms")
                            : size >= 0.9995e3 ? std::pair(1e3, "us")
                                               : std::pair(1.0, "ns");
  const int decimals = size >= 99.95 * unit ? 0 : size >= 9.995 * unit ? 1 : 2;
  return fmt::format("{:.{}f} {}", nanoseconds / unit, decimals, name);
}

std::string format_count(int64_t count) {
  return fmt::format("{}{}", count < 0 ? "-" : "",
                     fmt::group_digits(static_cast<uint64_t>(std::abs(count))));
}

std::string format_cell(const Cell& cell, const Column& column, bool is_time) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* count = std::get_if<int64_t>(&cell))
    return *count < 100'000 ? std::to_string(*count) : format_count(*count);
  const auto* number = std::get_if<double>(&cell);
  if (number == nullptr) return "";
  const std::string sign = column.is_change && *number > 0 ? "+" : "";
  if (column.kind == Kind::percent) return fmt::format("{}{:.1f}", sign, *number);
  if (in_seconds(column, is_time)) return sign + format_time(*number);
  return sign + (std::abs(*number) < 100 && *number != std::round(*number)
                     ? fmt::format("{:.2f}", *number)
                     : format_count(std::llround(*number)));
}

size_t display_width(std::string_view text) {
  return fmt::detail::compute_width(fmt::string_view(text.data(), text.size()));
}

std::string shorten(std::string name, size_t width) {
  for (int level = 3; level >= 1 && display_width(name) > width; --level)
    name = without_arguments(name, level);
  if (display_width(name) <= width) return name;
  // A character is never wider than its bytes, so cutting by bytes is safe.
  const size_t room = std::max<size_t>(width, 5) - 3;
  size_t head = room / 3;
  size_t tail = name.size() - std::min(name.size(), room - head);
  while (head > 0 && continues_character(name[head])) --head;
  while (tail < name.size() && continues_character(name[tail])) ++tail;
  return name.substr(0, head) + "..." + name.substr(tail);
}

std::string script_key(const Column& column, bool is_time) {
  if (in_seconds(column, is_time)) return column.key + "_seconds";
  return column.kind == Kind::weight ? column.key + "_events" : column.key;
}

double script_number(double value, const Column& column, bool is_time) {
  if (column.kind == Kind::percent) return std::round(value * 1e4) / 1e4;
  return in_seconds(column, is_time) ? std::round(value * 1e3) / (1e3 * second) : value;
}

}  // namespace prof
