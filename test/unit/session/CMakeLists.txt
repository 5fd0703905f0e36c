wavegate_unit_test(session SOURCES chooser_test.cpp records_test.cpp session_test.cpp
  LINK wavegate_session)
