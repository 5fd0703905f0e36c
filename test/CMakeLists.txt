find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(cheat)
add_subdirectory(unit)
add_subdirectory(fuzz)
if(WAVEGATE_PYTHON)
  add_subdirectory(python)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(WAVEGATE_LIT NAMES lit.py lit HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

foreach(folder command compiler diagnostics stdlib)
  add_test(NAME lit.${folder} COMMAND Python3::Interpreter ${WAVEGATE_LIT} --succinct --verbose
    --show-unsupported -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR}/lit/${folder})
  set_tests_properties(lit.${folder} PROPERTIES TIMEOUT 1200)
endforeach()

# These need pytest, which tools/check installs into build/venv. One test a file lets them overlap.
file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  cmake_path(GET file STEM name)
  add_test(NAME e2e.${name} COMMAND Python3::Interpreter -m pytest -p no:cacheprovider ${file})
  set_tests_properties(e2e.${name} PROPERTIES
    TIMEOUT 1200 ENVIRONMENT WAVEGATE_BIN=$<TARGET_FILE:wavegate>)
endforeach()

add_test(NAME layers COMMAND Python3::Interpreter -m pytest -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)
