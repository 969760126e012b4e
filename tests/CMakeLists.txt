find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
get_property(layers GLOBAL PROPERTY TERCET_LAYERS)
get_filename_component(shared_dir ${PROJECT_SOURCE_DIR}/../shared ABSOLUTE)

# The tests in which threads share the most, for ThreadSanitizer.
set(threaded_tests
    consistency consistency.chunks consistency.stored sql.workers
    system.busy_server system.cluster system.cluster_stored system.file_scans system.http
    system.json_reader system.large_joins system.object_faults system.pg_hang_up system.pg_protocol
    system.pg_psycopg system.splits system.stream_crashes system.streams system.windows
    system.transactions system.line_protocol system.remote_write system.operation system.users
    system.parquet_tables system.many_files
    unit.admission unit.api unit.cluster_fault unit.file_split unit.load unit.sampling unit.spill)

# tercet_test(NAME COMMAND...) runs from the project's root. Exit status 77 means skipped.
function(tercet_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # A race ends its process at once, since the exit status of a server that is killed tells nothing.
  set(tsan halt_on_error=1:suppressions=${PROJECT_SOURCE_DIR}/tests/tsan-suppressions.txt)
  set(environment TERCET_BUILD=${PROJECT_BINARY_DIR} TERCET_SHARED=${shared_dir}
                  TERCET_SANITIZE=${TERCET_SANITIZE} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
                  PYTHONDONTWRITEBYTECODE=1 TSAN_OPTIONS=${tsan})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
                                          TIMEOUT 600)
  if(name IN_LIST threaded_tests)
    set_tests_properties(${name} PROPERTIES LABELS threaded)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
