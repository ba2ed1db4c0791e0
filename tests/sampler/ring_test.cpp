#include "sampler/ring.h"

#include <catch2/catch.hpp>
#include <random>

#include "base/packets.h"
#include "sampler/attributes.h"
#include "sampler/budget.h"

namespace prof {
namespace {

/// Writes a name record as the kernel would. False if there is no room.
bool write_name(Ring& ring, Nanos time, const std::string& name) {
  std::string body(bytes_of(std::array<pid_t, 2>{1, 2}));
  body += name + std::string(8 - name.size() % 8, '\0');
  body += bytes_of(std::array<int64_t, 3>{0, time, 0});
  const perf_event_header header{PERF_RECORD_COMM, 0,
                                 static_cast<uint16_t>(sizeof header + body.size())};
  auto& control = ring.control();
  if (control.data_head - control.data_tail + header.size > ring.size()) return false;
  for (const char byte : std::string(bytes_of(header)) + body)
    ring.data()[control.data_head++ % ring.size()] = byte;
  return true;
}

}  // namespace

TEST_CASE("records come whole and in order from rings that wrap") {
  std::mt19937 random(1);
  std::vector<Ring> rings;
  std::vector<Ring*> all;
  rings.reserve(3);
  all.reserve(3);
  for (int i = 0; i < 3; ++i)
    all.push_back(&rings.emplace_back(std::move(*Ring::map(-1, 4096, Ring::Source::cpu))));
  RingMerger merger;
  std::vector<std::string> written;
  std::vector<std::string> read;
  for (int round = 0; round < 500; ++round) {
    for (auto count = random() % 60; count > 0; --count) {
      const std::string name = std::to_string(written.size()) + std::string(random() % 200, 'x');
      if (write_name(rings[random() % 3], static_cast<Nanos>(written.size()), name))
        written.push_back(name);
    }
    merger.look(all);
    merger.deliver([&](const Record& record, const Ring&) { read.emplace_back(record.name); });
  }
  CHECK(read == written);
  CHECK(rings[0].position() > 100 * rings[0].size());
}

TEST_CASE("a ring that was full says so once") {
  Ring ring = std::move(*Ring::map(-1, 4096, Ring::Source::doorbell));
  write_name(ring, 0, "one");
  ring.refresh();
  CHECK(!ring.may_have_dropped(100));
  while (write_name(ring, 0, "more")) {
  }
  ring.refresh();
  CHECK(ring.may_have_dropped(100));
  CHECK(!ring.may_have_dropped(100));
}

TEST_CASE("a malformed record does not hang the reader") {
  Ring ring = std::move(*Ring::map(-1, 4096, Ring::Source::cpu));
  ring.control().data_head = 64;
  ring.refresh();
  CHECK(ring.peek().empty());
  CHECK(ring.control().data_tail == 64);
}

TEST_CASE("256 ranks on 256 CPUs stay within their share of locked memory") {
  const size_t own = GENERATE(size_t{64} << 10, size_t{8} << 20, ~size_t{0});
  const size_t bound = GENERATE(1U, 256U);
  const Allowance allowance{4096, 256 * (size_t{516} << 10), own, 256, bound, 256 - bound};
  const RingPlan plan = plan_rings(allowance, size_t{1} << 20);
  // Only unbound ranks with 64 KiB cannot have two pages for each CPU.
  REQUIRE(plan.fits == (bound == 1 || own > size_t{64} << 10));
  if (!plan.fits) return;
  const size_t used = bound * (plan.bound_ring + 4096) +
                      (plan.other_ring == 0 ? 0 : (256 - bound) * (plan.other_ring + 4096)) +
                      plan.thread_rings;
  CHECK(used - std::min(used, own) <= size_t{516} << 10);
  CHECK(used <= size_t{16} << 20);
  CHECK(plan.thread_rings >= size_t{128} << 10);
  if (bound == 1) CHECK(plan.bound_ring >= size_t{256} << 10);
  CHECK(16 * (copy_limit(plan.bound_ring) + sample_overhead) <= plan.bound_ring);
}

TEST_CASE("attributes suit an ordinary user and an old kernel") {
  const Event event = *parse_event("", "125us");
  const perf_event_attr sampling = sampling_attributes(event, {event.period, 4096, false}, {});
  CHECK(sampling.sample_period == 125'000);
  CHECK(sampling.exclude_kernel == 1);
  CHECK(sampling.read_format == 0);
  CHECK(sideband_attributes({}).build_id == 0);
  CHECK(sideband_attributes({}).sample_type == sampling.sample_type);
  for (uint64_t rank = 0; rank < 100; ++rank) {
    CHECK(detune(1'000'000, rank) <= 989'000);
    CHECK(detune(1'000'000, rank) >= 977'000);
    CHECK(detune(10'000, rank) > 10'000);
  }
}

}  // namespace prof
