// The input is a file as it is, and also the protobuf inside valid chunks, which a checksum would
// otherwise keep the fuzzer from reaching.
#include <zstd.h>

#include <sstream>

#include "model/shape.h"
#include "store/format.h"
#include "store/reader.h"
#include "views.h"

namespace {

void read_and_report(std::string_view bytes) {
  auto recording = prof::decode_recording(bytes);
  if (!recording || recording->tables.stacks.size() > 10'000 ||
      recording->tables.functions.size() > 10'000 || recording->ranks[0].threads.size() > 1000)
    return;
  const prof::Profile profile = make_profile(std::move(*recording), {});
  for (const char* view : {"", "bottom-up", "ranks", "threads", "gpu"}) {
    prof::cli::Request request{.view = view, .format = "text"};
    std::ostringstream out;
    write_report(out, request, profile, summarize(profile));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  read_and_report({data, size});
  static ZSTD_CCtx* const zstd = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
  std::string chunk(ZSTD_compressBound(size), '\0');
  chunk.resize(ZSTD_compress2(zstd, chunk.data(), chunk.size(), data, size));
  read_and_report(std::string(prof::FileHeader().bytes()) + chunk);
  return 0;
}
