// Reports for a terminal or a log.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "analysis/table.h"

namespace prof {

struct TextStyle {
  size_t width = 100;
  bool emphasis = false;  // bold titles, on a terminal
  bool is_time = true;
};

/// What was recorded and how far to trust it, as label and text.
std::vector<std::pair<std::string, std::string>> summary_lines(const Summary& summary);

/// Breaks `text` at spaces. Lines after the first are indented as far as `label` reaches.
void write_wrapped(std::ostream& out, const std::string& label, const std::string& text,
                   const TextStyle& style);
void write_text(std::ostream& out, const Summary& summary, const TextStyle& style);
/// Writes nothing for a table with neither rows nor notes.
void write_text(std::ostream& out, const Table& table, const TextStyle& style);

}  // namespace prof
