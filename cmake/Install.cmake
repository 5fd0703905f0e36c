# The command and its files. They find each other by relative paths, so the tree can be moved.

install(TARGETS wavegate RUNTIME DESTINATION bin)
install(DIRECTORY stdlib/ examples DESTINATION share/wavegate)
install(DIRECTORY lang/vim lang/vscode DESTINATION share/wavegate/editors)

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/wavegate)
install(DIRECTORY docs DESTINATION share/doc/wavegate)
# The manual links to the examples.
set(examples_link ${PROJECT_BINARY_DIR}/package/examples)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
file(CREATE_LINK ../../wavegate/examples ${examples_link} SYMBOLIC)
install(FILES ${examples_link} DESTINATION share/doc/wavegate)

add_subdirectory(tools/completion)
