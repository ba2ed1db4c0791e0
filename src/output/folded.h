#pragma once

#include <ostream>

#include "model/profile.h"

namespace prof {

/// "outer;...;leaf WEIGHT", one line for each distinct stack, in order of names.
void write_folded(std::ostream& out, const Profile& profile);

}  // namespace prof
