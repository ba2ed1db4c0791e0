// The CUPTI functions that we call. The library is loaded by hand, so that its absence is a
// message and not a collector that silently fails to load.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_result.h>

#include <array>
#include <string>
#include <vector>

#include "base/result.h"

namespace prof::gpu {

struct Cupti {
  static Result<Cupti> load();
  /// "CUPTI_ERROR_..."
  std::string describe(CUptiResult result) const;
  /// "cudaLaunchKernel", or "" for a number that is no function.
  const std::string& api_name(CUpti_CallbackDomain domain, uint32_t id) const {
    return api_names[api_index(domain, id)];
  }

  static constexpr uint32_t most_functions = 2048;  // in each API
  static constexpr std::array apis{CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API};
  static size_t api_index(CUpti_CallbackDomain domain, uint32_t id) {
    return id >= most_functions ? 0
                                : id + (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? most_functions : 0);
  }
  std::vector<std::string> api_names;

  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiActivityRegisterTimestampCallback) register_clock = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  // These are null where CUPTI does not have them.
  CUptiResult (*trace_driver_call)(CUpti_CallbackId, uint8_t) = nullptr;
  CUptiResult (*trace_runtime_call)(CUpti_CallbackId, uint8_t) = nullptr;
  CUptiResult (*start_openacc)(void*, void*, void*) = nullptr;
};

}  // namespace prof::gpu
