pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each NAME_test.c is a program; the other files are shared by all of them.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.c)
file(GLOB_RECURSE support CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM support ${tests})

add_library(tercet_test_support STATIC ${support})
target_include_directories(tercet_test_support PUBLIC support)
target_compile_options(tercet_test_support PUBLIC ${TERCET_WARNINGS})
target_link_libraries(tercet_test_support PUBLIC ${layers} PkgConfig::CUNIT PkgConfig::GMP)

foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} tercet_test_support)
  string(REGEX REPLACE "_test$" "" short_name ${name})
  tercet_test(unit.${short_name} ${name})
endforeach()
