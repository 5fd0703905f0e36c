wavegate_unit_test(support SOURCES files_test.cpp machine_test.cpp LINK wavegate_support)
target_link_options(support_test PRIVATE -Wl,--wrap=fsync)
