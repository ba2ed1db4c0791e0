// Adds the rows of chunks to a Recording, checking every reference and amount.
#pragma once

#include <string_view>

#include "base/result.h"
#include "model/recording.h"

namespace prof {

namespace pb {
class Chunk;
}

class Decoder {
 public:
  /// `memory` bounds what the rows may take, in bytes.
  Decoder(Recording& recording, size_t memory) : recording_(recording), memory_(memory) {}

  /// Rows that a missing chunk defined read as unknown. An error means that the file is not one
  /// that we could have written, and leaves the recording unusable.
  Status add(const pb::Chunk& chunk);

  /// Set when a chunk is missing that may have started another rank.
  void lose_rank() { rank_lost_ = true; }

 private:
  void require(bool condition, const char* problem);
  bool afford(size_t rows, size_t bytes_each);
  template <class Row>
  bool extend(std::vector<Row>& table, uint32_t first, std::initializer_list<int> columns,
              const Row& missing = {});
  int64_t amount(uint64_t count, int64_t unit);

  void add_header(const pb::Chunk& chunk);
  void add_names(const pb::Chunk& chunk);
  void add_stacks(const pb::Chunk& chunk);
  void add_threads(const pb::Chunk& chunk, RankRecording& rank);
  void add_slices(const pb::Chunk& chunk, RankRecording& rank);
  void add_gpu(const pb::Chunk& chunk, RankRecording& rank);
  void add_status(const pb::Chunk& chunk, RankRecording& rank);
  void reach_thread(RankRecording& rank, uint32_t number);
  void reach_stack(StackId stack);

  Recording& recording_;
  size_t memory_;
  std::vector<uint32_t> depths_;
  uint64_t total_ = 0;  // of all amounts in this rank, which keeps every later sum from overflowing
  const char* problem_ = nullptr;
  bool rank_lost_ = false;
};

}  // namespace prof
