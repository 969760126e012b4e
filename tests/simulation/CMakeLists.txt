# The scheduler and the workers' state machines on a simulated network, with simulated executors.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulation_test ${sources})
target_link_libraries(simulation_test tercet_test_support)
tercet_test(simulation simulation_test)
