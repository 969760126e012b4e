tercet_test(consistency ${Python3_EXECUTABLE} -m unittest -v consistency.test_modes)
tercet_test(consistency.stored ${Python3_EXECUTABLE} -m unittest -v consistency.test_stored)
tercet_test(consistency.chunks ${Python3_EXECUTABLE} -m unittest -v consistency.test_chunks)

# The outside cases, where they are present.
function(conformance_test name isa)
  tercet_test(conformance.${name} ${CMAKE_CURRENT_SOURCE_DIR}/conformance ${isa} ${ARGN})
endfunction()
conformance_test(workers avx512 --workers 3 --verify)
foreach(isa scalar avx2 avx512)
  conformance_test(${isa} ${isa})
endforeach()
