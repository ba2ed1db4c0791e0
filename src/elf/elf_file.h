// An open ELF file. libelf is not thread-safe, so each thread opens its own from the Image.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof {

/// An address as the file's own headers and debug information count them.
enum class FileAddress : uint64_t {};
inline uint64_t raw(FileAddress address) { return static_cast<uint64_t>(address); }

class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
    std::string_view name;
    bool holds(FileAddress address) const { return raw(address) - header.sh_addr < header.sh_size; }
  };

  /// Null unless it is a 64-bit ELF file for this processor. `fd` is not needed afterwards.
  static std::unique_ptr<ElfFile> from_fd(int fd);
  static std::unique_ptr<ElfFile> from_path(const std::string& path);
  static std::unique_ptr<ElfFile> from_bytes(std::string bytes);

  Elf* handle() const { return elf_.get(); }
  std::string_view bytes() const;
  /// Takes the pages that were read out of this process's memory. They return when next needed.
  void release_pages() const;
  /// Raw bytes; empty if there is none.
  std::string_view build_id() const;
  FileAddress entry() const { return entry_; }

  const std::vector<Section>& sections() const { return sections_; }
  /// The section of that name, if it has contents.
  const Section* section(std::string_view name) const;
  /// The PLT section that holds `address`, if any.
  const Section* plt_at(FileAddress address) const;

  std::optional<FileAddress> address_of_offset(uint64_t offset) const;
  std::optional<uint64_t> offset_of_address(FileAddress address) const;
  /// The file's bytes from `address` to the end of its segment.
  std::string_view bytes_at(FileAddress address) const;
  /// The last function start at or before `address` in the index of the unwind tables.
  std::optional<FileAddress> indexed_function_start(FileAddress address) const;

 private:
  static std::unique_ptr<ElfFile> index(std::unique_ptr<ElfFile> file, Elf* elf);
  const GElf_Phdr* segment_at(FileAddress address) const;

  std::string memory_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::vector<GElf_Phdr> segments_;
  std::vector<Section> sections_;
  FileAddress entry_{};
  std::optional<FileAddress> unwind_index_;
};

}  // namespace prof
