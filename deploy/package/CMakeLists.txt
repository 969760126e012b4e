install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/NOTICE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tercet authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_DESCRIPTION
    "Queries and samples CSV, JSON and Parquet files and stored tables, in one
process or on workers, with the same bits in every mode. Has the command, the
worker, the C library with its header, and the Python package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_forms.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps cannot see data, nor the libraries that are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "ca-certificates, fonts-dejavu-core, libbrotli1, libcairo2, libcurl4, libgeos-c1v5, \
libmicrohttpd12, libsnappy1v5, libssl3, libzmq5, tzdata")
# Old zone names, which clients still send. Only newer releases have split them off from tzdata.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata-legacy)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3 (>= 3.10)")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
