// Recordings built by hand.
#pragma once

#include <map>
#include <random>
#include <string>

#include "base/text.h"
#include "model/interning.h"
#include "model/merger.h"
#include "model/shape.h"

namespace prof::test {

class Builder {
 public:
  Builder& rank(int number, int size = 0, const std::string& run = "run-1") {
    RankRecording& added = recording.ranks.emplace_back();
    added.header = {.run = run,
                    .rank = number,
                    .size = size,
                    .host = fmt::format("node{}", number / 2),
                    .command = {"./app", "input"},
                    .event = "cpu-time",
                    .period = millisecond,
                    .started = 1000 * second};
    added.status = {.ending = RankStatus::Ending::exited};
    added.threads = {{0, 10, 10, "app"}, {1, 10, 11, "worker"}};
    return slice(0, 0, second);
  }

  Builder& slice(uint32_t thread, Nanos start, Nanos length, Weight kernel = 0, Nanos blocked = 0) {
    last().slices.push_back(
        {.thread = thread, .start = start, .length = length, .kernel = kernel, .blocked = blocked});
    last().status.wall = std::max(last().status.wall, start + length);
    return *this;
  }

  /// `frames` is "main:10;solve:20;libm.so.6!exp", where the number is a line of app.f90.
  Builder& add(std::string_view frames, int64_t samples) {
    std::vector<Entry>& entries = last().entries;
    std::vector<Entry> own(entries.end() - last().slices.back().entries, entries.end());
    entries.resize(entries.size() - own.size());
    own.push_back({stack(frames), samples, samples * last().header.period});
    combine(own);
    entries.insert(entries.end(), own.begin(), own.end());
    last().slices.back().entries = static_cast<uint32_t>(own.size());
    return *this;
  }

  StackId stack(std::string_view frames) {
    StackId id = 0;
    for (const std::string_view text : split(frames, ';')) {
      const Stack next{id, frame(text)};
      id = intern(stacks_, pair_key(next.parent, next.frame),
                  [&] { return append(recording.tables.stacks, next); });
    }
    return id;
  }

  RankRecording& last() { return recording.ranks.back(); }
  Profile profile(const Shape& shape = {}) const { return make_profile(recording, shape); }

  Recording recording;

 private:
  FrameId frame(std::string_view text) {
    if (text == "[truncated]" || text == "[kernel]")
      return text == "[kernel]" ? kernel_frame : truncated_frame;
    Tables& tables = recording.tables;
    if (tables.files.size() == 1) tables.files.push_back({"/src/app.f90"});
    const size_t bang = text.find('!');
    const std::string module(bang == std::string_view::npos ? "app" : text.substr(0, bang));
    text.remove_prefix(bang + 1);
    const uint32_t line = parse_number<uint32_t>(text.substr(text.rfind(':') + 1)).value_or(0);
    const std::string symbol(line == 0 ? text : text.substr(0, text.rfind(':')));
    const ModuleId module_id = intern(ids_, "m" + module, [&] {
      return append(tables.modules, Module{"/lib/" + module, 1, module == "app"});
    });
    const FunctionId function = intern(ids_, module + "!" + symbol, [&] {
      return append(tables.functions, Function{symbol, "", module_id});
    });
    return intern(ids_, fmt::format("f{} {}", function, line), [&] {
      return append(tables.frames, Frame{function, line == 0 ? 0U : 1U, line});
    });
  }

  std::map<std::string, uint32_t> ids_;
  IntMap<StackId> stacks_;
};

/// With recursion, truncation, MPI and OpenMP frames in any order.
inline Builder random_recording(std::mt19937& random, int ranks = 3) {
  const std::array<const char*, 10> names{"a:1",
                                          "a:2",
                                          "b:3",
                                          "c",
                                          "d:9",
                                          "libmpi.so.40!PMPI_Send",
                                          "libmpi.so.40!inner",
                                          "libgomp.so.1!GOMP_parallel",
                                          "a._omp_fn.0:5",
                                          "libc.so.6!memcpy"};
  Builder builder;
  for (int rank = 0; rank < ranks; ++rank) {
    builder.rank(rank, ranks);
    for (Nanos slice = 0; slice < 6; ++slice) {
      builder.slice(random() % 2, slice * second, second,
                    static_cast<Weight>(random() % 5) * millisecond,
                    static_cast<Nanos>(random() % 9) * microsecond);
      for (auto entries = random() % 8; entries > 0; --entries) {
        std::string stack = random() % 10 == 0 ? "[truncated]" : "main";
        for (auto depth = random() % 7; depth > 0; --depth)
          stack += std::string(";") + names[random() % names.size()];
        builder.add(stack + (random() % 10 == 0 ? ";[kernel]" : ""),
                    static_cast<int64_t>(1 + random() % 100));
      }
    }
  }
  return builder;
}

}  // namespace prof::test
