foreach(name package spark)
  tercet_test(python.${name} ${Python3_EXECUTABLE} tests/arrow_support.py
              -m unittest -v python.test_${name})
endforeach()
tercet_test(python.parquet ${Python3_EXECUTABLE} tests/arrow_support.py --no-library
            -m unittest -v python.test_parquet)
