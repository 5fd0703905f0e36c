find_program(ANTLR4_TOOL antlr4 REQUIRED)
find_path(ANTLR4_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR4_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime NAMES_PER_DIR REQUIRED)

# Generated code holds tables in a format that only some runtimes read, and a mismatch shows as a
# crash at start-up. Older runtimes have their version in no header, and the library of 4.13.1
# answers with the names of its macros.
if(NOT ANTLR4_CHECKED STREQUAL "${ANTLR4_TOOL};${ANTLR4_LIBRARY}")
  execute_process(COMMAND ${ANTLR4_TOOL} OUTPUT_VARIABLE banner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "[0-9]+\\.[0-9]+(\\.[0-9]+)?" tool_version "${banner}")
  try_run(exit_status compiled
    SOURCE_FROM_CONTENT antlr4_version.cpp [[
      #include <RuntimeMetaData.h>
      #if __has_include(<Version.h>)
      #include <Version.h>
      #endif
      #include <cstdio>
      int main() {
      #ifdef ANTLRCPP_VERSION_MAJOR
        std::printf("%d.%d.%d", ANTLRCPP_VERSION_MAJOR, ANTLRCPP_VERSION_MINOR, ANTLRCPP_VERSION_PATCH);
      #else
        std::fputs(antlr4::RuntimeMetaData::getRuntimeVersion().c_str(), stdout);
      #endif
      }
    ]]
    NO_CACHE
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${ANTLR4_INCLUDE_DIR}
    LINK_LIBRARIES ${ANTLR4_LIBRARY} Threads::Threads
    COMPILE_OUTPUT_VARIABLE log
    RUN_OUTPUT_VARIABLE runtime_version)
  if(NOT compiled OR NOT exit_status EQUAL 0)
    message(FATAL_ERROR "Cannot use the ANTLR4 runtime ${ANTLR4_LIBRARY}:\n${log}")
  endif()
  if(NOT "${tool_version}/${runtime_version}" MATCHES "^(4\\.7\\.2/4\\.9(\\.[0-9]+)?|4\\.13\\.1/4\\.13\\.1)$")
    message(FATAL_ERROR "The ANTLR4 tool is ${tool_version} and its runtime is ${runtime_version}. "
      "Use 4.7.2 with 4.9, as in Debian 12, or 4.13.1 with 4.13.1, as in conda-forge.")
  endif()
  message(STATUS "ANTLR4: tool ${tool_version}, runtime ${runtime_version}")
  set(ANTLR4_CHECKED "${ANTLR4_TOOL};${ANTLR4_LIBRARY}" CACHE INTERNAL "")
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(sources ${generated}/SfdlLexer.cpp ${generated}/SfdlParser.cpp)
add_custom_command(
  OUTPUT ${sources} ${generated}/SfdlLexer.h ${generated}/SfdlParser.h
  COMMAND ${ANTLR4_TOOL} -Werror -Dlanguage=Cpp -no-listener -package wavegate::lang
    -o ${generated} Sfdl.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Sfdl.g4 Slots.g4
  COMMENT "Generating the SFDL parser")

add_library(wavegate_lang STATIC ${sources})
target_include_directories(wavegate_lang SYSTEM PUBLIC ${generated} ${ANTLR4_INCLUDE_DIR})
# The tool's 4.7.2 output takes u8 literals for char.
target_compile_options(wavegate_lang PRIVATE -fno-char8_t -w -ffunction-sections)
# The parser's time goes into ANTLR's runtime.
wavegate_cold_code(wavegate_lang)
target_link_libraries(wavegate_lang PUBLIC ${ANTLR4_LIBRARY} Threads::Threads)
