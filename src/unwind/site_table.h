// Every distinct code address that a stack has held, with its unwind rule.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "base/hash.h"
#include "elf/address_space.h"
#include "unwind/rule.h"
#include "unwind/rule_reader.h"

namespace prof {

/// Index of a site. The first few stand for frames that are not code.
enum class SiteId : uint32_t { truncated, kernel, unmapped, first_code };

struct Site {
  const Image* image = nullptr;
  /// The sampled instruction or, in a caller, the last byte of the call.
  FileAddress address{};
  /// By the unwind tables; equal to `address` where they do not say.
  FileAddress function_start{};
  Rule rule;
};

class SiteTable {
 public:
  struct Found {
    SiteId id = SiteId::unmapped;
    const Rule* rule = nullptr;
  };

  SiteTable() : sites_(static_cast<size_t>(SiteId::first_code)) {}

  /// `pc` is the next instruction to run: a return address unless the frame was `interrupted`.
  Found find(const AddressSpace& space, uint64_t pc, bool interrupted) {
    const uint64_t key = pc << 1 | static_cast<uint64_t>(interrupted);
    Recent& recent = recent_[MixHash()(key + space.version()) % recent_.size()];
    if (recent.key != key || recent.version != space.version() || pc >> 63 != 0) {
      recent = {key, space.version(), look_up(space, pc, interrupted)};
    }
    return recent.found;
  }

  const Site& operator[](SiteId id) const { return sites_[static_cast<size_t>(id)]; }
  /// Null if the image cannot be read.
  const ElfFile* file(const Image& image) { return module(image).rules.file(); }

 private:
  struct Recent {
    uint64_t key = 0;
    uint64_t version = ~uint64_t{0};
    Found found;
  };
  struct Module {
    explicit Module(const Image& image) : rules(image.open(), &image) {}
    RuleReader rules;
    IntMap<SiteId> sites;
    bool has_pages = false;
  };

  Found look_up(const AddressSpace& space, uint64_t pc, bool interrupted);
  Module& module(const Image& image);
  void release_pages();

  std::deque<Site> sites_;
  std::vector<std::unique_ptr<Module>> modules_;  // by image id
  std::array<Recent, 2048> recent_{};
};

}  // namespace prof
