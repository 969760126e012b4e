# Unpacks the uPlot that page/package-lock.json pins into UPLOT_DIR. npm only fetches the archive:
# none of it runs during the build, and its checksum is checked here.
set(TERCET_UPLOT_ARCHIVE "" CACHE FILEPATH "A copy of uPlot's npm archive, to build without npm")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/package-lock.json)
file(READ page/package-lock.json lock)
string(JSON version GET "${lock}" packages node_modules/uplot version)
string(JSON integrity GET "${lock}" packages node_modules/uplot integrity)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/uplot-${version})
set(UPLOT_DIR ${folder}/package)
if(EXISTS ${UPLOT_DIR})
  return()
endif()

set(archive ${TERCET_UPLOT_ARCHIVE})
if(NOT archive)
  set(archive ${folder}.tgz)
  execute_process(COMMAND npm pack --prefer-offline --loglevel=error uplot@${version}
                  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE failure OUTPUT_QUIET)
  if(failure)
    message(FATAL_ERROR "`npm pack uplot@${version}` failed: ${failure}\n"
                        "Run it on another machine, and give -DTERCET_UPLOT_ARCHIVE=FILE.")
  endif()
endif()

string(REPLACE "sha512-" "" integrity ${integrity})
execute_process(COMMAND echo ${integrity} COMMAND base64 -d OUTPUT_FILE ${folder}.sha512
                COMMAND_ERROR_IS_FATAL ANY)
file(READ ${folder}.sha512 pinned HEX)
file(SHA512 ${archive} found)
if(NOT found STREQUAL pinned)
  message(FATAL_ERROR "${archive} is not the uPlot ${version} that package-lock.json pins.")
endif()
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder})
