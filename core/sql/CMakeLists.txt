find_package(BISON 3.6 REQUIRED)
find_program(RE2C re2c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated/sql)
file(MAKE_DIRECTORY ${generated})
bison_target(grammar grammar.y ${generated}/grammar.c DEFINES_FILE ${generated}/grammar.h
             COMPILE_FLAGS "-Werror=conflicts-sr -Werror=conflicts-rr")
add_custom_command(OUTPUT ${generated}/lexer.c
                   COMMAND ${RE2C} -W -o ${generated}/lexer.c ${CMAKE_CURRENT_SOURCE_DIR}/lexer.re
                   DEPENDS lexer.re)

tercet_layer(sql tercet_functions)
target_sources(tercet_sql PRIVATE ${BISON_grammar_OUTPUTS} ${generated}/lexer.c)
