# Only libmicrohttpd's headers: microhttpd.c loads it when a server starts.
pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd>=0.9.75)
tercet_layer(http tercet_server tercet_output)
target_include_directories(tercet_http SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})

include(uplot.cmake)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS page/src/*)
list(APPEND page_files ${UPLOT_DIR}/dist/uPlot.iife.min.js ${UPLOT_DIR}/dist/uPlot.min.css)
add_custom_command(OUTPUT page_files.c
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page_files}" -DOUTPUT=page_files.c
                           -DROOT=${CMAKE_CURRENT_SOURCE_DIR}/page/src
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
                   DEPENDS ${page_files} embed.cmake
                   VERBATIM)
target_sources(tercet_http PRIVATE page_files.c)
