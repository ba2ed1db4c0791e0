#pragma once

#include <ostream>

#include "compare/comparison.h"

namespace prof {

/// One test case for each quantity that was tested; a regression is a failure.
void write_junit(std::ostream& out, const Comparison& comparison);

}  // namespace prof
