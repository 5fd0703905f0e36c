find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(unit)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(WAVEGATE_LIT NAMES lit.py lit HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

add_test(NAME lit COMMAND Python3::Interpreter ${WAVEGATE_LIT} --succinct --verbose
  --show-unsupported -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/lit)
set_tests_properties(lit PROPERTIES TIMEOUT 600)
