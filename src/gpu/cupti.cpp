#include "gpu/cupti.h"

#include <dlfcn.h>

#include <cstring>

namespace prof::gpu {

Result<Cupti> Cupti::load() {
  // Records are laid out by major version, so only the one that we were built with will do.
  const std::string name = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  void* library = ::dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) library = ::dlopen((PROF_CUPTI_DIR "/" + name).c_str(), RTLD_NOW);
  if (library == nullptr) {
    return fail(
        "{} cannot be loaded; add the CUDA toolkit's lib64 or extras/CUPTI/lib64 folder to "
        "LD_LIBRARY_PATH",
        name);
  }
  Cupti cupti;
  const char* missing = nullptr;
  const auto find = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(::dlsym(library, symbol));
    if (function == nullptr) missing = symbol;
  };
  find(cupti.subscribe, "cuptiSubscribe");
  find(cupti.unsubscribe, "cuptiUnsubscribe");
  find(cupti.enable_callback, "cuptiEnableCallback");
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  find(callback_name, "cuptiGetCallbackName");
  find(cupti.result_string, "cuptiGetResultString");
  find(cupti.register_clock, "cuptiActivityRegisterTimestampCallback");
  find(cupti.register_buffers, "cuptiActivityRegisterCallbacks");
  find(cupti.enable, "cuptiActivityEnable");
  find(cupti.next_record, "cuptiActivityGetNextRecord");
  find(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  find(cupti.flush, "cuptiActivityFlushAll");
  if (missing != nullptr)
    return fail("{} has no {}; use the one from the CUDA toolkit", name, missing);
  find(cupti.start_openacc, "cuptiOpenACCInitialize");
  find(cupti.trace_driver_call, "cuptiActivityEnableDriverApi");
  find(cupti.trace_runtime_call, "cuptiActivityEnableRuntimeApi");
  cupti.api_names.resize(apis.size() * most_functions);
  for (const auto domain : apis) {
    for (uint32_t id = 1; id < most_functions; ++id) {
      const char* found = nullptr;
      if (callback_name(domain, id, &found) != CUPTI_SUCCESS || found == nullptr) continue;
      // Without "__" before it, and "_v7000" or "_ptsz" after it.
      found += std::strspn(found, "_");
      cupti.api_names[api_index(domain, id)].assign(found, std::strcspn(found, "_"));
    }
  }
  return cupti;
}

std::string Cupti::describe(CUptiResult result) const {
  const char* text = nullptr;
  return result_string(result, &text) == CUPTI_SUCCESS && text != nullptr
             ? text
             : fmt::format("CUPTI error {}", static_cast<int>(result));
}

}  // namespace prof::gpu
