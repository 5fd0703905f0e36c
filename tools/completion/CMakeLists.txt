# Shell completion. Each shell's file holds a copy of candidates.awk, so it needs no path.
file(READ candidates.awk candidates)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS candidates.awk)

function(wavegate_completion shell folder name)
  configure_file(wavegate.${shell} wavegate.${shell} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavegate.${shell} DESTINATION ${folder} RENAME ${name})
endfunction()

wavegate_completion(bash share/bash-completion/completions wavegate)
wavegate_completion(fish share/fish/vendor_completions.d wavegate.fish)
# Debian looks in the first under /usr, and everyone in the second elsewhere.
wavegate_completion(zsh share/zsh/vendor-completions _wavegate)
wavegate_completion(zsh share/zsh/site-functions _wavegate)
