// What the name of a GPU kernel says about where it came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace prof {

struct KernelName {
  std::string function;
  uint32_t line = 0;  // of the offloaded region; 0 if the name does not say
  std::string display;
};

/// Knows NVHPC's OpenMP and OpenACC kernels, clang's and GCC's offloading, and C++ names.
KernelName decode_kernel_name(std::string_view raw);

}  // namespace prof
