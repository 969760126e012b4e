foreach(name package spark)
  tercet_test(python.${name} ${Python3_EXECUTABLE} tests/arrow_support.py
              -m unittest -v python.test_${name})
endforeach()
