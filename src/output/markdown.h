#pragma once

#include <ostream>

#include "compare/comparison.h"

namespace prof {

/// For a pull request. Names are code spans, so nothing in them is markup or a mention.
void write_markdown(std::ostream& out, const Comparison& comparison);

}  // namespace prof
