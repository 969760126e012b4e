/* The conditions that an error can report, with PostgreSQL's codes and, mostly, its names.
 * OUTDATED_PLAN shares its code with another, but drivers must be able to tell the two apart. */
#pragma once

#define TC_SQLSTATES(X)                             \
    X(SUCCESSFUL_COMPLETION, "00000")               \
    X(CONNECTION_FAILURE, "08006")                  \
    X(PROTOCOL_VIOLATION, "08P01")                  \
    X(FEATURE_NOT_SUPPORTED, "0A000")               \
    X(OUTDATED_PLAN, "0A000")                       \
    X(INVALID_GRANT_OPERATION, "0LP01")             \
    X(CARDINALITY_VIOLATION, "21000")               \
    X(DATA_EXCEPTION, "22000")                      \
    X(STRING_DATA_RIGHT_TRUNCATION, "22001")        \
    X(NUMERIC_VALUE_OUT_OF_RANGE, "22003")          \
    X(NULL_VALUE_NOT_ALLOWED, "22004")              \
    X(INVALID_DATETIME_FORMAT, "22007")             \
    X(DATETIME_FIELD_OVERFLOW, "22008")             \
    X(SUBSTRING_ERROR, "22011")                     \
    X(DIVISION_BY_ZERO, "22012")                    \
    X(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "22013") \
    X(INVALID_ARGUMENT_FOR_NTILE, "22014")          \
    X(INVALID_ARGUMENT_FOR_NTH_VALUE, "22016")      \
    X(INVALID_REGULAR_EXPRESSION, "2201B")          \
    X(INVALID_ARGUMENT_FOR_LOGARITHM, "2201E")      \
    X(INVALID_ARGUMENT_FOR_POWER, "2201F")          \
    X(INVALID_ARGUMENT_FOR_WIDTH_BUCKET, "2201G")   \
    X(INVALID_ROW_COUNT_IN_LIMIT, "2201W")          \
    X(INVALID_ROW_COUNT_IN_OFFSET, "2201X")         \
    X(CHARACTER_NOT_IN_REPERTOIRE, "22021")         \
    X(INVALID_PARAMETER_VALUE, "22023")             \
    X(INVALID_ESCAPE_SEQUENCE, "22025")             \
    X(INVALID_TEXT_REPRESENTATION, "22P02")         \
    X(INVALID_BINARY_REPRESENTATION, "22P03")       \
    X(BAD_COPY_FILE_FORMAT, "22P04")                \
    X(NOT_NULL_VIOLATION, "23502")                  \
    X(UNIQUE_VIOLATION, "23505")                    \
    X(CHECK_VIOLATION, "23514")                     \
    X(INVALID_CURSOR_STATE, "24000")                \
    X(INVALID_TRANSACTION_STATE, "25000")           \
    X(ACTIVE_SQL_TRANSACTION, "25001")              \
    X(READ_ONLY_SQL_TRANSACTION, "25006")           \
    X(NO_ACTIVE_SQL_TRANSACTION, "25P01")           \
    X(IN_FAILED_SQL_TRANSACTION, "25P02")           \
    X(IDLE_IN_TRANSACTION_TIMEOUT, "25P03")         \
    X(INVALID_SQL_STATEMENT_NAME, "26000")          \
    X(INVALID_AUTHORIZATION, "28000")               \
    X(INVALID_PASSWORD, "28P01")                    \
    X(DEPENDENT_OBJECTS_STILL_EXIST, "2BP01")       \
    X(INVALID_CURSOR_NAME, "34000")                 \
    X(INVALID_SAVEPOINT, "3B001")                   \
    X(INVALID_CATALOG_NAME, "3D000")                \
    X(INVALID_SCHEMA_NAME, "3F000")                 \
    X(SERIALIZATION_FAILURE, "40001")               \
    X(DEADLOCK_DETECTED, "40P01")                   \
    X(SYNTAX_OR_ACCESS_RULE_VIOLATION, "42000")     \
    X(INSUFFICIENT_PRIVILEGE, "42501")              \
    X(SYNTAX_ERROR, "42601")                        \
    X(INVALID_NAME, "42602")                        \
    X(DUPLICATE_COLUMN, "42701")                    \
    X(AMBIGUOUS_COLUMN, "42702")                    \
    X(UNDEFINED_COLUMN, "42703")                    \
    X(UNDEFINED_OBJECT, "42704")                    \
    X(DUPLICATE_OBJECT, "42710")                    \
    X(DUPLICATE_ALIAS, "42712")                     \
    X(DUPLICATE_FUNCTION, "42723")                  \
    X(AMBIGUOUS_FUNCTION, "42725")                  \
    X(GROUPING_ERROR, "42803")                      \
    X(DATATYPE_MISMATCH, "42804")                   \
    X(WRONG_OBJECT_TYPE, "42809")                   \
    X(CANNOT_COERCE, "42846")                       \
    X(UNDEFINED_FUNCTION, "42883")                  \
    X(RESERVED_NAME, "42939")                       \
    X(UNDEFINED_TABLE, "42P01")                     \
    X(UNDEFINED_PARAMETER, "42P02")                 \
    X(DUPLICATE_CURSOR, "42P03")                    \
    X(DUPLICATE_PREPARED_STATEMENT, "42P05")        \
    X(DUPLICATE_TABLE, "42P07")                     \
    X(INVALID_COLUMN_REFERENCE, "42P10")            \
    X(INVALID_FUNCTION_DEFINITION, "42P13")         \
    X(INVALID_TABLE_DEFINITION, "42P16")            \
    X(INVALID_OBJECT_DEFINITION, "42P17")           \
    X(INDETERMINATE_DATATYPE, "42P18")              \
    X(INVALID_RECURSION, "42P19")                   \
    X(WINDOWING_ERROR, "42P20")                     \
    X(DISK_FULL, "53100")                           \
    X(OUT_OF_MEMORY, "53200")                       \
    X(TOO_MANY_CONNECTIONS, "53300")                \
    X(PROGRAM_LIMIT_EXCEEDED, "54000")              \
    X(STATEMENT_TOO_COMPLEX, "54001")               \
    X(TOO_MANY_COLUMNS, "54011")                    \
    X(OBJECT_NOT_IN_PREREQUISITE_STATE, "55000")    \
    X(OBJECT_IN_USE, "55006")                       \
    X(CANT_CHANGE_RUNTIME_PARAM, "55P02")           \
    X(LOCK_NOT_AVAILABLE, "55P03")                  \
    X(QUERY_CANCELED, "57014")                      \
    X(ADMIN_SHUTDOWN, "57P01")                      \
    X(IDLE_SESSION_TIMEOUT, "57P05")                \
    X(SYSTEM_ERROR, "58000")                        \
    X(IO_ERROR, "58030")                            \
    X(UNDEFINED_FILE, "58P01")                      \
    X(DUPLICATE_FILE, "58P02")                      \
    X(INTERNAL_ERROR, "XX000")                      \
    X(DATA_CORRUPTED, "XX001")

#define TC_SQLSTATE_ENUMERATOR(name, code) TC_SQLSTATE_##name,
typedef enum {
    TC_SQLSTATES(TC_SQLSTATE_ENUMERATOR)
} tc_sqlstate;
#undef TC_SQLSTATE_ENUMERATOR

/* Its five characters. */
const char *tc_sqlstate_code(tc_sqlstate sqlstate);
/* The first condition with that code, or `otherwise`. */
tc_sqlstate tc_sqlstate_find(const char *code, tc_sqlstate otherwise);
