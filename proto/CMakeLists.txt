foreach(schema recording pprof)
  add_custom_command(OUTPUT ${schema}.pb.cc ${schema}.pb.h DEPENDS ${schema}.proto
    COMMAND ${PROF_PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. ${schema}.proto)
  add_library(proto_${schema} STATIC ${schema}.pb.cc)
  target_include_directories(proto_${schema} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(proto_${schema} PUBLIC lib_protobuf)
endforeach()
