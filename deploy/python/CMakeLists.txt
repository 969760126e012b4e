set(TERCET_PYTHON_DIR lib/python3/dist-packages CACHE STRING
    "Where the Python package is installed, under the prefix")

install(DIRECTORY tercet DESTINATION ${TERCET_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
install(FILES spark_lttb.py DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# The package finds its own library through this link, whatever the prefix is.
cmake_path(ABSOLUTE_PATH TERCET_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE packages)
get_target_property(soversion libtercet SOVERSION)
set(soname libtercet.so.${soversion})
file(RELATIVE_PATH library ${packages}/tercet ${CMAKE_INSTALL_FULL_LIBDIR}/${soname})
file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/${soname} SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${soname} DESTINATION ${TERCET_PYTHON_DIR}/tercet)
