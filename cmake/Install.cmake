# What `cmake --install` and CPack deliver.

install(TARGETS wavegate RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/stdlib/ DESTINATION share/wavegate)
