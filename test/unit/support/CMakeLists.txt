wavegate_unit_test(support SOURCES files_test.cpp machine_test.cpp LINK wavegate_support)
target_link_options(support_test PRIVATE -Wl,--wrap=fsync)

# The CUDA back end is a stand-in here.
wavegate_unit_test(back_end
  SOURCES back_end_test.cpp ${PROJECT_SOURCE_DIR}/tools/wavegate/driver/back_end.cpp
  ${PROJECT_SOURCE_DIR}/tools/wavegate/driver/memory_need.cpp ${PROJECT_SOURCE_DIR}/tools/wavegate/driver/units.cpp
    ${PROJECT_SOURCE_DIR}/tools/wavegate/driver/forecast.cpp
  LINK wavegate_cpu wavegate_schedule)

if(WAVEGATE_HAS_CUDA)
  add_test(NAME cuda_architectures COMMAND ${CMAKE_COMMAND}
    -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_architectures.cmake)
endif()
