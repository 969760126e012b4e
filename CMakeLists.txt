cmake_minimum_required(VERSION 3.22)
project(tercet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Time-series SQL engine with exact LTTB and M4 downsampling")

option(TERCET_TESTS "Build the tests and benchmarks" ON)
option(TERCET_STRICT "Treat warnings as errors" OFF)
option(TERCET_FUZZ "Build the libFuzzer programs; needs clang" OFF)
set(TERCET_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
# Then the standard is named even where it is the default, as clang-tidy needs.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Assertions stay on: they guard invariants outside the hot loops.
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")
set(CMAKE_CXX_FLAGS_DEBUG "-O1 -g")

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 TERCET_VERSION="${PROJECT_VERSION}")
# Inlined xxHash otherwise reads its input through integer pointers. gcc 14 then drops the store of
# a float that is hashed, and rows go to the wrong shard.
add_compile_definitions(XXH_FORCE_MEMORY_ACCESS=0)
# Fused multiply-adds would make results depend on the processor.
add_compile_options(-ffp-contract=off)
if(TERCET_FUZZ)
  set(TERCET_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link -O1)
endif()
if(TERCET_SANITIZE)
  add_compile_definitions(TERCET_SANITIZED)
  add_compile_options(-fsanitize=${TERCET_SANITIZE} -fno-sanitize-recover=all -g1
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TERCET_SANITIZE})
endif()

# Our own code gets these; generated code does not.
set(TERCET_WARNINGS
    -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
    $<$<BOOL:${TERCET_STRICT}>:-Werror>)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# tercet_sources(VARIABLE) lists the sources in and below the current folder. It leaves out each
# program's main.c, and the sub-folders that have a CMakeLists.txt of their own.
function(tercet_sources variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.cc)
  list(FILTER sources EXCLUDE REGEX "(^|/)main\\.c$")
  file(GLOB others RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other ${others})
    get_filename_component(folder ${other} DIRECTORY)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# tercet_layer(NAME DEPENDENCY...) makes the library tercet_NAME from the current folder.
function(tercet_layer name)
  tercet_sources(sources)
  add_library(tercet_${name} STATIC ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${TERCET_WARNINGS}")
  target_include_directories(tercet_${name} PUBLIC ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR})
  target_link_libraries(tercet_${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY TERCET_LAYERS tercet_${name})
endfunction()

# Each layer uses only those before it.
set(TERCET_LAYER_FOLDERS
    proto core/base core/objects core/data core/sample core/functions core/formats core/store core/output core/sql
    core/plan core/exec core/stream core/session core/net core/api worker coordinator)
foreach(layer ${TERCET_LAYER_FOLDERS})
  if(EXISTS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

add_subdirectory(deploy)

if(TERCET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
