#include "unwind/site_table.h"

namespace prof {

SiteTable::Module& SiteTable::module(const Image& image) {
  if (image.id() >= modules_.size()) modules_.resize(image.id() + 1);
  auto& module = modules_[image.id()];
  if (!module) module = std::make_unique<Module>(image);
  return *module;
}

void SiteTable::release_pages() {
  for (const auto& module : modules_) {
    if (module && module->rules.file() != nullptr && std::exchange(module->has_pages, false))
      module->rules.file()->release_pages();
  }
}

SiteTable::Found SiteTable::look_up(const AddressSpace& space, uint64_t pc, bool interrupted) {
  // A call may be the last instruction of its function, so a caller is looked up one byte back.
  const uint64_t address = interrupted ? pc : pc - 1;
  const AddressSpace::Region* region = space.find(address);
  if (region == nullptr) return {SiteId::unmapped, &(*this)[SiteId::unmapped].rule};

  const Image& image = *region->image;
  Module& found = module(image);
  // Generated code has no file, and one site for each region keeps the table from growing with it.
  const uint64_t offset =
      image.path() == "[anonymous]" ? region->start : address - region->start + region->offset;
  const auto [entry, is_new] = found.sites.try_emplace(
      offset << 1 | static_cast<uint64_t>(interrupted), static_cast<SiteId>(sites_.size()));
  if (is_new) {
    constexpr size_t sites_between_releases = 512;
    if (sites_.size() % sites_between_releases == 0) release_pages();
    found.has_pages = true;
    Site& site = sites_.emplace_back(Site{&image, FileAddress{offset}, FileAddress{offset}, {}});
    const ElfFile* file = found.rules.file();
    const auto in_file = file != nullptr ? file->address_of_offset(offset) : std::nullopt;
    if (in_file) site.address = site.function_start = *in_file;
    if (in_file && image.intact()) {
      site.rule = found.rules.described(site.address);
      if (site.rule.kind == Rule::Kind::none) {
        site.rule = found.rules.recognised(site.address, interrupted);
      } else {
        site.function_start = file->indexed_function_start(site.address).value_or(site.address);
      }
    }
  }
  return {entry->second, &(*this)[entry->second].rule};
}

}  // namespace prof
