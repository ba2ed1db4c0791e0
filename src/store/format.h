// The bytes around the chunks, and the limits that a reader enforces. See docs/format.md.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

namespace prof {

inline constexpr uint32_t format_version = 1;
inline constexpr std::string_view file_suffix = ".prof";

inline constexpr size_t max_chunk_bytes = size_t{8} << 20;  // uncompressed
inline constexpr uint32_t max_tree_depth = 1'000'000;       // inlined frames included
inline constexpr size_t max_name_bytes = size_t{16} << 10;

/// The start of every file: a frame that zstd skips, so that `zstd -d` yields the protobuf.
struct FileHeader {
  uint32_t skippable = 0x184d2a50;
  uint32_t length = sizeof(FileHeader) - 8;
  std::array<char, 8> magic{'p', 'r', 'o', 'f', '-', 'r', 'u', 'n'};
  uint32_t version = format_version;
  // The next two are rewritten in place, which works even on a full disk.
  uint32_t write_error = 0;  // errno
  uint64_t unwritten_samples = 0;
  Nanos started = 0;  // since the epoch

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

/// From the start of a file. The error does not name the file.
Result<FileHeader> parse_file_header(std::string_view bytes);
Result<FileHeader> read_file_header(const std::string& path);

}  // namespace prof
