# A worker that gives wrong answers, for the tests of --verify.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(wrong_worker main.c)
target_compile_options(wrong_worker PRIVATE ${TERCET_WARNINGS})
target_link_libraries(wrong_worker tercet_worker)
