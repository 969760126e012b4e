#!/bin/sh
# What made the two databases here, with `tercet` of release 0.1.0. They stay as they are for ever: a
# later build must read them, so never make them again.
#
# In both, a flush of the rows 2 and 3 was killed after its record was prepared in the log: in
# flushed/ just after the catalog's commit, and in unflushed/ just before it. The view has lost its
# group 1 to its ttl and got it again, and the dropped table's segment is not deleted yet.
set -e
killed() { ! strace -o /dev/null "$@"; }
for db in flushed unflushed; do
    tercet query --db $db "
        CREATE STREAM s (k INT, day DATE);
        CREATE VIEW v WITH (ttl = '2 days', ttl_column = 'latest') AS
            SELECT k, max(day) AS latest, count(*) AS n FROM s GROUP BY k;
        INSERT INTO s VALUES (1, '2000-01-01'), (1, '2000-01-02'), (2, '9999-01-01')"
    tercet query --db $db "
        INSERT INTO s VALUES (1, '9999-01-01'), (2, '9999-01-02');
        CREATE TABLE t AS SELECT 1 AS x;
        CREATE TABLE dropped AS SELECT 1 AS x"
    killed -e inject=unlink:signal=KILL:when=2 tercet query --db $db "DROP TABLE dropped"
    tercet query --db $db "INSERT INTO t VALUES (2), (3)"
done
killed -e inject=unlink:signal=KILL:when=2 tercet query --db flushed "CHECK TABLE t"
killed -P "$PWD/unflushed/catalog.sqlite-journal" -e inject=openat:signal=KILL \
    tercet query --db unflushed "CHECK TABLE t"
