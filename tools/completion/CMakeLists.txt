install(FILES wavegate.bash DESTINATION share/bash-completion/completions RENAME wavegate)
install(FILES wavegate.fish DESTINATION share/fish/vendor_completions.d)
# Debian looks in the first under /usr, and everyone in the second elsewhere.
install(FILES wavegate.zsh DESTINATION share/zsh/vendor-completions RENAME _wavegate)
install(FILES wavegate.zsh DESTINATION share/zsh/site-functions RENAME _wavegate)
