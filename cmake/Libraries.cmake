# prof-run starts once for each rank from a shared file system, so its libraries are linked
# statically and it loads only the C library.
function(prof_static_library name)
  add_library(${name} INTERFACE)
  foreach(library IN LISTS ARGN)
    find_library(PROF_LIB_${library} NAMES lib${library}.a)
    if(NOT PROF_LIB_${library})
      message(FATAL_ERROR "lib${library}.a is missing; scripts/install-packages installs it")
    endif()
    target_link_libraries(${name} INTERFACE ${PROF_LIB_${library}})
  endforeach()
endfunction()

prof_static_library(lib_dw dw elf z lzma bz2 zstd)
prof_static_library(lib_pfm pfm)
prof_static_library(lib_protobuf protobuf-lite)
prof_static_library(lib_zstd zstd)
prof_static_library(lib_z z)
prof_static_library(lib_iberty iberty)
prof_static_library(lib_yaml yaml)

find_package(Threads REQUIRED)
find_program(PROF_PROTOC protoc REQUIRED)
