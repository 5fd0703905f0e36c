# The Python package, as it stands in the build tree. These need tools/requirements.txt.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME python
  COMMAND Python3::Interpreter -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;WAVEGATE_BUILD=${PROJECT_BINARY_DIR}")
