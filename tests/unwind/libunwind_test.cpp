// Our unwinder against libunwind, frame for frame, on this process's own stacks.
#include <alloca.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <regex>
#include <thread>

#include "reference.h"
#include "unwind/unwinder.h"

namespace prof {
namespace {

struct Capture {
  arch::Registers registers;
  std::array<char, 60'000> stack;
  size_t stack_size;
  std::array<uint64_t, 400> expected;
  size_t depth;
};

// The handler may not allocate, so all is made ready for it.
struct Shared {
  std::vector<Capture> captures{400};
  std::atomic<size_t> taken = 0;
  uint64_t stack_end = 0;
} shared;

[[gnu::noinline, gnu::no_sanitize_address]] void capture() {
  if (shared.taken == shared.captures.size()) return;
  Capture& into = shared.captures[shared.taken];
  ucontext_t context;
  ::getcontext(&context);
  into.registers = arch::from_context(context);
  into.stack_size = shared.stack_end - into.registers[arch::sp];
  if (into.stack_size > into.stack.size()) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* from = reinterpret_cast<const volatile char*>(into.registers[arch::sp]);
  for (size_t i = 0; i < into.stack_size; ++i) into.stack[i] = from[i];
  const auto depth = reference::callers(into.expected);
  if (!depth) return;
  into.depth = *depth;
  ++shared.taken;
}

[[gnu::noinline]] void varied_work(size_t round) {
  alignas(64) std::array<char, 300> aligned{};
  void* sized = alloca(16 + round % 2000);
  asm volatile("" : : "r"(sized), "r"(aligned.data()) : "memory");
  std::regex_search(std::to_string(static_cast<double>(round) / 7),
                    std::regex("([0-9]+)\\.(4|2)*8"));
  std::array<int, 50> numbers{};
  std::qsort(numbers.data(), numbers.size(), sizeof(int),
             [](const void*, const void*) { return static_cast<int>(now() % 3) - 1; });
}

void capture_while_working() {
  pthread_attr_t attributes;
  void* low = nullptr;
  size_t size = 0;
  ::pthread_getattr_np(::pthread_self(), &attributes);
  ::pthread_attr_getstack(&attributes, &low, &size);
  ::pthread_attr_destroy(&attributes);
  shared.stack_end = reinterpret_cast<uint64_t>(low) + size;
  capture();  // loads what libunwind needs, outside a handler
  const pthread_t self = ::pthread_self();
  std::thread interrupter([self] {
    for (; shared.taken < shared.captures.size(); ::usleep(300)) ::pthread_kill(self, SIGUSR2);
  });
  for (size_t round = 0; shared.taken < shared.captures.size(); ++round) varied_work(round);
  interrupter.join();
}

}  // namespace

TEST_CASE("every frame agrees with libunwind") {
  shared.taken = 0;
  reference::handle(SIGUSR2, [](int) { capture(); });
  if (GENERATE(false, true)) {
    std::thread(capture_while_working).join();
  } else {
    capture_while_working();
  }
  ImageCatalog images(100);
  AddressSpace space;
  for (const CodeMapping& mapping : proc::code_mappings(::getpid())) {
    space.map({mapping.start, mapping.start + mapping.size, mapping.offset,
               &images.image(::getpid(), mapping)});
  }
  const auto table = std::make_unique<SiteTable>();  // too large for a captured stack
  SiteTable& sites = *table;
  Walk walk;
  size_t compared = 0;
  for (const Capture& taken : shared.captures) {
    StackMemory memory(taken.registers[arch::sp], {taken.stack.data(), taken.stack_size});
    unwind(taken.registers, memory, space, sites, walk);
    // AArch64's PLT has no rules, and other unwinders stop or guess there.
    const auto lacks_rules = [&](const Walk::Frame& frame) {
      const Site& site = sites[frame.site];
      return arch::call_pushes == 0 && sites.file(*site.image) != nullptr &&
             sites.file(*site.image)->plt_at(site.address) != nullptr;
    };
    if (walk.ending == Ending::complete &&
        std::any_of(walk.frames.begin(), walk.frames.end(), lacks_rules))
      continue;
    REQUIRE(walk.ending == Ending::complete);
    REQUIRE(walk.frames.size() == taken.depth + 1);
    for (size_t i = 0; i < taken.depth; ++i, ++compared) {
      const SiteId ours = walk.frames[i + 1].site;
      REQUIRE((ours == sites.find(space, taken.expected[i], false).id ||
               ours == sites.find(space, taken.expected[i], true).id));
    }
    // With less of the stack, the frames that remain are the same.
    const std::vector<Walk::Frame> whole = walk.frames;
    StackMemory part(taken.registers[arch::sp],
                     {taken.stack.data(), (walk.reach - taken.registers[arch::sp]) / 2});
    unwind(taken.registers, part, space, sites, walk);
    REQUIRE(walk.ending == Ending::beyond_copy);
    REQUIRE(walk.frames.back().site == whole[walk.frames.size() - 1].site);
  }
  CHECK(compared > 3000);
}

}  // namespace prof
