// simulate FILE FOLDER RANKS SECONDS: writes a job of that size on a simulated clock, chunked as
// the recorder would. Samples are drawn from the real recording FILE. Each rank defines its stacks
// as it first meets them, does its own amount of work, and calls one function from a line of its
// own.
#include <filesystem>
#include <future>
#include <iostream>
#include <random>
#include <span>

#include "base/text.h"
#include "model/interning.h"
#include "model/merger.h"
#include "model/profile.h"
#include "record/pace.h"
#include "store/encoder.h"
#include "store/rank_file.h"
#include "store/reader.h"

namespace prof {
namespace {

class Rank {
 public:
  Rank(const Recording& real, int number, int size)
      : real_(real), tables_(real.tables), random_(static_cast<unsigned>(number)), number_(number) {
    RankHeader header = real.ranks[0].header;
    header.run = "simulated";
    header.rank = number;
    header.size = size;
    header.host = fmt::format("node{:05}", number / 128);
    encoder_.begin_rank(header);
    for (const Module& module : std::span(tables_.modules).subspan(1)) encoder_.add(module);
    for (const SourceFile& file : std::span(tables_.files).subspan(1)) encoder_.add(file);
    for (const ThreadInfo& thread : real.ranks[0].threads) encoder_.add(thread);
  }

  std::string run(Nanos length) {
    const RankRecording& real = real_.ranks[0];
    const double speed = std::uniform_real_distribution(0.9, 1.1)(random_);
    Nanos next_flush = flush_interval(0);
    std::string chunks = encoder_.take();
    for (Nanos time = 0; time < length;) {
      const Nanos step = std::min({slice_length(time), next_flush - time, length - time});
      const double share =
          speed * static_cast<double>(step) / static_cast<double>(real.status.wall);
      each_slice(real, [&](const Slice& whole, std::span<const Entry> entries) {
        const auto part = [&](int64_t amount) {
          return static_cast<int64_t>(share * static_cast<double>(amount));
        };
        encoder_.add({whole.thread, 0, time, step, part(whole.kernel), part(whole.unsampled),
                      part(whole.blocked)},
                     draw(entries, share));
      });
      time += step;
      if (time < next_flush && time < length) continue;
      encoder_.set_status(
          {.ending = time < length ? RankStatus::Ending::open : RankStatus::Ending::exited,
           .wall = time,
           .recorder_cpu = time / 300});
      chunks += encoder_.take();
      next_flush = time + flush_interval(time);
    }
    return chunks;
  }

 private:
  std::vector<Entry> draw(std::span<const Entry> entries, double share) {
    std::vector<Entry> drawn;
    for (const Entry& entry : entries) {
      const double expected = share * static_cast<double>(entry.samples);
      const auto samples = static_cast<int64_t>(
          expected + std::sqrt(expected) * noise_(random_) * (expected > 5 ? 1 : 0) +
          chance_(random_));
      if (samples > 0)
        drawn.push_back({stack(entry.stack), samples, samples * real_.ranks[0].header.period});
    }
    combine(drawn);
    return drawn;
  }

  StackId stack(StackId id) {
    return id == 0 ? 0 : intern(stacks_, id, [&] {
      return encoder_.add(Stack{stack(tables_.stacks[id].parent), frame(tables_.stacks[id].frame)});
    });
  }

  FrameId frame(FrameId id) {
    return id < first_code_frame ? id : intern(frames_, id, [&] {
      Frame own = tables_.frames[id];
      if (id == tables_.frames.size() - 1) own.line += static_cast<uint32_t>(number_);
      own.function = intern(functions_, own.function,
                            [&] { return encoder_.add(tables_.functions[own.function]); });
      return encoder_.add(own);
    });
  }

  const Recording& real_;
  const Tables& tables_;
  std::minstd_rand random_;
  std::normal_distribution<> noise_;
  std::uniform_real_distribution<> chance_;
  int number_;
  Encoder encoder_;
  IntMap<uint32_t> stacks_, frames_, functions_;
};

Status simulate(const std::string& source, const std::string& folder, int ranks, Nanos length) {
  auto read = read_recording(source);
  if (!read) return read.error();
  Merger merger({});
  merger.add(std::move(*read));
  const Recording real = merger.take();
  std::filesystem::create_directories(folder);
  const auto write_every_other = [&](int first) -> Status {
    for (int rank = first; rank < ranks; rank += 2) {
      auto file = RankFile::create(folder + "/" + rank_file_name(rank), 0);
      Status written = file ? file->append(Rank(real, rank, ranks).run(length), 0) : file.error();
      if (!written) return written;
    }
    return {};
  };
  auto odd = std::async(std::launch::async, write_every_other, 1);
  const Status even = write_every_other(0);
  return even ? odd.get() : even;
}

}  // namespace
}  // namespace prof

int main(int argc, char** argv) {
  using namespace prof;
  const Status done = argc != 5 ? fail("usage: simulate FILE FOLDER RANKS SECONDS")
                                : simulate(argv[1], argv[2], parse_number<int>(argv[3]).value_or(0),
                                           parse_number<int>(argv[4]).value_or(0) * second);
  if (!done) std::cerr << done.error().message << '\n';
  return done ? 0 : 2;
}
