# Each AREA/test_NAME.py drives the built programs as a user would, as the test system.NAME.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests test_*.py)
foreach(source ${tests})
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" name ${source})
  string(REGEX REPLACE "\\.py$" "" module ${source})
  string(REPLACE "/" "." module ${module})
  tercet_test(system.${name} ${Python3_EXECUTABLE} -m unittest -v ${module})
endforeach()
