// The CUPTI functions that we call. The library is loaded by hand, so that its absence is a
// message and not a collector that silently fails to load.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_result.h>

#include <string>

#include "base/result.h"

namespace prof::gpu {

struct Cupti {
  static Result<Cupti> load();
  /// "CUPTI_ERROR_..."
  std::string describe(CUptiResult result) const;

  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiActivityRegisterTimestampCallback) register_clock = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  CUptiResult (*start_openacc)(void*, void*, void*) = nullptr;
};

}  // namespace prof::gpu
