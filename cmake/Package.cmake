# The manual, and what scripts/package needs from CPack.
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(NOT PROF_PORTABLE)
  return()
endif()

# The commands contain these libraries, so their licences travel with them.
foreach(package libc6 libstdc++6 libdw-dev libpfm4-dev liblzma-dev libbz2-dev libzstd-dev zlib1g-dev
        libprotobuf-dev libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libyaml-dev
        libboost-dev libiberty-dev robin-map-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package})
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The prof-run authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Records complete call stacks without root, one small file for each rank.")
include(CPack)
