// Stands in for libcupti and a driver, on a machine without a GPU. It is compiled against CUPTI's
// own headers, so its functions have their signatures and its records their layouts.
#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>

namespace {

struct Fake {
  CUpti_CallbackFunc callback = nullptr;
  void* user = nullptr;
  std::set<std::pair<int, uint32_t>> enabled;
  CUpti_TimestampCallbackFunc clock = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::recursive_mutex mutex;
  uint8_t* buffer = nullptr;
  size_t size = 0;
  size_t used = 0;
  std::atomic<uint32_t> correlations = 0;
};

Fake& fake() {
  static auto* const instance = new Fake;
  return *instance;
}

constexpr size_t record_size = sizeof(CUpti_ActivityKernel10);

template <class Record>
void add(const Record& record) {
  Fake& f = fake();
  const std::lock_guard lock(f.mutex);
  if (f.used + record_size > f.size) cuptiActivityFlushAll(0);
  size_t most_records = 0;
  if (f.buffer == nullptr) f.request(&f.buffer, &f.size, &most_records);
  std::memcpy(f.buffer + f.used, &record, sizeof record);
  f.used += record_size;
}

template <class Body>
void api_call(CUpti_CallbackDomain domain, uint32_t id, uint32_t correlation, Body body) {
  int result = 0;
  CUpti_CallbackData data{};
  data.correlationId = correlation;
  data.functionReturnValue = &result;
  const uint64_t start = fake().clock();
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    if (fake().enabled.contains({domain, id})) fake().callback(fake().user, domain, id, &data);
    if (site == CUPTI_API_ENTER) body();
  }
  add(CUpti_ActivityAPI{domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME
                                                              : CUPTI_ACTIVITY_KIND_DRIVER,
                        id, start, fake().clock(), 0, 0, correlation, 0});
}

void add_kernel(const char* name, long nanoseconds, uint32_t correlation, uint32_t stream,
                uint32_t graph) {
  CUpti_ActivityKernel10 kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = name;
  kernel.start = fake().clock();
  kernel.end = nanoseconds < 0 ? 0 : kernel.start + static_cast<uint64_t>(nanoseconds);
  kernel.streamId = stream;
  kernel.gridX = 64;
  kernel.blockX = 128;
  kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  kernel.correlationId = correlation;
  kernel.graphId = graph;
  add(kernel);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* user) {
  if (std::getenv("OTHER_CUPTI_CLIENT") != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  fake().callback = callback;
  fake().user = user;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_ERROR_UNKNOWN; }

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  fake().enabled.emplace(domain, id);
  return CUPTI_SUCCESS;
}

/// The real library knows the names without a driver.
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  static const auto real = reinterpret_cast<decltype(&cuptiGetCallbackName)>(
      ::dlsym(::dlopen(PROF_REAL_CUPTI, RTLD_NOW | RTLD_DEEPBIND), "cuptiGetCallbackName"));
  return real(domain, id, name);
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  fake().clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  fake().request = request;
  fake().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + record_size;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  Fake& f = fake();
  const std::lock_guard lock(f.mutex);
  if (f.buffer != nullptr) f.complete(nullptr, 0, f.buffer, f.size, f.used);
  f.buffer = nullptr;
  f.used = 0;
  return CUPTI_SUCCESS;
}

extern "C" CUptiResult cuptiOpenACCInitialize(void*, void*, void*) { return CUPTI_SUCCESS; }
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

// What the test program calls in place of CUDA.

extern "C" void fake_start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path != nullptr)
    reinterpret_cast<int (*)()>(::dlsym(::dlopen(path, RTLD_NOW), "InitializeInjection"))();
}

/// A negative time is a kernel that never ends.
extern "C" void fake_launch(const char* name, long nanoseconds, uint32_t stream,
                            int through_runtime) {
  if (fake().request == nullptr) return;
  const uint32_t correlation = ++fake().correlations;
  const auto driver = [&] {
    api_call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, correlation,
             [&] { add_kernel(name, nanoseconds, correlation, stream, 0); });
  };
  through_runtime != 0
      ? api_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                 correlation, driver)
      : driver();
}

extern "C" void fake_graph_copy_and_region() {
  uint32_t correlation = ++fake().correlations;
  api_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000,
           correlation, [&] {
             for (int node = 0; node < 3; ++node)
               add_kernel("_Z8in_graphv", 1000, correlation, 1, 9);
           });
  correlation = ++fake().correlations;
  api_call(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, correlation,
           [&] {
             const uint64_t start = fake().clock();
             add(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                       .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                       .bytes = 4096,
                                       .start = start,
                                       .end = start + 700,
                                       .correlationId = correlation});
           });
  const uint64_t start = fake().clock();
  add(CUpti_ActivityOpenAccOther{.kind = CUPTI_ACTIVITY_KIND_OPENACC_OTHER,
                                 .eventKind = CUPTI_OPENACC_EVENT_KIND_COMPUTE_CONSTRUCT,
                                 .lineNo = 198,
                                 .start = start,
                                 .end = start + 900,
                                 .srcFile = "/src/swim.f",
                                 .funcName = "calc2"});
}
