// Turns one rank's batches into chunks of its file. Runs on the writing thread alone.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "model/interning.h"
#include "record/batch.h"
#include "record/symbols.h"
#include "store/encoder.h"
#include "store/rank_file.h"

namespace prof {

class RankWriter {
 public:
  /// Only one rank of a job need `read_sources`, to let a report tell if they change later.
  RankWriter(RankFile file, const RankHeader& header, Symbols& symbols, bool read_sources);

  const std::string& path() const { return file_.path(); }
  /// Looks up the batch's new sites, which is most of the work. `write` does so if need be.
  void prepare(const Batch& batch);
  /// Returns only the first failure.
  Status write(const Batch& batch);
  Status close() { return file_.close(); }

 private:
  struct Chain {  // the frames of one site, in `chains_`
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t offset = 0;  // within its function, if it has no line
  };

  Chain define_site(const Image& image, const Meaning& meaning);
  ModuleId module_id(const Image& image);
  FileId file_id(const std::string& path, const Image& image);
  FunctionId function_id(const Place& place, const Image& image);
  FrameId frame_id(const Frame& frame);
  StackId stack_id(StackId parent, FrameId frame);
  std::vector<StackId> define_stacks(const Batch& batch, const std::vector<bool>& wanted,
                                     bool with_offsets);
  int64_t add_samples(const Batch& batch);
  void add_gpu_work(const Batch& batch);

  RankFile file_;
  Encoder encoder_;
  Symbols& symbols_;
  bool read_sources_;
  bool noted_missing_lines_ = false;
  IntMap<ModuleId> modules_;
  std::unordered_map<std::string, FileId> files_;
  std::unordered_map<std::string, FunctionId> functions_;
  tsl::robin_map<Frame, FrameId, FrameHash> frame_ids_;
  std::vector<Frame> frames_{first_code_frame};
  IntMap<Chain> sites_;
  std::vector<FrameId> chains_;
  IntMap<StackId> stacks_;
};

}  // namespace prof
