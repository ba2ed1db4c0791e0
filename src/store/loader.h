// Reads all the files of some runs, in parallel, into one Recording.
#pragma once

#include <functional>
#include <span>

#include "model/merger.h"
#include "store/catalog.h"

namespace prof {

/// Called now and then, on the caller's thread.
using Progress = std::function<void(size_t files_read, size_t files)>;

/// Ranks come in order of run and number. A file that cannot be read is named in the result's
/// `damage`, and is an error only if none can. A launcher's own time is left out where it has
/// ranks.
Result<Recording> load_runs(std::span<const Run> runs, const Selection& selection,
                            const Progress& progress = {});

}  // namespace prof
