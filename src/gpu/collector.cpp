// The library that CUDA loads into the program, through CUDA_INJECTION64_PATH.
#include <pthread.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <unordered_map>

#include "base/text.h"
#include "gpu/activities.h"
#include "gpu/launch_stacks.h"

namespace prof::gpu {
namespace {

/// What an API function means to us.
enum class Call : uint8_t {
  other,
  only_asks,
  launches_kernel,
  moves_data_or_graph,
  begins_capture,
  ends_capture
};

Call classify(std::string_view name) {
  name.remove_prefix(name.starts_with("cuda") ? 4 : std::min<size_t>(name.size(), 2));
  if (starts_with_any(name, {"LaunchKernel", "LaunchCooperativeKernel"}))
    return Call::launches_kernel;
  if (starts_with_any(name, {"GraphLaunch", "Memcpy", "Memset"})) return Call::moves_data_or_graph;
  // Runtimes make these around every launch. Timing one would cost many times what it does.
  for (const char* query :
       {"KernelGetName", "GetKernel", "PushCallConfiguration", "PopCallConfiguration",
        "GetLastError", "PeekAtLastError", "GetDevice", "CtxGetCurrent", "CtxGetDevice",
        "DevicePrimaryCtxGetState", "StreamIsCapturing"}) {
    if (name == query) return Call::only_asks;
  }
  if (name.starts_with("StreamBeginCapture")) return Call::begins_capture;
  return name.starts_with("StreamEndCapture") ? Call::ends_capture : Call::other;
}

class Collector {
 public:
  /// Never destroyed, since CUDA calls back while the program exits.
  static Collector& instance() {
    static auto* const collector = new Collector;
    return *collector;
  }

  void start() {
    std::call_once(started_, [this] {
      if (!link_.open()) return;
      if (const Status begun = begin(); !begun) link_.send(Kind::problem, begun.error().message);
    });
  }

  void start_openacc(void* add, void* remove, void* look_up) {
    start();
    if (!running_ || cupti_.start_openacc == nullptr ||
        cupti_.start_openacc(add, remove, look_up) != CUPTI_SUCCESS)
      return;
    for (const auto kind : {CUPTI_ACTIVITY_KIND_OPENACC_DATA, CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH,
                            CUPTI_ACTIVITY_KIND_OPENACC_OTHER}) {
      cupti_.enable(kind);
    }
  }

 private:
  static constexpr size_t buffer_bytes = size_t{1} << 20;
  /// Launches that may be in flight at once without losing their stacks.
  static constexpr size_t correlation_slots = size_t{1} << 20;

  Status check(CUptiResult result, const char* step) const {
    if (result == CUPTI_SUCCESS) return {};
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ||
        result == CUPTI_ERROR_MAX_LIMIT_REACHED) {
      return fail(
          "another CUPTI client, such as Nsight or the program's own profiler, is active; run one "
          "at a time");
    }
    return fail("CUPTI could not {} ({}); check that the driver is as new as the CUDA toolkit",
                step, cupti_.describe(result));
  }

  Status begin() {
    auto cupti = Cupti::load();
    if (!cupti) return cupti.error();
    cupti_ = std::move(*cupti);
    auto stacks = Mapping::shared(-1, correlation_slots * sizeof(uint64_t));
    if (!stacks) return stacks.error();
    stacks_ = std::move(*stacks);
    CUpti_SubscriberHandle subscriber = nullptr;
    if (Status done = check(cupti_.subscribe(&subscriber, on_call, this), "start"); !done)
      return done;
    Status done = enable_activities();
    if (!done) {
      cupti_.unsubscribe(subscriber);
      return done;
    }
    for (const auto domain : Cupti::apis) {
      const auto trace = domain == CUPTI_CB_DOMAIN_DRIVER_API ? cupti_.trace_driver_call
                                                              : cupti_.trace_runtime_call;
      for (uint32_t id = 1; id < Cupti::most_functions; ++id) {
        const Call call = calls_[Cupti::api_index(domain, id)] =
            classify(cupti_.api_name(domain, id));
        if (call == Call::only_asks) {
          if (trace != nullptr) trace(id, 0);
        } else if (call != Call::other) {
          cupti_.enable_callback(1, subscriber, domain, id);
        }
      }
    }
    running_ = true;
    start_flushing();
    ::pthread_atfork(nullptr, nullptr, [] { instance().link_.abandon(); });
    std::atexit([] { instance().finish(); });
    return {};
  }

  Status enable_activities() {
    const auto give_buffer = [](uint8_t** buffer, size_t* size, size_t* most_records) {
      *buffer = static_cast<uint8_t*>(std::malloc(buffer_bytes));
      *size = *buffer != nullptr ? buffer_bytes : 0;
      *most_records = 0;
    };
    const auto take_buffer = [](CUcontext context, uint32_t stream, uint8_t* buffer,
                                size_t /*size*/, size_t used) {
      instance().forward(context, stream, buffer, used);
      std::free(buffer);
    };
    Status done =
        check(cupti_.register_clock([] { return static_cast<uint64_t>(now()); }), "use our clock");
    if (done) done = check(cupti_.register_buffers(give_buffer, take_buffer), "take buffers");
    for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                            CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER}) {
      if (done) done = check(cupti_.enable(kind), "trace");
    }
    return done;
  }

  /// So that a crash loses little. The thread takes none of the program's signals.
  void start_flushing() {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const auto flush_often = [](void* /*unused*/) -> void* {
      Collector& self = instance();
      for (const timespec pause = to_timespec(100 * millisecond);; ::nanosleep(&pause, nullptr)) {
        const std::lock_guard lock(self.flushing_);
        if (!self.running_) return nullptr;
        self.cupti_.flush(0);
      }
    };
    if (::pthread_create(&thread, nullptr, flush_often, nullptr) == 0) ::pthread_detach(thread);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  /// Does not wait for running kernels: the program did not, and one may never end.
  void finish() {
    if (!link_.alive()) return;
    const std::lock_guard lock(flushing_);
    running_ = false;
    cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    link_.send(Kind::goodbye);
  }

  /// The correlation id in the high half, and its stack in the low.
  std::atomic_ref<uint64_t> stack_slot(uint32_t correlation) const {
    return std::atomic_ref(
        reinterpret_cast<uint64_t*>(stacks_.bytes().data())[correlation % correlation_slots]);
  }

  static void on_call(void* collector, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* details) {
    Collector& self = *static_cast<Collector*>(collector);
    const auto& data = *static_cast<const CUpti_CallbackData*>(details);
    const Call call = self.calls_[Cupti::api_index(domain, id)];
    // A runtime call makes driver calls, which share its stack.
    thread_local int depth = 0;
    thread_local uint32_t stack = 0;
    if (data.callbackSite == CUPTI_API_ENTER) {
      const int error = errno;
      if (depth++ == 0) stack = current_stack(self.link_);
      errno = error;
      self.stack_slot(data.correlationId)
          .store(uint64_t{data.correlationId} << 32 | stack, std::memory_order_relaxed);
      return;
    }
    depth = std::max(depth - 1, 0);
    if (depth > 0 || data.functionReturnValue == nullptr) return;
    // The runtime's errors have the same numbers.
    const auto result = *static_cast<const CUresult*>(data.functionReturnValue);
    if (call == Call::ends_capture &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED))
      --self.captures_;
    if (result != CUDA_SUCCESS) return;
    if (call == Call::begins_capture) ++self.captures_;
    // A launch that is captured into a graph runs nothing.
    if (call == Call::launches_kernel && self.captures_ == 0) ++self.link_.counters().launches;
  }

  void forward(CUcontext context, uint32_t stream, uint8_t* buffer, size_t used) {
    const std::lock_guard lock(forwarding_);
    std::vector<Work> packet;
    const auto send = [&] {
      if (!packet.empty() && !link_.send(Kind::work, bytes_of_all(packet)))
        link_.counters().dropped += packet.size();
      packet.clear();
    };
    for (CUpti_Activity* record = nullptr;
         used > 0 && cupti_.next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
      auto activity = read_activity(*record, cupti_);
      if (!activity) continue;
      if (activity->work.start == 0 || activity->work.end < activity->work.start) {
        // A call or region that is still open at the exit is no loss.
        if (activity->correlation != 0) ++link_.counters().dropped;
        continue;
      }
      const auto [name, is_new] = names_.try_emplace(std::move(activity->name), names_.size());
      if (is_new) link_.send(Kind::name, std::string_view(name->first).substr(0, memory_window));
      const uint64_t slot = stack_slot(activity->correlation).load(std::memory_order_relaxed);
      activity->work.name = name->second;
      activity->work.stack = slot >> 32 == activity->correlation ? static_cast<uint32_t>(slot) : 0;
      packet.push_back(activity->work);
      if (packet.size() * sizeof(Work) > PacketSocket::max_packet / 2) send();
    }
    send();
    size_t dropped = 0;
    if (cupti_.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS)
      link_.counters().dropped += dropped;
  }

  std::once_flag started_;
  RecorderLink link_;
  Cupti cupti_;
  std::array<Call, Cupti::apis.size() * Cupti::most_functions> calls_{};
  Mapping stacks_;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> running_ = false;
  std::mutex flushing_;
  std::mutex forwarding_;
  std::unordered_map<std::string, uint32_t> names_;
};

}  // namespace
}  // namespace prof::gpu

// NOLINTNEXTLINE(readability-identifier-naming): CUDA calls it by this name
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  prof::gpu::Collector::instance().start();
  return 1;
}

/// An OpenACC runtime calls this, through ACC_PROFLIB.
extern "C" [[gnu::visibility("default")]] void acc_register_library(void* add, void* remove,
                                                                    void* look_up) {
  prof::gpu::Collector::instance().start_openacc(add, remove, look_up);
}
