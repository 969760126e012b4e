pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)

tercet_sources(sources)
add_library(tercet_cli STATIC ${sources})
target_compile_options(tercet_cli PUBLIC ${TERCET_WARNINGS})
target_link_libraries(tercet_cli PUBLIC tercet_pg tercet_http tercet_output PkgConfig::EDIT)

add_executable(tercet main.c)
target_link_libraries(tercet tercet_cli)
install(TARGETS tercet)

# The manual is written by a program, which must be able to run where it is built.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()
