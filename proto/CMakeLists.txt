pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_dir})
foreach(message ${messages})
  string(REPLACE ".proto" ".pb-c" stem ${generated_dir}/${message})
  add_custom_command(OUTPUT ${stem}.c ${stem}.h
                     COMMAND ${PROTOC_C} --c_out=${generated_dir} ${message}
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                     DEPENDS ${PROJECT_SOURCE_DIR}/${message})
  list(APPEND generated ${stem}.c)
endforeach()

add_library(tercet_proto STATIC ${generated})
target_include_directories(tercet_proto SYSTEM PUBLIC ${generated_dir})
target_link_libraries(tercet_proto PUBLIC PkgConfig::PROTOBUF_C)
