#include "coordinator/run/resume/committed_rows.h"

#include <fmt/core.h>

#include "common/pg/quote.h"

namespace convoy::run {
namespace {

// An update gives a row another xmin, just as if it had been deleted and another inserted. So does
// an ALTER TABLE that rewrites the table. Only the statistics tell that nothing was deleted. They
// come late and are lost in a crash, and then mostly say no.
bool were_only_changed(pg::Connection& session, const TableState& table, int64_t unexplained) {
  if (table.changes.updated < 0) return false;
  const auto now = count_row_changes(session, table.oids[0]);
  return now.deleted == table.changes.deleted && now.updated - table.changes.updated >= unexplained;
}

}  // namespace

std::string CommittedRows::describe() const {
  return fmt::format("{} rows were committed to {}, and {}", committed, table,
                     are_counted ? fmt::format("{} of them are still there", found)
                                 : "it has since been emptied, altered or made anew");
}

DeadEnd rows_are_missing(const Context& context, const CommittedRows& rows) {
  return DeadEnd(
      "the job cannot be resumed: " + rows.describe(),
      fmt::format(
          "to load them again, remove any that are left and give the run up with: {}; to "
          "go on with whatever the table holds now, {}add --accept-missing-rows",
          context.give_up_command,
          context.journal.state().is_superseded ? "which another job has written to, " : ""));
}

void warn_if_uncounted(const Context& context, const CommittedRows& rows) {
  if (rows.are_counted) return;
  context.log.notice(
      fmt::format("note: the role cannot count the rows of {}, so the {} committed before are "
                  "taken to be there",
                  rows.table, rows.committed));
}

uint32_t catalog_xid_of(pg::Connection& session, uint32_t table) {
  const auto rows = session.run("SELECT xmin::text::bigint FROM pg_class WHERE oid = $1", {table});
  return rows.empty() ? 0 : static_cast<uint32_t>(rows.front().integer(0));
}

RowChanges count_row_changes(pg::Connection& session, uint32_t table) {
  const auto sums = session.run(
      "SELECT sum(pg_stat_get_tuples_updated(id)), sum(pg_stat_get_tuples_deleted(id)) FROM "
      "(SELECT $1::oid AS id UNION SELECT relid FROM pg_partition_tree($1::oid)) AS tree",
      {table});
  return {sums.front().integer(0), sums.front().integer(1)};
}

CommittedRows find_committed_rows(pg::Connection& session, const TableState& table,
                                  const Counts& counts) {
  const bool only_inserts = counts.tallies.empty();
  CommittedRows rows{.committed = only_inserts ? counts.applied : 0};
  for (const auto& tally : counts.tallies) rows.committed += tally.inserted - tally.deleted;
  rows.found = rows.committed;
  if (table.oids.size() != 1) return rows;
  // A copy that has taken the table's name may have its rows too.
  const auto relation = session.run(
      "SELECT oid::regclass, oid, relkind IN ('r', 'p') AND NOT relhasrules, NOT "
      "row_security_active(oid) AND has_table_privilege(oid, 'SELECT'), (SELECT "
      "sum(pg_relation_size(id)) = 0 FROM (SELECT oid UNION SELECT relid FROM "
      "pg_partition_tree(oid)) AS tree(id)) FROM pg_class WHERE oid = "
      "coalesce(to_regclass(nullif($2, '')), $1::oid)",
      {table.oids[0], table.name});
  if (relation.empty()) {
    return {.table = "a table that has been dropped",
            .committed = rows.committed,
            .is_empty = true,
            .are_gone = true};
  }
  rows.table = relation.front().text(0);
  const bool is_same_table = relation.front().integer(1) == table.oids[0];
  const bool holds_its_rows = relation.front().flag(2);
  const bool is_readable = holds_its_rows && relation.front().flag(3);
  const bool is_unaltered =
      table.catalog_xid == 0 || catalog_xid_of(session, table.oids[0]) == table.catalog_xid;
  rows.is_empty = is_readable
                      ? session.run(fmt::format("SELECT FROM {} LIMIT 1", rows.table)).empty()
                      : holds_its_rows && relation.front().flag(4);
  rows.are_gone = rows.is_empty && only_inserts;
  if (rows.committed <= 0) return rows;
  if (!is_readable || !is_same_table) {
    rows.are_counted = false;
    if (holds_its_rows && (rows.is_empty || !is_unaltered)) rows.found = 0;
    return rows;
  }

  // Rows of the step, any that have been written since it began, and those of an ALTER TABLE.
  const auto counted = session.run(
      fmt::format("SELECT count(*) FILTER (WHERE xmin = ANY ($1::xid[])), count(*), count(*) "
                  "FILTER (WHERE xmin IN "
                  "(SELECT xmin FROM pg_attribute WHERE attrelid = $2)) FROM {} WHERE "
                  "(age(xmin) > (SELECT max(age(id)) FROM unnest($1::xid[]) AS id)) IS NOT TRUE",
                  rows.table),
      {pg::array_of(table.xids), table.oids[0]});
  const int64_t untouched = counted.front().integer(0);
  const int64_t recent = counted.front().integer(1);
  const int64_t rewritten = counted.front().integer(2);
  // Update and Stream change their own rows again, and record only where they began.
  const bool are_traced = only_inserts && !table.xids.empty();
  const bool are_there =
      recent >= rows.committed &&
      (!are_traced || untouched >= rows.committed ||
       were_only_changed(session, table, rows.committed - untouched - rewritten));
  if (!are_there) rows.found = are_traced ? untouched : recent;
  // In a database that was restored from a dump, the transactions' numbers mean nothing.
  rows.are_gone |= only_inserts && recent == 0 && is_unaltered;
  return rows;
}

}  // namespace convoy::run
