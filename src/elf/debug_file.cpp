#include "elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include <vector>
#include "base/text.h"

namespace prof {
namespace {

constexpr std::string_view debug_root = "/usr/lib/debug";

/// Where a debug file called `name` or with `build_id` may be, as gdb searches.
std::vector<std::string> candidates(const Image& image, std::string_view build_id,
                                    const char* name) {
  std::vector<std::string> paths;
  const std::string folder = image.path().substr(0, image.path().rfind('/') + 1);
  if (!build_id.empty()) {
    std::string hex;
    for (const char byte : build_id) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    paths.push_back(
        fmt::format("{}/.build-id/{}/{}.debug", debug_root, hex.substr(0, 2), hex.substr(2)));
  }
  if (name != nullptr && name[0] == '/') {
    paths.emplace_back(name);
  } else if (name != nullptr) {
    paths.push_back(folder + name);
    paths.push_back(folder + ".debug/" + name);
    paths.push_back(fmt::format("{}{}{}", debug_root, folder, name));
  }
  std::erase(paths, image.path());
  for (size_t i = 0, count = paths.size(); i < count; ++i) paths.push_back(image.root() + paths[i]);
  return paths;
}

uLong checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::unique_ptr<ElfFile> find_debug_file(const Image& image, const ElfFile& file) {
  GElf_Word crc = 0;
  const char* link = dwelf_elf_gnu_debuglink(file.handle(), &crc);
  const std::string_view id = file.build_id();
  for (const std::string& path : candidates(image, id, link)) {
    auto debug = ElfFile::from_path(path);
    if (debug && (id.empty() ? checksum(debug->bytes()) == crc : debug->build_id() == id)) {
      return debug;
    }
  }
  return nullptr;
}

DwarfHandle open_dwarf(const ElfFile* file) {
  if (file == nullptr) return {nullptr, dwarf_end};
  // libdw unpacks every section that has contents, and these are a third of them.
  for (ElfFile::Section section : file->sections()) {
    if (!starts_with_any(section.name, {".debug_loc", ".debug_mac", ".debug_pub"})) continue;
    section.header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section.handle, &section.header);
  }
  return {dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr), dwarf_end};
}

std::unique_ptr<ElfFile> find_shared_debug_file(const Image& image, Dwarf* dwarf) {
  const char* name = nullptr;
  const void* bytes = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);
  if (size <= 0) return nullptr;
  const std::string_view id(static_cast<const char*>(bytes), static_cast<size_t>(size));
  for (const std::string& path : candidates(image, id, name)) {
    auto shared = ElfFile::from_path(path);
    if (shared && shared->build_id() == id) return shared;
  }
  return nullptr;
}

}  // namespace prof
