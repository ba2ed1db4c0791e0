#pragma once

#include <ostream>

#include "model/profile.h"

namespace prof {

/// pprof's gzip-compressed protobuf. Each sample is labelled with its rank, host and thread.
void write_pprof(std::ostream& out, const Profile& profile);

}  // namespace prof
