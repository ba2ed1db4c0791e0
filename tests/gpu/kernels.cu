// kernels known | many N: for a machine with a GPU. Prints what CUDA's own events measured.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

#define SITE(name, launches, cycles)                                        \
  __attribute__((noinline)) void name(cudaEvent_t start, cudaEvent_t end) { \
    cudaEventRecord(start);                                                 \
    for (int i = 0; i < (launches); ++i) spin<<<1, 32>>>(cycles);           \
    cudaEventRecord(end);                                                   \
    cudaEventSynchronize(end);                                              \
    float milliseconds = 0;                                                 \
    cudaEventElapsedTime(&milliseconds, start, end);                        \
    std::printf(#name " %d %f\n", launches, milliseconds / 1000);           \
  }

SITE(first_site, 10, 20000000)
SITE(second_site, 30, 10000000)
SITE(third_site, 100, 4000000)

int main(int argc, char** argv) {
  spin<<<1, 32>>>(1);
  if (cudaDeviceSynchronize() != cudaSuccess) return 3;
  if (std::strcmp(argv[1], "known") == 0) {
    cudaEvent_t start;
    cudaEvent_t end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    first_site(start, end);
    second_site(start, end);
    third_site(start, end);
    return 0;
  }
  const long launches = argc > 2 ? std::atol(argv[2]) : 1000000;
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < launches; ++i) spin<<<1, 32>>>(0);
  cudaDeviceSynchronize();
  std::printf(
      "%f\n",
      std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
          launches);
  return 0;
}
