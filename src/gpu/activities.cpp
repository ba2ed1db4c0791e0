#include "gpu/activities.h"

#include <array>

#include "base/file.h"
#include "model/recording.h"

namespace prof::gpu {
namespace {

// The newest layouts of CUDA 12.0. Later ones only add fields at the end, and their headers keep
// these in cupti_activity_deprecated.h.
using Kernel = CUpti_ActivityKernel9;
using Copy = CUpti_ActivityMemcpy5;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return *reinterpret_cast<const Record*>(&record);
}

template <class Record>
Activity timed(GpuWork::Kind kind, const Record& record, std::string name) {
  return {{.kind = static_cast<uint32_t>(kind),
           .start = static_cast<int64_t>(record.start),
           .end = static_cast<int64_t>(record.end)},
          std::move(name)};
}

template <class Record>
Activity on_device(GpuWork::Kind kind, const Record& record, std::string name) {
  Activity activity = timed(kind, record, std::move(name));
  activity.work.device = record.deviceId;
  activity.work.stream = record.streamId;
  activity.correlation = record.correlationId;
  return activity;
}

template <class Record>
Activity copy(const Record& record, std::string name) {
  Activity activity = on_device(GpuWork::Kind::copy, record, std::move(name));
  activity.work.bytes = static_cast<int64_t>(record.bytes);
  return activity;
}

Activity kernel(const Kernel& record) {
  Activity activity =
      on_device(GpuWork::Kind::kernel, record, record.name != nullptr ? record.name : "[unknown]");
  const std::array shape{record.gridX,  record.gridY,  record.gridZ,
                         record.blockX, record.blockY, record.blockZ};
  std::copy(shape.begin(), shape.end(), activity.work.shape.begin());
  activity.work.counted = record.graphId == 0 ? 1 : 0;
  return activity;
}

std::string copy_name(uint8_t kind) {
  // In the order of CUpti_ActivityMemcpyKind. An array is memory on the device.
  constexpr std::array<const char*, 11> names{"of unknown direction",
                                              "to device",
                                              "to host",
                                              "to device",
                                              "to host",
                                              "on device",
                                              "on device",
                                              "on device",
                                              "on device",
                                              "on host",
                                              "between devices"};
  return fmt::format("[copy {}]", names[kind < names.size() ? kind : 0]);
}

Activity region(const CUpti_ActivityOpenAcc& record) {
  // In the order of CUpti_OpenAccEventKind.
  constexpr std::array<const char*, 17> names{"event",
                                              "device init",
                                              "device shutdown",
                                              "runtime shutdown",
                                              "launch",
                                              "upload",
                                              "download",
                                              "wait",
                                              "implicit wait",
                                              "compute construct",
                                              "update",
                                              "enter data",
                                              "exit data",
                                              "create",
                                              "delete",
                                              "alloc",
                                              "free"};
  const auto kind = static_cast<size_t>(record.eventKind);
  std::string name = names[kind < names.size() ? kind : 0];
  if (record.funcName != nullptr) name += fmt::format(" in {}", record.funcName);
  if (record.srcFile != nullptr)
    name += fmt::format(" at {}:{}", base_name(record.srcFile), uint32_t{record.lineNo});
  return timed(GpuWork::Kind::region, record, std::move(name));
}

}  // namespace

std::optional<Activity> read_activity(const CUpti_Activity& record, const Cupti& cupti) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return kernel(as<Kernel>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return copy(as<Copy>(record), copy_name(as<Copy>(record).copyKind));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return copy(as<CUpti_ActivityMemcpyPtoP4>(record),
                  copy_name(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP));
    case CUPTI_ACTIVITY_KIND_MEMSET: return copy(as<CUpti_ActivityMemset4>(record), "[memset]");
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: {
      const auto& call = as<CUpti_ActivityAPI>(record);
      const auto domain = record.kind == CUPTI_ACTIVITY_KIND_RUNTIME ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                                     : CUPTI_CB_DOMAIN_DRIVER_API;
      return timed(GpuWork::Kind::api, call, cupti.api_name(domain, call.cbid));
    }
    case CUPTI_ACTIVITY_KIND_OPENACC_DATA:
    case CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH:
    case CUPTI_ACTIVITY_KIND_OPENACC_OTHER: return region(as<CUpti_ActivityOpenAcc>(record));
    default: return std::nullopt;
  }
}

}  // namespace prof::gpu
