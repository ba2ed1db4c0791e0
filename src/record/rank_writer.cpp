#include "record/rank_writer.h"

#include <sys/stat.h>

#include <algorithm>

#include "model/merger.h"

namespace prof {
namespace {

uint64_t fingerprint_of(const std::string& path, const Image& built) {
  constexpr off_t largest_source = off_t{16} << 20;
  struct stat status {};
  if (!path.starts_with('/') || path.starts_with("/usr/") || ::stat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode) || status.st_size > largest_source) {
    return SourceFile::unknown;
  }
  if (status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec > built.modified())
    return SourceFile::changed;
  auto text = read_file(path);
  return text ? source_fingerprint(std::move(*text)) : SourceFile::unknown;
}

/// Which nodes lie on the way to any of `rows`.
template <class Rows>
std::vector<bool> ancestors(const Batch& batch, const Rows& rows) {
  std::vector<bool> wanted(batch.nodes.size());
  for (const auto& row : rows) wanted[row.stack] = true;
  for (size_t node = wanted.size() - 1; node > 0; --node) {
    if (wanted[node]) wanted[batch.nodes[node].parent] = true;
  }
  return wanted;
}

}  // namespace

RankWriter::RankWriter(RankFile file, const RankHeader& header, Symbols& symbols, bool read_sources)
    : file_(std::move(file)),
      symbols_(symbols),
      read_sources_(read_sources),
      chains_{truncated_frame, kernel_frame, unknown_frame} {
  sites_[static_cast<uint64_t>(SiteId::truncated)] = {0, 1};
  sites_[static_cast<uint64_t>(SiteId::kernel)] = {1, 1};
  sites_[static_cast<uint64_t>(SiteId::unmapped)] = {2, 1};
  encoder_.begin_rank(header);
}

ModuleId RankWriter::module_id(const Image& image) {
  return intern(modules_, image.id(), [&] {
    if (image.path().starts_with('/') && !symbols_.of(image).readable()) {
      encoder_.add_note(fmt::format(
          "{} was replaced or removed before it could be read, so its code has no names",
          image.path()));
    }
    return encoder_.add(symbols_.of(image).module());
  });
}

FileId RankWriter::file_id(const std::string& path, const Image& image) {
  if (path.empty()) return 0;
  return intern(files_, path, [&] {
    return encoder_.add(
        SourceFile{path, read_sources_ ? fingerprint_of(path, image) : SourceFile::unknown});
  });
}

FunctionId RankWriter::function_id(const Place& place, const Image& image) {
  const ModuleId module = module_id(image);
  const FileId file = file_id(place.defined_in, image);
  return intern(
      functions_, fmt::format("{} {} {} {}", module, file, place.symbol, place.name), [&] {
        return encoder_.add(Function{place.symbol, place.name, module, file, place.defined_at});
      });
}

FrameId RankWriter::frame_id(const Frame& frame) {
  return intern(frame_ids_, frame, [&] {
    frames_.push_back(frame);
    return encoder_.add(frame);
  });
}

StackId RankWriter::stack_id(StackId parent, FrameId frame) {
  return intern(stacks_, pair_key(parent, frame), [&] {
    return encoder_.add(Stack{parent, frame});
  });
}

RankWriter::Chain RankWriter::define_site(const Image& image, const Meaning& meaning) {
  if (meaning.from_symbols_alone && !std::exchange(noted_missing_lines_, true)) {
    encoder_.add_note(
        "some lines and inlined functions are missing: the node was too busy to read the debug "
        "information in time");
  }
  const Chain chain{
      static_cast<uint32_t>(chains_.size()), static_cast<uint32_t>(meaning.places.size()),
      meaning.places.back().line == 0 && meaning.places.size() == 1 ? meaning.offset + 1 : 0};
  for (const Place& place : meaning.places) {
    chains_.push_back(frame_id({function_id(place, image), file_id(place.file, image), place.line,
                                0, &place != &meaning.places.front()}));
  }
  return chain;
}

void RankWriter::prepare(const Batch& batch) {
  std::vector<const Batch::Node*> fresh;
  for (const Batch::Node& node : std::span(batch.nodes).subspan(1)) {
    if (sites_.try_emplace(static_cast<uint64_t>(node.id)).second) fresh.push_back(&node);
  }
  constexpr size_t at_once = 512;  // meanings are bulky
  for (size_t first = 0; first < fresh.size(); first += at_once) {
    std::vector<const Site*> sites;
    for (size_t i = first; i < std::min(first + at_once, fresh.size()); ++i)
      sites.push_back(fresh[i]->site);
    const std::vector<Meaning> meanings = symbols_.look_up(sites);
    for (size_t i = 0; i < sites.size(); ++i) {
      sites_[static_cast<uint64_t>(fresh[first + i]->id)] =
          define_site(*sites[i]->image, meanings[i]);
    }
  }
}

std::vector<StackId> RankWriter::define_stacks(const Batch& batch, const std::vector<bool>& wanted,
                                               bool with_offsets) {
  std::vector<StackId> stacks(batch.nodes.size());
  for (size_t index = 1; index < stacks.size(); ++index) {
    if (!wanted[index]) continue;
    const Batch::Node& node = batch.nodes[index];
    const Chain chain = sites_.at(static_cast<uint64_t>(node.id));
    StackId stack = stacks[node.parent];
    for (FrameId frame : std::span(chains_).subspan(chain.first, chain.count)) {
      if (with_offsets && chain.offset != 0) {
        Frame exact = frames_[frame];
        exact.offset = chain.offset;
        frame = frame_id(exact);
      }
      stack = stack_id(stack, frame);
    }
    stacks[index] = stack;
  }
  return stacks;
}

int64_t RankWriter::add_samples(const Batch& batch) {
  const std::vector<StackId> stacks = define_stacks(batch, ancestors(batch, batch.entries), false);
  int64_t samples = 0;
  auto next = batch.entries.begin();
  for (const Slice& slice : batch.slices) {
    std::vector<Entry> entries(next, next + slice.entries);
    next += slice.entries;
    for (Entry& entry : entries) {
      entry.stack = stacks[entry.stack];
      samples += entry.samples;
    }
    combine(entries);  // addresses on one line are one stack
    encoder_.add(slice, entries);
  }
  return samples;
}

void RankWriter::add_gpu_work(const Batch& batch) {
  for (const std::string& name : batch.gpu_names) encoder_.add_gpu_name(name);
  if (batch.gpu.empty()) return;
  const std::vector<StackId> stacks = define_stacks(batch, ancestors(batch, batch.gpu), true);
  for (GpuWork work : batch.gpu) {
    work.stack = stacks[work.stack];
    encoder_.add(work);
  }
}

Status RankWriter::write(const Batch& batch) {
  // Forgetting only makes the file define a stack again, and keeps our memory flat.
  constexpr size_t most_stacks = 250'000;
  if (stacks_.size() > most_stacks) stacks_.clear();
  prepare(batch);
  for (const ThreadInfo& thread : batch.threads) encoder_.add(thread);
  const int64_t samples = add_samples(batch);
  add_gpu_work(batch);
  for (const std::string& note : batch.notes) encoder_.add_note(note);
  encoder_.set_status(batch.status);
  return file_.append(encoder_.take(), samples);
}

}  // namespace prof
