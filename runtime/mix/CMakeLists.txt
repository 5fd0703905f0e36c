wavegate_library(mix
  SOURCES border.cpp mixing.cpp share_partner.cpp
  PUBLIC wavegate_garble wavegate_share)
target_link_libraries(wavegate_session PUBLIC wavegate_mix)
