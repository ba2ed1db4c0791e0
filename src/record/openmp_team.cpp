#include "record/openmp_team.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.h"
#include "elf/symbol_table.h"
#include "sampler/budget.h"

namespace prof {
namespace {

/// A hit costs about 10 us, so this allowance for each holds the cost near 3%.
constexpr Nanos time_per_hit = 300 * microsecond;
constexpr Nanos burst = 200 * time_per_hit;
/// One of the four debug registers is left for the exact method.
constexpr size_t most_breakpoints = 3;

bool starts_region(std::string_view name) {
  return (name.starts_with("GOMP_parallel") && name != "GOMP_parallel_end") ||
         starts_with_any(name, {"GOMP_teams_reg", "__kmpc_fork_call", "__kmpc_fork_teams"});
}

auto in_runtime(const SiteTable& sites) {
  return [&sites](SiteId id) { return sites[id].image != nullptr && sites[id].image->is_openmp(); };
}

auto in_program(const SiteTable& sites) {
  return [&sites](SiteId id) {
    const Image* image = sites[id].image;
    return image != nullptr && !image->is_openmp() && !image->is_libc();
  };
}

bool same_function(const Site& a, const Site& b) {
  return a.image == b.image && a.function_start == b.function_start;
}

}  // namespace

std::vector<RegionEntries::Entry> RegionEntries::find(const AddressSpace& space, SiteTable& sites) {
  std::set<std::string> called;
  for (const auto& [end, region] : space.regions()) {
    const auto [known, is_new] = called_by_image_.try_emplace(region.image->id());
    if (const auto file = is_new ? region.image->open() : nullptr) {
      for (const auto name : imported_names(*file)) {
        if (starts_region(name)) known.value().emplace_back(name);
      }
    }
    called.insert(known->second.begin(), known->second.end());
  }
  std::vector<Entry> entries;
  for (const std::string& name : called) {
    for (const auto& [end, region] : space.regions()) {
      const ElfFile* file = region.image->is_openmp() ? sites.file(*region.image) : nullptr;
      const auto address = file != nullptr ? find_exported(*file, name) : std::nullopt;
      const auto offset = address ? file->offset_of_address(*address) : std::nullopt;
      if (offset && *offset - region.offset < region.end - region.start) {
        entries.push_back(
            {*offset - region.offset + region.start, name.starts_with("GOMP") ? 0U : 2U});
      }
    }
  }
  return entries;
}

Status OpenMpTeam::arm(pid_t tid, RingSet& rings) {
  const size_t bytes =
      std::clamp(std::bit_floor(rings.spare_bytes() / 4), page_size(), size_t{1} << 20);
  const uint32_t copy = std::min(inherited_copy_bytes, copy_limit(bytes));
  auto first = rings.open(waking_at(breakpoint_attributes(entries_[0].address, copy), bytes / 3),
                          tid, bytes, Ring::Source::breakpoint);
  if (!first) return first.error();
  first_breakpoint_ = std::move(*first);
  for (size_t i = 1; i < entries_.size(); ++i) {
    auto other = PerfEvent::open(breakpoint_attributes(entries_[i].address, copy), tid);
    if (!other || !other->write_to(first_breakpoint_->event())) {
      entries_.resize(i);
      regions_unseen_ = true;
      break;
    }
    other_breakpoints_.push_back(std::move(*other));
  }
  paid_until_ = armed_at_ = now();
  return {};
}

bool OpenMpTeam::adjust(pid_t tid, const AddressSpace& space, SiteTable& sites,
                        RegionEntries& entries, RingSet& rings) {
  const Nanos time = now();
  bool disarm = false;
  if (std::exchange(space_version_, space.version()) != space.version()) {
    auto found = entries.find(space, sites);
    regions_unseen_ = regions_unseen_ || found.size() > most_breakpoints;
    found.resize(std::min(found.size(), most_breakpoints));
    disarm = std::exchange(entries_, found) != found;
  }
  if (first_breakpoint_ && (std::exchange(overflowed_, false) || paid_until_ > time + burst)) {
    if (time - armed_at_ > second) rest_length_ = 0;
    rest_length_ = std::clamp(rest_length_ * 2, 20 * millisecond, 2 * second);
    rest_until_ = time + rest_length_;
    disarm = true;
  }
  if (disarm) {
    other_breakpoints_.clear();
    first_breakpoint_.reset();
    opener_.clear();
  }
  if (!first_breakpoint_ && !entries_.empty() && time >= rest_until_ && !arm(tid, rings)) {
    rest_until_ = time + second;
  }
  return first_breakpoint_ || entries_.empty();
}

void OpenMpTeam::check_for_overflow() {
  if (first_breakpoint_ &&
      first_breakpoint_->ring().may_have_dropped(first_breakpoint_->ring().size() / 16)) {
    overflowed_ = true;
    opener_.clear();
  }
}

void OpenMpTeam::on_region_start(const Record& record, const Path& path, const AddressSpace& space,
                                 SiteTable& sites) {
  paid_until_ = std::max(paid_until_, record.time) + time_per_hit;
  if (std::any_of(path.begin(), path.end() - 1, in_runtime(sites))) {
    regions_unseen_ = true;  // nested: the outer region goes on
    return;
  }
  opener_.clear();
  for (const RegionEntries::Entry& entry : entries_) {
    if (entry.address != record.registers[arch::pc] || path[0] == SiteId::truncated || overflowed_)
      continue;
    opener_ = path;
    body_ =
        &sites[sites.find(space, record.registers[arch::arguments[entry.body_argument]], true).id];
  }
}

void OpenMpTeam::on_own_sample(Nanos time, const Path& path, const AddressSpace& space,
                               SiteTable& sites) {
  if (!opener_.empty() || !first_breakpoint_ || time < armed_at_ || overflowed_) return;
  const auto call = std::find_if(path.begin(), path.end(), in_runtime(sites));
  const auto body = std::find_if(call, path.end(), in_program(sites));
  if (body == path.end() || path[0] == SiteId::truncated) return;
  for (const RegionEntries::Entry& entry : entries_) {
    if (!same_function(sites[sites.find(space, entry.address, true).id], sites[*call])) continue;
    opener_.assign(path.begin(), call + 1);
    body_ = &sites[*body];
  }
}

void OpenMpTeam::graft(Path& path, const SiteTable& sites, bool several_teams) const {
  if (opener_.empty() || path[0] == SiteId::truncated) return;
  const auto body = std::find_if(path.begin(), path.end(), in_program(sites));
  if (body == path.end() || std::none_of(path.begin(), body, in_runtime(sites))) return;
  // A body that ends in a tail call is missing from the stack, so it is compared only when needed.
  if ((several_teams || regions_unseen_) && !same_function(sites[*body], *body_)) return;
  path.insert(path.erase(path.begin(), body), opener_.begin(), opener_.end());
}

}  // namespace prof
