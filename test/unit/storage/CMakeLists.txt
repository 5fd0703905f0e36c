wavegate_unit_test(storage SOURCES preparation_test.cpp result_file_test.cpp
  LINK wavegate_plan_views wavegate_storage)
target_compile_definitions(storage_test PRIVATE WAVEGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
