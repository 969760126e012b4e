// Drives `tercet serve --pg` with PostgreSQL's JDBC driver, for test_pg_jdbc.py. Run it with -ea.
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.util.PGInterval;
import org.postgresql.util.PGobject;

public class JdbcChecks {
    interface Action {
        void run() throws Exception;
    }

    static Connection db;

    static void expect(Object found, Object wanted) {
        assert wanted.equals(found) : found + " is not " + wanted;
    }

    static void expectState(String state, Action action) throws Exception {
        try {
            action.run();
            throw new AssertionError("no error " + state);
        } catch (SQLException error) {
            expect(error.getSQLState(), state);
        }
    }

    static void run(String sql) throws SQLException {
        db.createStatement().execute(sql);
    }

    static List<Object> values(ResultSet rows) throws SQLException {
        List<Object> values = new ArrayList<>();
        while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                Object value = rows.getObject(i);
                values.add(value instanceof Array a ? Arrays.asList((Object[]) a.getArray()) : value);
            }
        }
        return values;
    }

    static List<Object> query(String sql) throws SQLException {
        return values(db.createStatement().executeQuery(sql));
    }

    // After five runs the driver prepares a statement by name, and changes to binary values.
    static void typesAndParameters() throws Exception {
        PGobject json = new PGobject();
        json.setType("jsonb");
        json.setValue("{\"a\": 1}");
        List<Object> row = Arrays.asList(true, Integer.MIN_VALUE, Long.MAX_VALUE, 0.5f, 0.1,
            new BigDecimal("-12345678901234567890.0100"), "é'\\😀", java.sql.Date.valueOf("1999-12-31"),
            Timestamp.valueOf("2026-03-01 01:02:03.456789"), Timestamp.valueOf("2026-07-01 12:00:00"),
            UUID.randomUUID(), new PGInterval("1 year 2 days 00:00:03.5"), json, List.of(1, 2), null);
        run("CREATE TABLE typed (n INT, a BOOLEAN, b INT, c BIGINT, d REAL, e DOUBLE, f DECIMAL(30,4),"
            + " g TEXT, h DATE, i TIMESTAMP, j TIMESTAMPTZ, k UUID, l INTERVAL, m JSONB, o INT[], p INT)");
        PreparedStatement insert = db.prepareStatement("INSERT INTO typed VALUES (?" + ", ?".repeat(row.size()) + ")");
        PreparedStatement select = db.prepareStatement("SELECT * FROM typed WHERE n = ? AND j > ?");
        for (int n = 0; n < 8; n++) {
            insert.setInt(1, n);
            for (int i = 0; i < row.size(); i++) {
                Object value = row.get(i);
                insert.setObject(i + 2, value instanceof List<?> list ? db.createArrayOf("int4", list.toArray()) : value);
            }
            expect(insert.executeUpdate(), 1);
            select.setInt(1, n);
            select.setObject(2, OffsetDateTime.parse("2026-07-01T06:29:59Z"));
            expect(values(select.executeQuery()).subList(1, row.size() + 1), row);
        }
        expect(insert.getParameterMetaData().getParameterTypeName(11), "timestamptz");
        expect(select.getMetaData().getColumnTypeName(14), "jsonb");
        expect(query("SELECT count(*) FROM typed WHERE j = '2026-07-01 06:30:00Z'"), List.of(8L));
    }

    static void transactionsAndBatches() throws Exception {
        run("CREATE TABLE many (n INT)");
        db.setAutoCommit(false);
        expect(db.getTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
        PreparedStatement insert = db.prepareStatement("INSERT INTO many VALUES (?)");
        for (Action ending : List.<Action>of(db::rollback, db::commit)) {
            for (int n = 0; n < 3000; n++) {
                insert.setInt(1, n);
                insert.addBatch();
            }
            expect(Arrays.stream(insert.executeBatch()).sum(), 3000);
            ending.run();
        }
        Statement fetching = db.createStatement();
        fetching.setFetchSize(700);
        ResultSet rows = fetching.executeQuery("SELECT n FROM many ORDER BY n");
        for (int n = 0; n < 3000; n++) {
            assert rows.next() && rows.getInt(1) == n;
            if (n % 1000 == 0)
                expect(query("SELECT " + n), List.of(n));
        }
        assert !rows.next();
        db.setAutoCommit(true);
        expectState("0A000", () -> db.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE));
    }

    static void errors() throws Exception {
        expectState("42P01", () -> query("SELECT * FROM nowhere"));
        expectState("22012", () -> query("SELECT 1 / 0"));
        run("CREATE TABLE changing AS SELECT 1 AS a");
        PreparedStatement select = db.prepareStatement("SELECT * FROM changing");
        for (int n = 0; n < 7; n++)
            expect(values(select.executeQuery()), List.of(1));
        run("DROP TABLE changing; CREATE TABLE changing AS SELECT 'one' AS a");
        expect(values(select.executeQuery()), List.of("one"));
    }

    static void copy() throws Exception {
        CopyManager copier = db.unwrap(PGConnection.class).getCopyAPI();
        String text = "a,b\n1,\"x,\ny\"\n2,\n3,\"\"\n";
        StringWriter copied = new StringWriter();
        run("CREATE TABLE copied (a INT, b TEXT)");
        expect(copier.copyIn("COPY copied FROM STDIN CSV HEADER", new StringReader(text), 3), 3L);
        expectState("22P04", () -> copier.copyIn("COPY copied FROM STDIN", new StringReader("1\n")));
        expect(copier.copyOut("COPY copied TO STDOUT CSV HEADER", copied), 3L);
        expect(copied.toString(), text);
    }

    static void cancel() throws Exception {
        Statement statement = db.createStatement();
        CompletableFuture<String> state = CompletableFuture.supplyAsync(() -> {
            try {
                statement.execute("SELECT count(*) FROM many a, many b, many c, many d WHERE a.n + b.n + c.n + d.n < 0");
                return "done";
            } catch (SQLException error) {
                return error.getSQLState();
            }
        });
        while (!state.isDone()) {
            db.unwrap(PGConnection.class).cancelQuery();
            Thread.sleep(20);
        }
        expect(state.get(), "57014");
        assert db.isValid(0);
    }

    static void sessions(String url) throws Exception {
        run("CREATE USER reader PASSWORD 'pässword'; GRANT pg_read_all_data TO reader");
        Connection owner = db;
        db = DriverManager.getConnection(url + "?options=-c%20lock_timeout=5s", "reader", "pässword");
        Statement statement = db.createStatement();
        expect(values(statement.executeQuery("SHOW lock_timeout")), List.of("5s"));
        run("PREPARE twice (int) AS SELECT 2 * $1");
        expect(values(statement.executeQuery("EXECUTE twice (21)")), List.of(42));
        expectState("42501", () -> run("DELETE FROM copied"));
        db.setAutoCommit(false);
        run("DECLARE c CURSOR FOR SELECT a FROM copied ORDER BY a");
        PreparedStatement fetch = db.prepareStatement("FETCH 2 FROM c");
        expect(values(fetch.executeQuery()), List.of(1, 2));
        expect(values(fetch.executeQuery()), List.of(3));
        expect(values(owner.createStatement().executeQuery(
            "SELECT application_name, state, pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'reader'")),
            List.of("PostgreSQL JDBC Driver", "idle in transaction", true));
        assert !db.isValid(0);
        db = owner;
    }

    public static void main(String[] arguments) throws Exception {
        expectState("28P01", () -> DriverManager.getConnection(arguments[0], "tester", "wrong"));
        db = DriverManager.getConnection(arguments[0], "tester", arguments[1]);
        expect(db.getSchema(), "public");
        typesAndParameters();
        transactionsAndBatches();
        errors();
        copy();
        cancel();
        sessions(arguments[0]);
        db.close();
        System.out.println("passed");
    }
}
