// One offline page. All data reaches it as JSON, and its script writes only text nodes.
#pragma once

#include <ostream>

#include "analysis/summary.h"
#include "analysis/table.h"
#include "compare/comparison.h"
#include "source/remarks.h"

namespace prof {

/// `tables` are shown as they are; everything else on the page follows the selected time range.
void write_html(std::ostream& out, Profile profile, const Summary& summary,
                const std::vector<Table>& tables, Sources& sources, const Remarks& remarks);

/// With a flame graph of the new side, coloured by change.
void write_html(std::ostream& out, const Comparison& comparison);

}  // namespace prof
