// The least that traces kernels with CUPTI, as the floor for the collector's cost.
#include <cupti.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): CUDA calls it by this name
extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t* most_records) {
        *size = size_t{1} << 20;
        *buffer = static_cast<uint8_t*>(std::malloc(*size));
        *most_records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) { std::free(buffer); });
  return cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS ? 1 : 0;
}
