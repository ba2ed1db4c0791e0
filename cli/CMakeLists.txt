add_library(prof_cli STATIC command.cpp manual.cpp)
target_link_libraries(prof_cli PUBLIC prof_output prof_store)
target_compile_definitions(prof_cli PRIVATE PROF_VERSION="${PROJECT_VERSION}")

add_library(prof_views STATIC views.cpp)
target_link_libraries(prof_views PUBLIC prof_output prof_store)
target_include_directories(prof_views INTERFACE .)

add_executable(prof-run run.cpp)
target_link_libraries(prof-run PRIVATE prof_record)
add_executable(prof-report report.cpp)
target_link_libraries(prof-report PRIVATE prof_gmon prof_views)
add_executable(prof-diff diff.cpp)

foreach(command prof-run prof-report prof-diff)
  target_link_libraries(${command} PRIVATE prof_cli)
  # A cluster's LD_LIBRARY_PATH often holds an older libstdc++, and relocating libpfm4's tables
  # would take longer than the rest of prof-run's start.
  target_link_options(${command} PRIVATE -static-libstdc++ -static-libgcc -no-pie $<$<BOOL:${PROF_PORTABLE}>:-static>)
  install(TARGETS ${command})
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(TARGET ${command} POST_BUILD BYPRODUCTS ${command}.1 ${command}.bash
      COMMAND ${command} --generate man > ${command}.1
      COMMAND ${command} --generate bash > ${command}.bash)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${command}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${command}.bash RENAME ${command}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  endif()
endforeach()
