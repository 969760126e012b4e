// Reads the catalog through JDBC's DatabaseMetaData, for test_catalog_clients.py. Run it with -ea.
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

public class JdbcMetadata {
    // The columns are named in one string, and each row is expected as one, with spaces between.
    static void expect(ResultSet rows, String columns, String... wanted) throws SQLException {
        List<String> found = new ArrayList<>();
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns.split(" ")) {
                cells.add(rows.getString(column));
            }
            found.add(String.join(" ", cells));
        }
        assert found.equals(List.of(wanted)) : found + " is not " + List.of(wanted);
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection db = DriverManager.getConnection(arguments[0])) {
            DatabaseMetaData meta = db.getMetaData();
            expect(meta.getCatalogs(), "TABLE_CAT", "tercet");
            expect(meta.getSchemas(), "TABLE_SCHEM", "information_schema", "pg_catalog", "public");
            expect(meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW", "FOREIGN TABLE"}),
                   "TABLE_NAME TABLE_TYPE", "events FOREIGN TABLE", "a$'.\\b TABLE",
                   "sensors TABLE", "counted VIEW", "recent VIEW");
            expect(meta.getColumns(null, "public", "sensors", "%"),
                   "COLUMN_NAME DATA_TYPE TYPE_NAME IS_NULLABLE COLUMN_DEF",
                   "time 93 timestamptz NO null", "device 12 varchar NO 'x'",
                   "price 2 numeric YES null", "tags 2003 _text YES null",
                   "place 2001 geometry YES null");
            expect(meta.getColumns(null, null, "sens%", "price"), "COLUMN_SIZE DECIMAL_DIGITS", "5 2");
            expect(meta.getPrimaryKeys(null, "public", "sensors"), "COLUMN_NAME KEY_SEQ PK_NAME",
                   "device 1 sensors_pkey", "time 2 sensors_pkey");
            expect(meta.getIndexInfo(null, "public", "sensors", true, false),
                   "INDEX_NAME ORDINAL_POSITION COLUMN_NAME ASC_OR_DESC", "sensors_pkey 1 device A",
                   "sensors_pkey 2 time A", "sensors_price_key 1 price A");
            expect(meta.getBestRowIdentifier(null, "public", "sensors", 0, true), "COLUMN_NAME",
                   "time", "device");
            expect(meta.getImportedKeys(null, "public", "sensors"), "FK_NAME");
            expect(meta.getFunctions(null, "public", "%"), "FUNCTION_NAME", "twice");
            expect(meta.getFunctionColumns(null, "public", "twice", "%"), "COLUMN_NAME TYPE_NAME",
                   "returnValue int8", "x int4");
            expect(meta.getProcedures(null, "public", "%"), "PROCEDURE_NAME");
            expect(meta.getUDTs(null, "public", "%", null), "TYPE_NAME");
            assert meta.getTablePrivileges(null, "public", "sensors").next();
            assert meta.getTypeInfo().next();
            assert meta.getSQLKeywords().contains("qualify");
            assert meta.getMaxTableNameLength() == 63;
            assert db.getSchema().equals("public");
        }
        System.out.println("passed");
    }
}
