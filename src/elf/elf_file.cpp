#include "elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/arch.h"
#include "base/cursor.h"
#include "base/file.h"

namespace prof {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

}  // namespace

std::unique_ptr<ElfFile> ElfFile::from_fd(int fd) {
  start_libelf();
  Elf* elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
  if (elf != nullptr) elf_cntl(elf, ELF_C_FDDONE);
  return index(std::make_unique<ElfFile>(), elf);
}

std::unique_ptr<ElfFile> ElfFile::from_path(const std::string& path) {
  const auto fd = Fd::open(path, O_RDONLY | O_NONBLOCK);
  return fd ? from_fd(fd->get()) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::from_bytes(std::string bytes) {
  start_libelf();
  auto file = std::make_unique<ElfFile>();
  file->memory_ = std::move(bytes);
  Elf* elf = elf_memory(file->memory_.data(), file->memory_.size());
  return index(std::move(file), elf);
}

std::unique_ptr<ElfFile> ElfFile::index(std::unique_ptr<ElfFile> file, Elf* elf) {
  file->elf_.reset(elf);
  GElf_Ehdr header;
  if (gelf_getehdr(elf, &header) == nullptr || header.e_machine != arch::elf_machine ||
      gelf_getclass(elf) != ELFCLASS64) {
    return nullptr;
  }
  file->entry_ = FileAddress{header.e_entry};
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD) file->segments_.push_back(segment);
    if (segment.p_type == PT_GNU_EH_FRAME) file->unwind_index_ = FileAddress{segment.p_vaddr};
  }
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Section section; (section.handle = elf_nextscn(elf, section.handle)) != nullptr;) {
    if (gelf_getshdr(section.handle, &section.header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, section.header.sh_name);
    section.name = name != nullptr ? name : "";
    if (section.header.sh_type != SHT_NOBITS) file->sections_.push_back(section);
  }
  return file;
}

std::string_view ElfFile::bytes() const {
  size_t size = 0;
  const char* start = elf_rawfile(handle(), &size);
  return {start, size};
}

void ElfFile::release_pages() const {
  const std::string_view mapped = bytes();  // read-only, so there are no changes to lose
  if (memory_.empty()) ::madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED);
}

std::string_view ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &id);
  if (size <= 0) return {};
  return {static_cast<const char*>(id), static_cast<size_t>(size)};
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name) return &section;
  }
  return nullptr;
}

const ElfFile::Section* ElfFile::plt_at(FileAddress address) const {
  for (const Section& section : sections_) {
    if (section.holds(address) && (section.name.starts_with(".plt") || section.name == ".iplt")) {
      return &section;
    }
  }
  return nullptr;
}

std::optional<FileAddress> ElfFile::address_of_offset(uint64_t offset) const {
  for (const GElf_Phdr& segment : segments_) {
    if (offset - segment.p_offset < segment.p_filesz) {
      return FileAddress{offset - segment.p_offset + segment.p_vaddr};
    }
  }
  return std::nullopt;
}

const GElf_Phdr* ElfFile::segment_at(FileAddress address) const {
  for (const GElf_Phdr& segment : segments_) {
    if (raw(address) - segment.p_vaddr < segment.p_filesz) return &segment;
  }
  return nullptr;
}

std::optional<uint64_t> ElfFile::offset_of_address(FileAddress address) const {
  const GElf_Phdr* segment = segment_at(address);
  if (segment == nullptr) return std::nullopt;
  return raw(address) - segment->p_vaddr + segment->p_offset;
}

std::string_view ElfFile::bytes_at(FileAddress address) const {
  const GElf_Phdr* segment = segment_at(address);
  if (segment == nullptr) return {};
  const uint64_t into = raw(address) - segment->p_vaddr;
  return Cursor(bytes()).skip(segment->p_offset).skip(into).take(segment->p_filesz - into);
}

std::optional<FileAddress> ElfFile::indexed_function_start(FileAddress address) const {
  if (!unwind_index_) return std::nullopt;
  Cursor cursor(bytes_at(*unwind_index_));
  const auto [version, pointer, counter, entries] = cursor.read<std::array<uint8_t, 4>>();
  // Every linker writes these encodings.
  if (version != 1 || (pointer & 7) != DW_EH_PE_udata4 || counter != DW_EH_PE_udata4 ||
      entries != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    return std::nullopt;
  }
  const size_t count = cursor.skip(4).read<uint32_t>();
  const std::string_view table = cursor.take(count * 8);
  std::optional<FileAddress> best;
  for (size_t low = 0, high = table.size() / 8; low < high;) {
    const size_t middle = (low + high) / 2;
    const auto distance = Cursor(table).skip(middle * 8).read<int32_t>();
    const FileAddress start{raw(*unwind_index_) + static_cast<uint64_t>(distance)};
    if (start <= address) {
      best = start;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return best;
}

}  // namespace prof
