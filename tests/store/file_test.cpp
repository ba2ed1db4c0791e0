#include <catch2/catch.hpp>
#include <sstream>

#include "analysis/summary.h"
#include "base/file.h"
#include "output/folded.h"
#include "store/encoder.h"
#include "store/format.h"
#include "store/reader.h"
#include "support/recordings.h"

namespace prof {
namespace {

std::string folded(const Recording& recording) {
  std::ostringstream out;
  write_folded(out, make_profile(recording, {.mpi_internals = true}));
  return out.str();
}

/// As a recorder writes it: chunk N adds a function, its stack and N samples.
std::string streamed_file(std::vector<size_t>& ends) {
  Encoder encoder;
  encoder.begin_rank({.run = "run", .event = "cpu-time", .period = 1000});
  std::string file = std::string(FileHeader().bytes()) + encoder.take();
  ends = {file.size()};
  StackId stack = 0;
  for (int64_t chunk = 1; chunk <= 8; ++chunk) {
    stack = encoder.add(
        Stack{stack, encoder.add(Frame{encoder.add(Function{fmt::format("f{}", chunk)})})});
    encoder.add(Slice{}, std::array{Entry{stack, chunk, chunk * 1000}});
    encoder.set_status(
        {.ending = chunk == 8 ? RankStatus::Ending::exited : RankStatus::Ending::open});
    ends.push_back((file += encoder.take()).size());
  }
  return file;
}

}  // namespace

TEST_CASE("a recording survives encoding") {
  std::mt19937 random(4);
  for (int round = 0; round < 50; ++round) {
    const Recording original = test::random_recording(random).recording;
    const std::string bytes = encode_recording(original);
    const auto decoded = decode_recording(bytes);
    REQUIRE(decoded);
    CHECK(decoded->damage.empty());
    CHECK(folded(*decoded) == folded(original));
    CHECK(decoded->ranks[2].slices.back().blocked == original.ranks[2].slices.back().blocked);
  }
}

TEST_CASE("a file cut at any byte gives its whole chunks, and says that it is cut") {
  std::vector<size_t> ends;
  const std::string file = streamed_file(ends);
  for (size_t size = 0; size < file.size(); ++size) {
    const auto recording = decode_recording(file.substr(0, size));
    const int64_t chunks = std::upper_bound(ends.begin(), ends.end(), size) - ends.begin() - 1;
    REQUIRE(static_cast<bool>(recording) == (chunks >= 0));
    if (!recording) continue;
    const Summary summary = summarize(make_profile(*recording, {}));
    REQUIRE(summary.samples == chunks * (chunks + 1) / 2);
    REQUIRE(!summary.problems.empty());
  }
}

TEST_CASE("a damaged chunk costs only its own samples, and gives no stack a wrong name") {
  std::vector<size_t> ends;
  const std::string file = streamed_file(ends);
  for (size_t at = ends[0]; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] ^= 0x41;
    const auto recording = decode_recording(damaged);
    REQUIRE(recording);
    const int64_t chunk = std::upper_bound(ends.begin(), ends.end(), at) - ends.begin();
    REQUIRE(summarize(make_profile(*recording, {})).samples == 36 - chunk);
    REQUIRE(!recording->damage.empty());
    if (chunk < 8)
      REQUIRE(contains(folded(*recording),
                       fmt::format("[truncated];f{} {}000\n", chunk + 1, chunk + 1)));
  }
}

TEST_CASE("foreign, newer and hostile files are refused") {
  const auto refusal = [](const std::string& bytes) {
    const auto recording = decode_recording(bytes);
    return recording ? "" : recording.error().message;
  };
  CHECK(contains(refusal(std::string(100, 'x')), "not a prof-run recording"));
  CHECK(
      contains(refusal(std::string(FileHeader{.version = format_version + 1}.bytes())), "upgrade"));

  const auto file_of = [](auto fill) {
    Encoder encoder;
    encoder.begin_rank({.period = 1000});
    fill(encoder);
    return std::string(FileHeader().bytes()) + encoder.take();
  };
  CHECK(contains(refusal(file_of([](Encoder& out) {
                   out.add(Slice{}, std::array{Entry{4'000'000'000, 1, 1000}});
                 })),
                 "far more"));
  CHECK(contains(refusal(file_of([](Encoder& out) { out.add(ThreadInfo{4'000'000'000}); })),
                 "far more"));
  CHECK(contains(refusal(file_of([](Encoder& out) {
                   out.add(Slice{}, std::array{Entry{1, int64_t{1} << 59, 0}});
                 })),
                 "out of range"));
  CHECK(contains(refusal(file_of([](Encoder& out) {
                   for (StackId stack = 0; stack <= max_tree_depth;)
                     stack = out.add(Stack{stack, unknown_frame});
                 })),
                 "deeper"));
}

TEST_CASE("a recording of format version 1 opens whole") {
  const auto recording = read_recording(PROF_TEST_DIR "/fixtures/version-1/rank-0.prof");
  REQUIRE(recording);
  CHECK(recording->damage.empty());
  CHECK(folded(*recording) == *read_file(PROF_TEST_DIR "/fixtures/version-1.folded"));
}

}  // namespace prof
