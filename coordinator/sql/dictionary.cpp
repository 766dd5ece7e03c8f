#include "coordinator/sql/dictionary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/pg/quote.h"
#include "coordinator/sql/calendar.h"

namespace convoy::sql {
namespace {

struct View {
  std::string_view name;  // Without its V, VX or X.
  std::string_view query;
  std::string_view accessible = "true";  // What the X forms add to the query's WHERE.
};

// In the queries, {relations} joins each table or view c to its schema n, and {own} leaves out
// PostgreSQL's schemas.
constexpr std::string_view relations = R"(
    pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n
      ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'f', 'v', 'm'))";
constexpr std::string_view own = "n.nspname !~ '^(pg_|information_schema$)'";
constexpr std::string_view may_use_table =
    "has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE')";

constexpr auto views = std::to_array<View>({
    {"Tables", R"(
      SELECT n.nspname::text AS databasename, o.relname::text AS tablename, 1::smallint AS version,
        o.kind::char AS tablekind, 'N'::char AS protectiontype, 'NN'::char(2) AS journalflag,
        pg_get_userbyid(o.relowner)::text AS creatorname, o.request AS requesttext, o.remark AS commentstring,
        NULL::timestamp(0) AS createtimestamp, NULL::text AS lastaltername, NULL::timestamp(0) AS lastaltertimestamp,
        o.multiset::char AS checkopt, COALESCE(o.on_commit, 'N')::char AS commitopt
      FROM (
        SELECT c.relnamespace, c.relname, c.relowner, obj_description(c.oid, 'pg_class') AS remark,
          CASE WHEN c.relkind IN ('v', 'm') THEN 'V' ELSE 'T' END AS kind, pg_get_viewdef(c.oid) AS request,
          CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_constraint k WHERE k.conrelid = c.oid AND k.conname = 'convoy_set')
            THEN 'N' ELSE 'Y' END AS multiset,
          (SELECT substring(pg_get_constraintdef(k.oid), 'ON COMMIT (.)') FROM pg_catalog.pg_constraint k
           WHERE k.conrelid = c.oid AND k.conname = 'convoy_global_temporary_table_holds_no_rows') AS on_commit,
          has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE') AS usable
        FROM {relations}
        UNION ALL
        SELECT p.pronamespace, p.proname, p.proowner, obj_description(p.oid, 'pg_proc'),
          CASE WHEN p.proargnames = '{{convoy_macro}}' THEN 'M' WHEN p.prokind = 'p' THEN 'P' ELSE 'F' END,
          CASE WHEN p.proargnames = '{{convoy_macro}}' THEN replace(substring(p.prosrc, '''(.*)'''), '''''', '''') END,
          NULL, NULL, has_function_privilege(p.oid, 'EXECUTE')
        FROM pg_catalog.pg_proc p WHERE p.proname !~ '^convoy_waiting_') o
      JOIN pg_catalog.pg_namespace n ON n.oid = o.relnamespace WHERE {own})",
     "o.usable"},
    {"Columns", R"(
      SELECT n.nspname::text AS databasename, c.relname::text AS tablename, a.attname::text AS columnname,
        marks.format AS columnformat, marks.title AS columntitle, COALESCE(m.code, 'UT')::char(2) AS columntype,
        COALESCE(m.bytes, CASE WHEN m.code = 'D' THEN
            CASE WHEN d.digits <= 2 THEN 1 WHEN d.digits <= 4 THEN 2 WHEN d.digits <= 9 THEN 4 WHEN d.digits <= 18 THEN 8 ELSE 16 END
          WHEN m.code IN ('CF', 'CV') THEN NULLIF(a.atttypmod, -1) - 4 END) AS columnlength,
        (SELECT pg_get_expr(f.adbin, f.adrelid) FROM pg_catalog.pg_attrdef f
         WHERE f.adrelid = c.oid AND f.adnum = a.attnum) AS defaultvalue,
        CASE WHEN a.attnotnull THEN 'N' ELSE 'Y' END::char AS nullable,
        col_description(c.oid, a.attnum) AS commentstring, d.digits::smallint AS decimaltotaldigits,
        CASE WHEN d.digits IS NOT NULL THEN (a.atttypmod - 4) & 2047
          WHEN m.code IN ('AT', 'TZ', 'TS', 'SZ') THEN COALESCE(NULLIF(a.atttypmod, -1), 6) END::smallint AS decimalfractionaldigits,
        (a.attnum + 1024)::smallint AS columnid,
        CASE WHEN m.code IN ('CF', 'CV', 'CO') AND (a.attcollation = 'pg_catalog."POSIX"'::regcollation OR EXISTS (
            SELECT FROM pg_catalog.pg_index i WHERE i.indrelid = c.oid AND i.indisunique AND i.indpred IS NULL
              AND a.attnum = ANY ((i.indkey::int2[])[:i.indnkeyatts - 1])))
          THEN CASE WHEN marks.is_uppercase THEN 'B' ELSE 'C' END
          WHEN marks.is_uppercase THEN 'U' ELSE 'N' END::char AS uppercaseflag,
        CASE WHEN m.code IN ('CF', 'CV', 'CO') THEN 1 ELSE 0 END::smallint AS chartype,
        CASE a.attidentity WHEN 'a' THEN 'GA' WHEN 'd' THEN 'GD' END::char(2) AS idcoltype,
        pg_get_userbyid(c.relowner)::text AS creatorname
      FROM {relations}
      JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
      JOIN pg_catalog.pg_type y ON y.oid = a.atttypid
      CROSS JOIN LATERAL (SELECT CASE WHEN y.typname = 'numeric' THEN (NULLIF(a.atttypmod, -1) - 4) >> 16 END) d(digits)
      CROSS JOIN LATERAL (
        SELECT min(s.phrase) FILTER (WHERE s.phrase NOT IN ('PERIOD', 'UPPERCASE') AND NOT s.is_title),
          bool_or(s.phrase = 'UPPERCASE' AND NOT s.is_title), bool_or(k.conname ~ '^convoy_byteint_'),
          min(s.phrase) FILTER (WHERE s.is_title)
        FROM pg_catalog.pg_constraint k CROSS JOIN LATERAL (SELECT CASE WHEN k.conname ~ '^convoy_(format|display|title)_' THEN
          replace(substring(pg_get_constraintdef(k.oid), '''((?:[^'']|'''')*)'''), '''''', '''') END,
          k.conname ~ '^convoy_title_') s(phrase, is_title)
        WHERE k.conrelid = c.oid AND k.conkey = ARRAY[a.attnum]) marks(format, is_uppercase, is_byteint, title)
      LEFT JOIN (VALUES ('byteint', 'I1', 1), ('bool', 'I1', 1), ('int2', 'I2', 2), ('int4', 'I', 4), ('int8', 'I8', 8), ('numeric', 'D', NULL),
          ('number', 'N', 18), ('float4', 'F', 8), ('float8', 'F', 8), ('bpchar', 'CF', NULL), ('varchar', 'CV', NULL),
          ('text', 'CO', NULL), ('bytea', 'BV', NULL), ('date', 'DA', 4), ('time', 'AT', 15), ('timetz', 'TZ', 21),
          ('timestamp', 'TS', 26), ('timestamptz', 'SZ', 32), ('interval', 'DS', 21), ('json', 'JN', NULL),
          ('jsonb', 'JN', NULL), ('xml', 'XM', NULL), ('daterange', 'PD', 8), ('tsrange', 'PS', 20), ('tstzrange', 'PM', 24))
        m(typname, code, bytes)
        ON m.typname = CASE WHEN y.typname = 'numeric' AND d.digits IS NULL THEN 'number'
          WHEN y.typname = 'int2' AND marks.is_byteint THEN 'byteint' ELSE y.typname::text END
      WHERE {own})",
     may_use_table},
    {"Databases", R"(
      SELECT COALESCE(n.nspname, r.rolname)::text AS databasename, pg_get_userbyid(n.nspowner)::text AS creatorname,
        pg_get_userbyid(n.nspowner)::text AS ownername, NULL::text AS accountname, 'N'::char AS protectiontype,
        'NN'::char(2) AS journalflag, NULL::float8 AS permspace, NULL::float8 AS spoolspace, NULL::float8 AS tempspace,
        obj_description(n.oid, 'pg_namespace') AS commentstring, NULL::timestamp(0) AS createtimestamp,
        CASE WHEN r.oid IS NULL THEN 'D' ELSE 'U' END::char AS dbkind
      FROM (SELECT * FROM pg_catalog.pg_namespace n WHERE {own}) n
      FULL JOIN (SELECT * FROM pg_catalog.pg_roles u WHERE u.rolcanlogin) r ON r.rolname = n.nspname WHERE true)",
     "(has_schema_privilege(n.oid, 'USAGE') OR r.rolname = CURRENT_USER)"},
    // A user's id is its role's, so that it joins with DBQLogTbl.
    {"Dbase", R"(
      SELECT COALESCE(n.nspname, r.rolname)::text AS databasename, upper(COALESCE(n.nspname, r.rolname)::text) AS databasenamei,
        oidsend(COALESCE(r.oid, n.oid)) AS databaseid, oidsend(n.nspowner) AS ownerid,
        pg_get_userbyid(n.nspowner)::text AS ownername, pg_get_userbyid(n.nspowner)::text AS creatorname,
        NULL::text AS accountname, CASE WHEN r.oid IS NULL THEN 'D' ELSE 'U' END::char AS rowtype,
        NULL::float8 AS permspace, NULL::float8 AS spoolspace, NULL::float8 AS tempspace,
        COALESCE(obj_description(n.oid, 'pg_namespace'), shobj_description(r.oid, 'pg_authid')) AS commentstring,
        NULL::timestamp(0) AS createtimestamp
      FROM (SELECT * FROM pg_catalog.pg_namespace n WHERE {own}) n
      FULL JOIN (SELECT * FROM pg_catalog.pg_roles u WHERE u.rolcanlogin) r ON r.rolname = n.nspname WHERE true)"},
    // PostgreSQL keeps no log that SQL can read, only the latest statement of each open session.
    {"DBQLogTbl", R"(
      SELECT oidsend(s.usesysid) AS userid, s.usename::text AS username, s.pid AS sessionid,
        s.backend_start::timestamp(2) AS logondatetime, s.application_name AS appid, host(s.client_addr) AS clientaddr,
        s.query_start::timestamp(2) AS starttime,
        CASE WHEN s.state <> 'active' THEN s.state_change END::timestamp(2) AS firstresptime,
        s.query AS querytext, CURRENT_TIMESTAMP::timestamp(2) AS collecttimestamp
      FROM pg_catalog.pg_stat_activity s
      WHERE s.datname = current_database() AND s.backend_type = 'client backend' AND s.query_start IS NOT NULL)"},
    // As in Teradata, StatsId 0 is the summary of a table.
    {"Stats", R"(
      SELECT n.nspname::text AS databasename, c.relname::text AS tablename, s.columnname, s.statsid,
        NULL::text AS statsname, c.reltuples::float8 AS rowcount, s.uniquevaluecount, s.nullcount,
        GREATEST(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid))::timestamp(0) AS lastcollecttimestamp
      FROM {relations} CROSS JOIN LATERAL (
        SELECT NULL::text, 0, NULL::float8, NULL::float8
        UNION ALL SELECT t.attname::text, a.attnum,
          round(CASE WHEN t.n_distinct < 0 THEN -t.n_distinct * c.reltuples ELSE t.n_distinct END), round(t.null_frac * c.reltuples)
        FROM pg_catalog.pg_stats t JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attname = t.attname
        WHERE t.schemaname = n.nspname AND t.tablename = c.relname AND t.inherited = (c.relkind = 'p'))
        s(columnname, statsid, uniquevaluecount, nullcount)
      WHERE {own} AND c.relkind <> 'v' AND c.reltuples >= 0)",
     may_use_table},
    {"Indices", R"sql(
      SELECT n.nspname::text AS databasename, c.relname::text AS tablename,
        (4 * dense_rank() OVER (PARTITION BY c.oid ORDER BY i.indexrelid))::smallint AS indexnumber,
        CASE WHEN i.indisprimary THEN 'K' WHEN EXISTS (SELECT FROM pg_catalog.pg_constraint k
          WHERE k.conindid = i.indexrelid AND k.contype = 'u') THEN 'U' ELSE 'S' END::char AS indextype,
        CASE WHEN i.indisunique THEN 'Y' ELSE 'N' END::char AS uniqueflag, x.relname::text AS indexname,
        a.attname::text AS columnname, e.place::smallint AS columnposition
      FROM {relations} JOIN pg_catalog.pg_index i ON i.indrelid = c.oid JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid
      CROSS JOIN LATERAL unnest(i.indkey::int2[]) WITH ORDINALITY e(attnum, place)
      JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND (a.attnum = e.attnum OR e.attnum = 0 AND
        quote_ident(a.attname) = substring(pg_get_indexdef(i.indexrelid, e.place::integer, true),
          '^[(]*(?:upper[(])?rtrim[(]("(?:[^"]|"")+"|[^:(),"]+)(?:::text)?[)]'))
      WHERE {own} AND e.place <= i.indnkeyatts AND NOT (x.relname ~ '_nulls$' AND i.indpred IS NOT NULL))sql",
     may_use_table},
    {"TableSize", R"(
      SELECT 0::smallint AS vproc, n.nspname::text AS databasename, NULL::text AS accountname, c.relname::text AS tablename,
        pg_total_relation_size(c.oid) AS currentperm, pg_total_relation_size(c.oid) AS peakperm
      FROM {relations} WHERE {own} AND c.relkind <> 'v')",
     may_use_table},
    {"AllSpace", R"(
      SELECT 0::smallint AS vproc, n.nspname::text AS databasename, NULL::text AS accountname, t.tablename,
        NULL::bigint AS maxperm, t.bytes AS currentperm, t.bytes AS peakperm
      FROM pg_catalog.pg_namespace n CROSS JOIN LATERAL (
        SELECT COALESCE(c.relname::text, 'All'), COALESCE(sum(pg_total_relation_size(c.oid)), 0)::bigint FROM pg_catalog.pg_class c
        WHERE c.relnamespace = n.oid AND c.relkind IN ('r', 'm') GROUP BY ROLLUP (c.relname)) t(tablename, bytes)
      WHERE {own})",
     "has_schema_privilege(n.oid, 'USAGE')"},
    {"DiskSpace", R"(
      SELECT 0::smallint AS vproc, n.nspname::text AS databasename, NULL::text AS accountname, NULL::bigint AS maxperm,
        (SELECT COALESCE(sum(pg_total_relation_size(c.oid)), 0)::bigint FROM pg_catalog.pg_class c
         WHERE c.relnamespace = n.oid AND c.relkind IN ('r', 'm')) AS currentperm
      FROM pg_catalog.pg_namespace n WHERE {own})",
     "has_schema_privilege(n.oid, 'USAGE')"},
    {"DBCInfo", R"(
      SELECT * FROM (VALUES ('VERSION', current_setting('server_version')), ('RELEASE', current_setting('server_version')),
        ('LANGUAGE SUPPORT MODE', 'Standard')) i(infokey, infodata) WHERE true)"},
    {"Users", R"(
      SELECT r.rolname::text AS username, NULL::text AS creatorname, NULL::text AS ownername, NULL::float8 AS permspace,
        (SELECT btrim(substr(e.entry, 13), '"') FROM unnest(r.rolconfig) e(entry) WHERE e.entry ~ '^search_path=') AS defaultdatabase,
        shobj_description(r.oid, 'pg_authid') AS commentstring, NULL::timestamp(0) AS createtimestamp,
        (SELECT substr(min(p.rolname), 16) FROM pg_catalog.pg_auth_members m JOIN pg_catalog.pg_roles p ON p.oid = m.roleid
         WHERE m.member = r.oid AND p.rolname ~ '^convoy_profile_') AS profilename
      FROM pg_catalog.pg_roles r WHERE r.rolcanlogin)"},
    {"RoleInfo", R"(
      SELECT r.rolname::text AS rolename, shobj_description(r.oid, 'pg_authid') AS commentstring
      FROM pg_catalog.pg_roles r WHERE NOT r.rolcanlogin AND r.rolname !~ '^(pg_|convoy_profile_)')"},
    {"RoleMembers", R"(
      SELECT r.rolname::text AS rolename, g.rolname::text AS grantee,
        CASE WHEN g.rolcanlogin THEN 'User' ELSE 'Role' END AS granteekind, pg_get_userbyid(m.grantor)::text AS grantor,
        CASE WHEN m.admin_option THEN 'Y' ELSE 'N' END::char AS withadmin
      FROM pg_catalog.pg_auth_members m JOIN pg_catalog.pg_roles r ON r.oid = m.roleid
      JOIN pg_catalog.pg_roles g ON g.oid = m.member WHERE r.rolname !~ '^(pg_|convoy_profile_)')",
     "g.rolname = CURRENT_USER"},
    {"ProfileInfo", R"(
      SELECT substr(r.rolname, 16) AS profilename,
        (SELECT btrim(substr(e.entry, 13), '"') FROM unnest(r.rolconfig) e(entry) WHERE e.entry ~ '^search_path=') AS defaultdb
      FROM pg_catalog.pg_roles r WHERE r.rolname ~ '^convoy_profile_')"},
    {"AllRights", R"(
      SELECT COALESCE(r.rolname::text, 'PUBLIC') AS username, n.nspname::text AS databasename, c.relname::text AS tablename,
        'All'::text AS columnname, m.code::char(2) AS accessright,
        CASE WHEN g.is_grantable THEN 'Y' ELSE 'N' END::char AS grantauthority, pg_get_userbyid(g.grantor)::text AS grantorname
      FROM {relations} CROSS JOIN LATERAL aclexplode(COALESCE(c.relacl, acldefault('r', c.relowner))) g
      JOIN (VALUES ('SELECT', 'R'), ('INSERT', 'I'), ('UPDATE', 'U'), ('DELETE', 'D'), ('REFERENCES', 'RF')) m(privilege, code)
        ON m.privilege = g.privilege_type
      LEFT JOIN pg_catalog.pg_roles r ON r.oid = g.grantee WHERE {own})",
     may_use_table},
    {"SessionInfo", R"(
      SELECT s.usename::text AS username, s.pid AS sessionno, s.backend_start::date AS logondate,
        s.backend_start::time(2) AS logontime, concat_ws(' ', host(s.client_addr), s.application_name) AS logonsource,
        CASE WHEN s.pid = pg_backend_pid() THEN CURRENT_SCHEMA::text END AS defaultdatabase
      FROM pg_catalog.pg_stat_activity s WHERE s.datname = current_database())",
     "s.usename = CURRENT_USER"},
});

std::string query_of(const View& view, std::string_view schemas) {
  return fmt::format(fmt::runtime(view.query), fmt::arg("relations", relations),
                     fmt::arg("own", schemas));
}

std::string calendar_query() {
  std::string query = "SELECT calendar_date";
  for (const auto& part : calendar_parts) {
    query += fmt::format(", CAST({} AS integer) AS {}",
                         replace_all(part.pattern, "$1", "calendar_date"), part.name);
  }
  return query +
         " FROM (SELECT DATE '1900-01-01' + convoy_day AS calendar_date FROM "
         "generate_series(0, DATE '2100-12-31' - DATE '1900-01-01') AS convoy_day) AS convoy_days";
}

}  // namespace

bool is_dictionary_schema(std::string_view name) {
  return is_one_of(name, {"DBC", "SYS_CALENDAR"});
}

std::optional<std::string> dictionary_query(const TableName& view) {
  if (same_word(view.describe(), "SYS_CALENDAR.CALENDAR")) return calendar_query();
  if (!same_word(view.schema, "DBC")) return std::nullopt;
  // These two show the same statistics, and differ from Stats in what PostgreSQL does not have.
  auto name = view.name;
  for (const std::string_view kind : {"Table", "Column"}) {
    if (starts_with_word(name, fmt::format("{}Stats", kind))) name.erase(0, kind.size());
  }
  for (const auto& each : views) {
    if (!starts_with_word(name, each.name)) continue;
    const auto suffix = name.substr(each.name.size());
    if (!is_one_of(suffix, {"", "V", "X", "VX"})) continue;
    return query_of(each, own) +
           fmt::format(" AND {}", is_one_of(suffix, {"X", "VX"}) ? each.accessible : "true");
  }
  return std::nullopt;
}

std::string dictionary_query_in(std::string_view view, const std::string& schema) {
  return query_of(*std::ranges::find(views, view, &View::name),
                  "n.nspname = " + pg::quote_literal(schema));
}

}  // namespace convoy::sql
