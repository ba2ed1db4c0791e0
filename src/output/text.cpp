#include "output/text.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "output/cells.h"

namespace prof {
namespace {

using Kind = Column::Kind;

std::string bold(const std::string& text, const TextStyle& style) {
  return style.emphasis ? "\x1b[1m" + text + "\x1b[0m" : text;
}

std::string time_line(const Summary& s) {
  const auto time = [](Nanos value) { return format_time(static_cast<double>(value)); };
  std::string line = time(s.cpu) + " CPU";
  if (s.wall > 0) line = fmt::format("{} wall, {}", time(s.wall), line);
  constexpr std::array<const char*, activity_count> names{"compute", "MPI", "OpenMP waiting",
                                                          "kernel", "unsampled"};
  std::string parts;
  for (size_t i = 0; i < activity_count; ++i) {
    const double share = percent(s.by_activity[i], s.weight);
    if (share >= 0.05)
      parts += fmt::format("{}{:.1f}% {}", parts.empty() ? "" : ", ", share, names[i]);
  }
  if (!s.is_time) line += fmt::format(", {} {}", format_count(s.weight), s.event);
  if (!parts.empty()) line += " (" + parts + ")";
  if (s.blocked * 100 > s.wall * static_cast<Nanos>(s.ranks))
    line += fmt::format(", {} blocked", time(s.blocked));
  return line;
}

std::string samples_line(const Summary& s) {
  const std::string period =
      s.is_time ? format_time(static_cast<double>(s.period)) : format_count(s.period) + " events";
  if (s.samples == 0)
    return fmt::format("none; {} lost (one is taken every {})", format_count(s.lost_samples),
                       period);
  // Rounded down, so that 100% means all.
  return fmt::format(
      "{}, one every {}; {:.1f}% complete stacks; {} lost; {:.1f}% of {} no known caller",
      format_count(s.samples), period, std::floor(percent(s.complete_samples, s.samples) * 10) / 10,
      format_count(s.lost_samples), percent(s.no_caller, s.weight),
      s.is_time ? "time has" : "events have");
}

/// The cells of a table as text, and how wide each column may be.
class Layout {
 public:
  Layout(const Table& table, const TextStyle& style) : table_(table), style_(style) {
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column& column = table.columns[index];
      if (column.title.empty() || column.kind == Kind::detail) continue;
      size_t width = 0;
      for (const Row& row : table.rows) width = std::max(width, display_width(cell(row, index)));
      if (width > 0) shown_.push_back({index, std::max(width, column.title.size())});
    }
    fit();
  }

  std::string header() const {
    return line(
        [&](size_t index, size_t width) { return shorten(table_.columns[index].title, width); });
  }

  std::string row(const Row& row) const {
    return line([&](size_t index, size_t width) {
      if (table_.columns[index].kind != Kind::name || row.depth == 0)
        return shorten(cell(row, index), width);
      // Past half the width, depth is told by a number.
      const size_t deepest = width / 2;
      const std::string indent = row.depth <= deepest ? std::string(row.depth, ' ')
                                                      : fmt::format("{:>{}} ", row.depth, deepest);
      return indent + shorten(cell(row, index), width - std::min(width, indent.size()));
    });
  }

 private:
  struct Shown {
    size_t index;
    size_t width;
  };

  std::string cell(const Row& row, size_t index) const {
    return format_cell(row.cells[index], table_.columns[index], style_.is_time);
  }

  /// The last column gets the rest. Text before it shrinks, and then numbers go, to leave enough.
  void fit() {
    if (shown_.empty()) return;
    const auto used = [&] {
      size_t sum = 0;
      for (size_t i = 0; i + 1 < shown_.size(); ++i) sum += shown_[i].width + 2;
      return sum;
    };
    const size_t wanted = std::min<size_t>(shown_.back().width, 16);
    for (Shown& column : shown_) {
      if (!is_numeric(table_.columns[column.index]) && &column != &shown_.back())
        column.width = std::min(column.width, std::max<size_t>(style_.width / 4, 8));
    }
    while (shown_.size() > 2 && used() + wanted > style_.width) shown_.erase(shown_.end() - 2);
    shown_.back().width = std::max(style_.width - std::min(used(), style_.width), wanted);
  }

  template <class Text>
  std::string line(Text text_of) const {
    std::string line;
    for (const auto& [index, width] : shown_) {
      const std::string text = text_of(index, width);
      const std::string padding(width - std::min(width, display_width(text)), ' ');
      line += (is_numeric(table_.columns[index]) ? padding + text : text + padding) + "  ";
    }
    return line.erase(line.find_last_not_of(' ') + 1);
  }

  const Table& table_;
  const TextStyle& style_;
  std::vector<Shown> shown_;
};

}  // namespace

std::vector<std::pair<std::string, std::string>> summary_lines(const Summary& s) {
  std::string run = s.run;
  if (s.is_job) {
    const std::string ranks = s.job_size > s.ranks
                                  ? fmt::format("{} of {} ranks", s.ranks, s.job_size)
                                  : counted(s.ranks, "rank");
    run = fmt::format("{} on {}, {}", ranks, counted(s.hosts, "host"), s.run);
  }
  std::vector<std::pair<std::string, std::string>> lines{{"Run", run}, {"Command", s.command}};
  if (!s.filters.empty()) lines.emplace_back("Showing", s.filters);
  lines.emplace_back("Time", time_line(s));
  lines.emplace_back("Samples", samples_line(s));
  const auto add_some = [&](const char* label, const std::vector<std::string>& all) {
    constexpr size_t most = 6;
    for (size_t i = 0; i < std::min(all.size(), most); ++i) lines.emplace_back(label, all[i]);
    if (all.size() > most)
      lines.emplace_back(label,
                         fmt::format("and {} more, which --format json lists", all.size() - most));
  };
  add_some("Warning", s.problems);
  add_some("Note", s.notes);
  return lines;
}

void write_wrapped(std::ostream& out, const std::string& label, const std::string& text,
                   const TextStyle& style) {
  out << bold(label, style);
  size_t column = label.size();
  for (const std::string_view word : split(text, ' ')) {
    const size_t width = display_width(word);
    if (column > label.size() && column + 1 + width > style.width) {
      out << '\n' << std::string(column = label.size(), ' ');
    } else if (column > label.size()) {
      out << ' ';
      ++column;
    }
    out << shorten(std::string(word), style.width - std::min(label.size(), style.width));
    column += width;
  }
  out << '\n';
}

void write_text(std::ostream& out, const Summary& summary, const TextStyle& style) {
  constexpr size_t label_width = 9;
  for (const auto& [label, text] : summary_lines(summary)) {
    write_wrapped(out, fmt::format("{:{}}", label, label_width),
                  label == "Command" ? shorten(text, 2 * (style.width - label_width)) : text,
                  style);
  }
}

void write_text(std::ostream& out, const Table& table, const TextStyle& style) {
  if (table.rows.empty() && table.notes.empty()) return;
  out << '\n';
  if (!table.title.empty()) out << bold(shorten(table.title, style.width), style) << '\n';
  const Layout layout(table, style);
  if (!table.rows.empty()) out << bold(layout.header(), style) << '\n';
  for (const Row& row : table.rows) {
    out << layout.row(row) << '\n';
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column& column = table.columns[index];
      if (column.kind != Kind::detail || column.title.empty()) continue;
      const std::string detail = format_cell(row.cells[index], column, style.is_time);
      for (const std::string_view line : split(detail, '\n')) {
        write_wrapped(out, fmt::format("{:>10} ", column.title), std::string(line), {style.width});
      }
    }
  }
  for (const std::string& note : table.notes) write_wrapped(out, "", note, {style.width});
}

}  // namespace prof
