if(NOT TARGET tercet_session)
  return()
endif()

include(GNUInstallDirs)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(tercet_cli STATIC ${sources})
target_compile_options(tercet_cli PUBLIC ${TERCET_WARNINGS})
target_link_libraries(tercet_cli PUBLIC tercet_session tercet_output PkgConfig::EDIT)
if(TARGET tercet_coordinator)
  target_link_libraries(tercet_cli PUBLIC tercet_coordinator)
else()
  target_compile_definitions(tercet_cli PRIVATE TERCET_NO_CLUSTER)
endif()

add_executable(tercet main.c)
target_link_libraries(tercet tercet_cli)
install(TARGETS tercet)

# The manual is written by a program, which must be able to run where it is built.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()
