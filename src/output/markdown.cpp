#include "output/markdown.h"

#include "base/text.h"
#include "output/cells.h"

namespace prof {
namespace {

std::string code(const std::string& text, bool in_table) {
  if (text.empty()) return "";
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  std::string escaped;
  for (const char c : text) {
    if (c == '|' && in_table) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  const std::string pad = fence.size() > 1 ? " " : "";
  return fence + pad + escaped + pad + fence;
}

void write_table(std::ostream& out, const Table& table, bool is_time) {
  if (table.rows.empty()) return;
  out << "\n**" << table.title << "**\n\n|";
  std::string rule = "\n|";
  for (const Column& column : table.columns) {
    if (column.title.empty()) continue;
    out << ' ' << column.title << " |";
    rule += is_numeric(column) ? " ---: |" : " --- |";
  }
  out << rule << '\n';
  for (const Row& row : table.rows) {
    out << '|';
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column& column = table.columns[index];
      const std::string text = format_cell(row.cells[index], column, is_time);
      if (!column.title.empty())
        out << ' ' << (is_numeric(column) ? text : code(text, true)) << " |";
    }
    out << '\n';
  }
}

}  // namespace

void write_markdown(std::ostream& out, const Comparison& comparison) {
  out << "### prof-diff: " << (comparison.regressed ? "regression" : "no regression") << '\n';
  for (const Table& table : comparison.tables) write_table(out, table, comparison.is_time);
  out << '\n';
  for (const auto& [label, text] : comparison.lines)
    out << "- " << label << ": " << code(text, false) << '\n';
}

}  // namespace prof
