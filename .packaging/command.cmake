# Installs and packs the command. Both happen only on request:
#   cmake --install BUILD --component command
#   cpack --config BUILD/CPackCommandConfig.cmake

set(on_request COMPONENT command EXCLUDE_FROM_ALL)
set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS roster-cli RUNTIME ${on_request})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/models DESTINATION ${data}/roster ${on_request}
        PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/examples/roster.service DESTINATION lib/systemd/system ${on_request})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${data}/doc/roster RENAME copyright ${on_request})

# Installs what `roster ARGN...` prints as the file `name` in `folder`.
function(roster_install_output folder name)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/reference/${name})
  list(JOIN ARGN " " words)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/reference)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:roster-cli>\" ${words}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)" ${on_request})
  install(FILES ${file} DESTINATION ${folder} ${on_request})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  roster_install_output(${CMAKE_INSTALL_MANDIR}/man1 roster.1 man)
  roster_install_output(${data}/bash-completion/completions roster completion bash)
  roster_install_output(${data}/fish/vendor_completions.d roster.fish completion fish)
  # Under /usr, Debian's zsh looks only in the second folder.
  roster_install_output(${data}/zsh/site-functions _roster completion zsh)
  roster_install_output(${data}/zsh/vendor-completions _roster completion zsh)
endif()

if(PROJECT_IS_TOP_LEVEL)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/CPackCommandConfig.cmake.in
                 ${PROJECT_BINARY_DIR}/CPackCommandConfig.cmake @ONLY)
endif()
