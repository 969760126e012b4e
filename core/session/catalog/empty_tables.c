/* The tables of pg_catalog for features that Tercet lacks. Clients ask for them all the same. */
#include "session/catalog/system_table.h"

#define EMPTY(table, number, list)                          \
    {                                                       \
        TC_OID_PG_CATALOG, table, number, .columns = (list) \
    }

const tc_system_table tc_empty_tables[] = {
    EMPTY("pg_collation", 3456,
          "oid oid, collname name, collnamespace oid, collowner oid, collprovider char, "
          "collisdeterministic bool, collencoding int4, collcollate text, collctype text, "
          "colliculocale text, collversion text"),
    EMPTY("pg_depend", 2608,
          "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, "
          "deptype char"),
    EMPTY("pg_description", 2609, "objoid oid, classoid oid, objsubid int4, description text"),
    EMPTY("pg_shdescription", 2396, "objoid oid, classoid oid, description text"),
    EMPTY("pg_enum", 3501, "oid oid, enumtypid oid, enumsortorder float4, enumlabel name"),
    EMPTY("pg_extension", 3079,
          "oid oid, extname name, extowner oid, extnamespace oid, extrelocatable bool, "
          "extversion text, extconfig oid[], extcondition text[]"),
    EMPTY("pg_inherits", 2611, "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"),
    EMPTY("pg_matviews", 0,
          "schemaname name, matviewname name, matviewowner name, tablespace name, "
          "hasindexes bool, ispopulated bool, definition text"),
    EMPTY("pg_opclass", 2616,
          "oid oid, opcmethod oid, opcname name, opcnamespace oid, opcowner oid, opcfamily oid, "
          "opcintype oid, opcdefault bool, opckeytype oid"),
    EMPTY("pg_partitioned_table", 3350,
          "partrelid oid, partstrat char, partnatts int2, partdefid oid, partattrs int2vector, "
          "partclass oidvector, partcollation oidvector, partexprs text"),
    EMPTY("pg_policy", 3256,
          "oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles oid[], "
          "polqual text, polwithcheck text"),
    EMPTY("pg_publication", 6104,
          "oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, "
          "pubupdate bool, pubdelete bool, pubtruncate bool, pubviaroot bool"),
    EMPTY("pg_publication_namespace", 6237, "oid oid, pnpubid oid, pnnspid oid"),
    EMPTY("pg_publication_rel", 6106,
          "oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector"),
    EMPTY("pg_range", 3541,
          "rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid, "
          "rngcanonical regproc, rngsubdiff regproc"),
    EMPTY("pg_rewrite", 2618,
          "oid oid, rulename name, ev_class oid, ev_type char, ev_enabled char, is_instead bool, "
          "ev_qual text, ev_action text"),
    EMPTY("pg_sequence", 2224,
          "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, "
          "seqmin int8, seqcache int8, seqcycle bool"),
    EMPTY("pg_statistic_ext", 3381,
          "oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, "
          "stxstattarget int4, stxkeys int2vector, stxkind char[], stxexprs text"),
    EMPTY("pg_trigger", 2620,
          "oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, "
          "tgenabled char, tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, "
          "tgconstraint oid, tgdeferrable bool, tginitdeferred bool, tgnargs int2, "
          "tgattr int2vector, tgargs bytea, tgqual text, tgoldtable name, tgnewtable name"),
    {TC_OID_PG_CATALOG, "pg_available_extensions",
     .columns = "name name, default_version text, comment text", .is_function = true},
    {0},
};
