#include "sampler/ring.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  prof::Record record;
  prof::parse_record({data, size}, record);
  prof::Ring ring = std::move(*prof::Ring::map(-1, 4096, prof::Ring::Source::cpu));
  std::copy_n(data, std::min(size, ring.size()), ring.data().begin());
  prof::RingMerger merger;
  for (int lap = 0; lap < 3; ++lap) {
    ring.control().data_head += size % ring.size();
    merger.look(std::array{&ring});
    merger.deliver([](const prof::Record&, const prof::Ring&) {});
  }
  return 0;
}
