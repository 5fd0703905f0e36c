wavegate_unit_test(session SOURCES session_test.cpp LINK wavegate_session)
