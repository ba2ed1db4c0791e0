#include "store/format.h"

#include "base/cursor.h"
#include "base/file.h"

namespace prof {

Result<FileHeader> parse_file_header(std::string_view bytes) {
  const FileHeader ours;
  const std::string_view signature = ours.bytes().substr(0, offsetof(FileHeader, version));
  if (bytes.size() < sizeof ours && signature.starts_with(bytes.substr(0, signature.size()))) {
    return fail("cut short before its first chunk ({} bytes)", bytes.size());
  }
  const auto header = Cursor(bytes).read<FileHeader>();
  if (header.magic != ours.magic || header.version == 0) {
    return fail("not a prof-run recording; give the folder that prof-run wrote");
  }
  if (header.version > format_version) {
    return fail("written in format version {}, and this build reads up to {}; upgrade prof-run",
                header.version, format_version);
  }
  return header;
}

Result<FileHeader> read_file_header(const std::string& path) {
  const auto bytes = read_file(path, sizeof(FileHeader));
  return bytes ? parse_file_header(*bytes) : bytes.error();
}

}  // namespace prof
