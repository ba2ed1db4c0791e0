// kernels known | mixed | many N | exit | _exit | crash: for a machine with a GPU.
#include <cuda.h>
#include <cuda_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#define OWN_FRAME __attribute__((noipa))

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Prints what CUDA's own events measured.
#define SITE(name, launches, cycles)                              \
  OWN_FRAME void name(cudaEvent_t start, cudaEvent_t end) {       \
    cudaEventRecord(start);                                       \
    for (int i = 0; i < (launches); ++i) spin<<<1, 32>>>(cycles); \
    cudaEventRecord(end);                                         \
    cudaEventSynchronize(end);                                    \
    float milliseconds = 0;                                       \
    cudaEventElapsedTime(&milliseconds, start, end);              \
    std::printf(#name " %d %f\n", launches, milliseconds / 1000); \
  }

SITE(first_site, 10, 20000000)
SITE(second_site, 30, 10000000)
SITE(third_site, 100, 4000000)

void known() {
  cudaEvent_t start;
  cudaEvent_t end;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  first_site(start, end);
  second_site(start, end);
  third_site(start, end);
}

OWN_FRAME void on_own_stream() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int i = 0; i < 1000; ++i) spin<<<1, 32, 0, stream>>>(100);
  cudaStreamSynchronize(stream);
}

OWN_FRAME void through_driver() {
  cudaFunction_t function;
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(spin));
  long long cycles = 100;
  void* arguments[] = {&cycles};
  for (int i = 0; i < 7; ++i)
    cuLaunchKernel(function, 2, 3, 4, 32, 1, 1, 0, nullptr, arguments, nullptr);
}

OWN_FRAME void through_graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  for (int i = 0; i < 3; ++i) spin<<<1, 32, 0, stream>>>(100);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  for (int i = 0; i < 5; ++i) cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
}

OWN_FRAME void copy_from_large_frame() {
  char host[1 << 20] = {};
  void* device = nullptr;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  cudaFree(device);
}

void mixed() {
  std::thread first(on_own_stream);
  std::thread second(on_own_stream);
  through_driver();
  through_graph();
  copy_from_large_frame();
  first.join();
  second.join();
}

/// Prints the microseconds that a launch takes, in the fastest batch. A batch fills several of
/// CUPTI's buffers.
void many(long launches) {
  constexpr long batch = 20000;
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (; launches >= batch; launches -= batch) {
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < batch; ++i) spin<<<1, 32>>>(0);
    cudaDeviceSynchronize();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%f\n", best.count() / batch);
}

/// Ends with 100 kernels long finished, and one still running.
void end_abruptly(std::string_view how) {
  for (int i = 0; i < 99; ++i) spin<<<1, 32>>>(100);
  usleep(500000);
  spin<<<1, 32>>>(2000000000);
  if (how == "_exit") _exit(0);
  if (how == "crash") std::abort();
  std::exit(0);
}

int main(int argc, char** argv) {
  spin<<<1, 32>>>(1);
  if (argc < 2 || cudaDeviceSynchronize() != cudaSuccess) return 3;
  const std::string_view mode = argv[1];
  if (mode == "known") {
    known();
  } else if (mode == "mixed") {
    mixed();
  } else if (mode == "many") {
    many(std::atol(argv[2]));
  } else {
    end_abruptly(mode);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
