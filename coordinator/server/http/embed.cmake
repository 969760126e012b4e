# Writes the FILES into the C source OUTPUT, as the table that page.h declares. A file is named
# by its path under ROOT, or if it lies elsewhere by its name alone.
set(arrays "")
set(table "")
foreach(path ${FILES})
  file(RELATIVE_PATH name ${ROOT} ${path})
  if(name MATCHES "^\\.\\./")
    get_filename_component(name ${path} NAME)
  endif()
  string(MAKE_C_IDENTIFIER ${name} array)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
  string(APPEND table "    {\"${name}\", ${array}, sizeof ${array}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"coordinator/server/http/routes/page.h\"\n${arrays}"
                     "const tc_page_file tc_page_files[] = {\n${table}    {0}};\n")
