wavegate_library(mix
  SOURCES border.cpp conductor.cpp figures.cpp hand_over.cpp holders.cpp large_slots.cpp mixing.cpp
    player.cpp port.cpp
  PUBLIC wavegate_garble wavegate_share)
target_link_libraries(wavegate_session PUBLIC wavegate_mix)
