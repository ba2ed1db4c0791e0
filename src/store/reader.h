// Reads a file, recovering what it can from one that is cut short or damaged.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/recording.h"

namespace prof {

/// Fails if nothing can be recovered. Errors do not name the file.
Result<Recording> decode_recording(std::string_view bytes);
Result<Recording> read_recording(const std::string& path);

/// The header of the file's first rank, without reading the rest.
Result<RankHeader> read_rank_header(const std::string& path);

}  // namespace prof
