find_path(PROF_CUPTI_INCLUDE cupti_activity.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include extras/CUPTI/include)
find_path(PROF_CUDA_INCLUDE cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)
if(NOT PROF_CUPTI_INCLUDE OR NOT PROF_CUDA_INCLUDE OR CMAKE_CROSSCOMPILING OR PROF_FUZZ)
  message(STATUS "Building without the GPU collector; set CUDA_HOME to a toolkit with CUPTI for it")
  return()
endif()

add_library(prof_cupti_headers INTERFACE)
target_include_directories(prof_cupti_headers SYSTEM INTERFACE ${PROF_CUPTI_INCLUDE} ${PROF_CUDA_INCLUDE})

add_library(prof-run-cuda MODULE activities.cpp collector.cpp cupti.cpp launch_stacks.cpp recorder_link.cpp)
target_link_libraries(prof-run-cuda PRIVATE prof_base prof_cupti_headers ${CMAKE_DL_LIBS})
cmake_path(REPLACE_FILENAME PROF_CUPTI_INCLUDE lib64 OUTPUT_VARIABLE cupti_dir)
target_compile_definitions(prof-run-cuda PRIVATE PROF_CUPTI_DIR="${cupti_dir}")
# It lives in other people's programs, so it shares no C++ runtime with them and is never unloaded.
target_link_options(prof-run-cuda PRIVATE -static-libstdc++ -static-libgcc -Wl,-z,nodelete
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(prof-run-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/prof-run)
install(TARGETS prof-run-cuda DESTINATION lib/prof-run)
