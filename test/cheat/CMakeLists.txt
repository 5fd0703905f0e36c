# A party that cheats. The linker puts its functions between the runtime and the link.
add_library(wavegate_tampering OBJECT tampering.cpp)
wavegate_configure(wavegate_tampering)
target_link_libraries(wavegate_tampering PUBLIC wavegate_protocol)
set(extent Lm18446744073709551615EE)
set(sent St4spanIKSt4byte${extent})
set(symbols
  SEND=_ZN8wavegate9transport4Link11sendExactlyEh${sent}
  RECEIVE=_ZN8wavegate9transport4Link14receiveExactlyEhSt4spanISt4byte${extent}
  EXCHANGE=_ZN8wavegate9transport4Link8exchangeEh${sent}S2_IS3_${extent})
foreach(symbol IN LISTS symbols)
  string(REPLACE = ";" pair ${symbol})
  list(POP_FRONT pair macro name)
  target_compile_definitions(wavegate_tampering PRIVATE ${macro}="${name}")
  target_link_options(wavegate_tampering INTERFACE -Wl,--wrap=${name})
endforeach()

# The whole command, with the deviation that WAVEGATE_CHEAT names. It is never installed.
add_executable(wavegate_cheat command.cpp $<TARGET_OBJECTS:wavegate>)
wavegate_configure(wavegate_cheat)
target_link_libraries(wavegate_cheat PRIVATE wavegate_tampering
  $<TARGET_PROPERTY:wavegate,LINK_LIBRARIES>)
