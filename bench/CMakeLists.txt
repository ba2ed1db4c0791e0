add_executable(simulate simulate.cpp)
target_link_libraries(simulate PRIVATE prof_store)
