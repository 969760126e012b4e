# Each test_NAME.py drives the built programs as a user would.
file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "" short_name ${name})
  tercet_test(system.${short_name} ${Python3_EXECUTABLE} -m unittest -v system.${name})
endforeach()
