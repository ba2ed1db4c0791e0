cmake_minimum_required(VERSION 3.21)
project(prof-run VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Sampling CPU profiler for MPI programs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(PROF_TESTS "Build the tests" OFF)
option(PROF_WERROR "Treat warnings as errors" OFF)
option(PROF_PORTABLE "Link the C library statically too, for the packages" OFF)
option(PROF_FUZZ "Build the fuzzers (needs clang)" OFF)

include(GNUInstallDirs)
include(cmake/Libraries.cmake)

add_library(prof_options INTERFACE)
target_compile_options(prof_options INTERFACE -Wall -Wextra -Wconversion -Wno-missing-field-initializers
                       -ffunction-sections $<$<BOOL:${PROF_WERROR}>:-Werror>)
target_link_options(prof_options INTERFACE -Wl,--gc-sections -Wl,--as-needed)
target_include_directories(prof_options INTERFACE ${PROJECT_SOURCE_DIR}/src)

add_subdirectory(proto)
add_subdirectory(src)
add_subdirectory(cli)
include(cmake/Package.cmake)
if(PROF_TESTS OR PROF_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
