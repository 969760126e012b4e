set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(tercet-manual main.c man_page.c bash_completion.c)
target_link_libraries(tercet-manual tercet_cli)

set(man_page ${PROJECT_BINARY_DIR}/tercet.1)
set(completion ${PROJECT_BINARY_DIR}/tercet.bash)
add_custom_command(OUTPUT ${man_page} ${completion}
                   COMMAND tercet-manual ${man_page} ${completion}
                   DEPENDS tercet-manual)
add_custom_target(manual ALL DEPENDS ${man_page} ${completion})

install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tercet)
