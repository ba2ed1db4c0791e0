#include "store/reader.h"

#include <zstd.h>

#include <memory>

#include "base/file.h"
#include "recording.pb.h"
#include "store/decoder.h"
#include "store/format.h"

namespace prof {
namespace {

constexpr std::string_view frame_magic = "\x28\xb5\x2f\xfd";

/// Scratch space that a thread keeps from file to file.
struct Unpacker {
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> zstd{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string plain;
  std::vector<char> first_block = std::vector<char>(size_t{256} << 10);
  google::protobuf::Arena arena{first_block.data(), first_block.size()};
  pb::Slices slices;  // most of a file: outside the arena, so that its columns keep their capacity
  pb::Chunk* chunk = nullptr;

  /// The size of the good chunk that starts `bytes`, or 0. Charges the work to `allowance`.
  size_t unpack(std::string_view bytes, size_t& allowance) {
    constexpr char has_checksum = 4;  // in the frame header's descriptor
    if (!bytes.starts_with(frame_magic) || bytes.size() < 5 || (bytes[4] & has_checksum) == 0)
      return 0;
    const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
    if (size > max_chunk_bytes) return 0;
    allowance -= std::min<size_t>(allowance, size + 4096);
    const size_t packed = ZSTD_findFrameCompressedSize(
        bytes.data(), std::min(bytes.size(), ZSTD_compressBound(size) + 32));
    if (ZSTD_isError(packed) != 0) return 0;
    plain.resize(size);
    arena.Reset();
    chunk = google::protobuf::Arena::CreateMessage<pb::Chunk>(&arena);
    slices.Clear();
    chunk->unsafe_arena_set_allocated_slices(&slices);
    const bool good =
        ZSTD_decompressDCtx(zstd.get(), plain.data(), size, bytes.data(), packed) == size &&
        chunk->MergeFromString(plain);
    return good ? packed : 0;
  }
};

void note_unwritten(const FileHeader& header, Recording& recording) {
  if (header.write_error == 0) return;
  RankStatus& status = recording.ranks.back().status;
  const auto unwritten =
      static_cast<int64_t>(std::min(header.unwritten_samples, uint64_t{1} << 40));
  status.lost_samples += unwritten;
  recording.damage.push_back(fmt::format("writing stopped ({}) and {} samples were lost",
                                         errno_text(static_cast<int>(header.write_error)),
                                         unwritten));
}

}  // namespace

Result<Recording> decode_recording(std::string_view bytes) {
  const auto header = parse_file_header(bytes);
  if (!header) return header.error();
  // Real files unpack to under 100 times their size, but for small ones with a deep recursion.
  size_t allowance = (size_t{128} << 20) + 256 * bytes.size();
  Recording recording;
  Decoder decoder(recording, allowance);
  thread_local Unpacker unpacker;
  uint64_t expected = 0;
  uint64_t missing = 0;
  size_t good_end = sizeof(FileHeader);
  bool merged = false;
  for (size_t at = good_end; at < bytes.size();) {
    const size_t size = unpacker.unpack(bytes.substr(at), allowance);
    if (allowance == 0) return fail("not a valid recording: it unpacks to far more than one can");
    if (size == 0 || unpacker.chunk->sequence() < expected) {
      at = bytes.find(frame_magic, at + 1);
      continue;
    }
    const pb::Chunk& chunk = *unpacker.chunk;
    merged = merged || (chunk.sequence() > 0 && chunk.has_header());
    if (chunk.sequence() > expected && merged) decoder.lose_rank();
    missing += chunk.sequence() - expected;
    expected = uint64_t{chunk.sequence()} + 1;
    if (Status added = decoder.add(chunk); !added) return added.error();
    good_end = at += size;
  }
  if (recording.ranks.empty()) {
    if (header->write_error != 0) {
      return fail("nothing could be written ({})",
                  errno_text(static_cast<int>(header->write_error)));
    }
    return fail("its first chunk, which says what was recorded, is {}",
                expected == 0 ? "cut short or damaged" : "damaged");
  }
  if (missing > 0) {
    recording.damage.push_back(fmt::format(
        "{} of {} chunks are damaged: their samples are missing, and stacks that they defined show "
        "as [truncated] or [unknown]",
        missing, expected));
  }
  if (good_end < bytes.size() && header->write_error == 0) {
    recording.damage.push_back(
        fmt::format("the last {} bytes are cut short or damaged", bytes.size() - good_end));
  }
  note_unwritten(*header, recording);
  return recording;
}

Result<Recording> read_recording(const std::string& path) {
  constexpr size_t first_look = size_t{256}
                                << 10;  // so that a huge foreign file is refused at once
  auto bytes = read_file(path, first_look);
  if (bytes && bytes->size() == first_look && parse_file_header(*bytes)) bytes = read_file(path);
  return bytes ? decode_recording(*bytes) : bytes.error();
}

Result<RankHeader> read_rank_header(const std::string& path) {
  const auto start = read_file(path, 4096);
  auto recording = start ? decode_recording(*start) : start.error();
  if (!recording) recording = read_recording(path);
  if (!recording) return recording.error();
  return recording->ranks.front().header;
}

}  // namespace prof
