# Each NAME_fuzz.c is a libFuzzer program under TERCET_FUZZ, and otherwise a test that replays
# the inputs in seeds/NAME.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_fuzz$" "" short_name ${name})
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE ${TERCET_WARNINGS})
  target_link_libraries(${name} ${layers})
  if(TERCET_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.c)
    file(GLOB seeds CONFIGURE_DEPENDS seeds/${short_name}/*)
    tercet_test(fuzz.${short_name} ${name} ${seeds})
  endif()
endforeach()
