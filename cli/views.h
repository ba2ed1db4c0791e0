// Which tables answer each --view, and which writer each --format is.
#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "analysis/summary.h"
#include "output/text.h"
#include "source/remarks.h"

namespace prof::cli {

struct Request {
  std::string view;  // "" for the first screen
  std::string format;
  std::optional<double> threshold;
  std::optional<size_t> limit;
  bool call_sites = false;
  std::vector<std::string> source_dirs;
  Remarks remarks;
  TextStyle style;

  bool for_people() const { return format == "text" || format == "html"; }
  Limits limits(size_t rows_for_people) const;
};

void write_tables(std::ostream& out, const Request& request, const Summary& summary,
                  const std::vector<Table>& tables);
void write_report(std::ostream& out, Request& request, Profile profile, Summary summary);

}  // namespace prof::cli
