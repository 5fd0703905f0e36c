wavegate_unit_test(device SOURCES choice_test.cpp thread_pool_test.cpp LINK wavegate_device)

if(WAVEGATE_HAS_CUDA)
  add_test(NAME cuda_architectures COMMAND ${CMAKE_COMMAND}
    -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_architectures.cmake)
endif()
