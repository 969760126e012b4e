foreach(mode Standalone OneThread SmallMemory Workers Stored StoredWithoutPruning StoredOnWorkers)
  string(TOLOWER ${mode} name)
  tercet_test(sql.${name} ${Python3_EXECUTABLE} -m unittest -v sql.test_cases.${mode})
endforeach()
