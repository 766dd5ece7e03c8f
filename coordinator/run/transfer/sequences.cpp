#include "coordinator/run/transfer/sequences.h"

#include <fmt/core.h>

#include "common/hash.h"
#include "common/pg/quote.h"

namespace convoy::run {
namespace {

using catalog::NumberedColumn;

// Between a look at a sequence and a setval, other sessions may draw from it, and the setval would
// then move it back. So it only leaps further than they can get in that instant.
constexpr int64_t shortest_leap = 10'000;
constexpr int64_t sessions_filling_caches = 100;

std::vector<std::string> given_columns(const TargetPlan& plan, const catalog::Table& table,
                                       size_t number) {
  std::set<std::string> names;
  for (const auto& column : plan.target.columns) names.insert(column.name);
  for (const auto& change : plan.changes.changes) {
    if (change.table != number || change.verb == Verb::Delete) continue;
    for (const auto& value : change.values) names.insert(value.column);
    if (change.whole.empty()) continue;
    for (const auto& column : table.columns) names.insert(column.name);
  }
  return {names.begin(), names.end()};
}

// Runs `work` in a transaction of its own. Returns the error that ended it, unless that has cost
// the session.
std::optional<pg::Error> try_in_transaction(pg::Connection& session,
                                            const std::function<void()>& work) {
  try {
    session.begin();
    work();
    session.commit();
    return std::nullopt;
  } catch (const pg::Error& error) {
    if (error.fault_kind() == FaultKind::Transient && error.fields.sqlstate != "55P03") throw;
    session.run("ROLLBACK");
    return error;
  }
}

// Known without asking the server.
bool has_candidates(TableTarget& target) {
  for (size_t i = 0; i < target.tables().size(); ++i) {
    const auto& table = target.tables()[i];
    if (!catalog::may_be_numbered(table, given_columns(target.plan(), table, i)).empty()) {
      return true;
    }
  }
  return false;
}

std::vector<NumberedColumn> numbered_columns(TableTarget& target) {
  std::vector<NumberedColumn> all;
  for (size_t i = 0; i < target.tables().size(); ++i) {
    const auto& table = target.tables()[i];
    for (auto& found : catalog::find_numbered_columns(target.database().session(), table,
                                                      given_columns(target.plan(), table, i))) {
      all.push_back(std::move(found));
    }
  }
  return all;
}

const char* not_before(const NumberedColumn& numbered) {
  return numbered.increment > 0 ? ">=" : "<=";
}

// A query for `furthest`. A value at the limit or beyond, such as a marker of 2147483647, does not
// count: passing it would leave the application no numbers at all.
std::string furthest_value(const NumberedColumn& numbered) {
  const bool ascends = numbered.increment > 0;
  // Unsigned, so that an absurd increment wraps. Rounding to the sequence's step takes up to one
  // step more.
  const auto bound = static_cast<int64_t>(static_cast<uint64_t>(numbered.limit) -
                                          2 * static_cast<uint64_t>(numbered.increment) +
                                          static_cast<uint64_t>(ascends ? 1 : -1));
  return fmt::format("SELECT {0}({1}) AS furthest FROM {2} WHERE {1} {3} {4}",
                     ascends ? "max" : "min", numbered.column, numbered.table,
                     ascends ? "<=" : ">=", bound);
}

// The first value from `furthest` on that is in step with `position`, so that a sequence of odd
// numbers stays one.
std::string in_step(const NumberedColumn& numbered, std::string_view position) {
  if (numbered.increment == 1 || numbered.increment == -1) return "furthest::bigint";
  return fmt::format("({0} + ceil((furthest::numeric - {0}) / {1}) * {1})::bigint", position,
                     numbered.increment);
}

// It is right whenever it is run, and by whichever role may.
std::string command_for(const NumberedColumn& numbered) {
  return fmt::format("SELECT setval({}, {}) FROM {}, ({}) AS loaded WHERE furthest {} last_value;",
                     pg::quote_literal(numbered.sequence), in_step(numbered, "last_value"),
                     numbered.sequence, furthest_value(numbered), not_before(numbered));
}

// The next value that it would give, if the role can tell without drawing one.
std::optional<std::string> next_value(pg::Connection& session, const NumberedColumn& numbered) {
  if (!numbered.may_read_sequence && !numbered.may_use_sequence) return std::nullopt;
  const auto result = session.run(
      numbered.may_read_sequence
          ? fmt::format("SELECT last_value::numeric + is_called::integer * {}::bigint FROM {}",
                        numbered.increment, numbered.sequence)
          : fmt::format("SELECT pg_sequence_last_value({})::numeric + {}",
                        pg::quote_literal(numbered.sequence), numbered.increment));
  return result.front().is_null(0) ? std::nullopt : std::optional(result.front().text(0));
}

// The furthest value in the column, unless the sequence is known to be past it.
std::optional<std::string> value_ahead(pg::Connection& session, const NumberedColumn& numbered) {
  const auto next = next_value(session, numbered);
  const auto result = session.run(
      fmt::format("SELECT furthest FROM ({}) AS loaded WHERE furthest {} {}",
                  furthest_value(numbered), not_before(numbered), next.value_or("furthest")));
  return result.empty() ? std::nullopt : std::optional(result.front().text(0));
}

// A short way is gone by drawing numbers, which cannot undo what others draw meanwhile. Unlike
// ALTER SEQUENCE, this neither waits for the application's transactions nor holds them up. The
// advisory lock keeps two jobs from leaping at once.
void move_to(pg::Connection& session, const NumberedColumn& numbered, const std::string& value) {
  if (numbered.cache > 1) session.run("DISCARD SEQUENCES");
  session.run(fmt::format(
      R"(SELECT pg_advisory_xact_lock({lock});
      WITH RECURSIVE drawn(number, furthest) AS (
        SELECT nextval({name}), {value}::numeric UNION ALL
        SELECT CASE WHEN (furthest - number) / {increment} > {shortest} + {caches} * {cache}::numeric
          THEN setval({name}, {goal}) ELSE nextval({name}) END, furthest
        FROM drawn WHERE NOT number {not_before} round(furthest))
      SELECT count(*) FROM drawn)",
      fmt::arg("lock", static_cast<int64_t>(hash_bytes("convoy moves " + numbered.sequence))),
      fmt::arg("name", pg::quote_literal(numbered.sequence)),
      fmt::arg("value", pg::quote_literal(value)), fmt::arg("increment", numbered.increment),
      fmt::arg("shortest", shortest_leap), fmt::arg("caches", sessions_filling_caches),
      fmt::arg("cache", numbered.cache), fmt::arg("goal", in_step(numbered, "number")),
      fmt::arg("not_before", not_before(numbered))));
}

}  // namespace

void Sequences::advance(TableTarget& target, const Counts& committed) {
  quick_columns_.erase(target.number());
  if (committed.applied == 0 || !has_candidates(target)) return;
  auto& session = target.open().session();
  std::vector<NumberedColumn> columns;
  if (const auto error = try_in_transaction(session, [&] { columns = numbered_columns(target); })) {
    context_->notice(target.logger(),
                     fmt::format("note: the sequences of {} may be behind its rows: {}",
                                 target.output().describe(), error->fields.message));
  }
  for (const auto& numbered : columns) {
    // The rows are committed, so trouble here must not make the step look failed.
    if (const auto error = try_in_transaction(session, [&] { advance(target, numbered); })) {
      leave_to_user(target, numbered, error->fields.message);
    }
  }
}

void Sequences::advance_at_checkpoint(TableTarget& target, const Counts& committed) {
  const auto known = quick_columns_.find(target.number());
  if (committed.applied == 0 || !has_candidates(target) ||
      (known != quick_columns_.end() && known->second.empty())) {
    return;
  }
  auto& session = target.database().session();
  try {
    // A lock may be wanted by someone who waits for the workers, who wait for the coordinator.
    try_in_transaction(session, [&] {
      session.run("SET LOCAL lock_timeout = '50ms'");
      if (known == quick_columns_.end()) {
        auto columns = numbered_columns(target);
        std::erase_if(columns, [](const auto& column) { return !column.is_quick_to_search; });
        quick_columns_[target.number()] = std::move(columns);
      }
      for (const auto& numbered : quick_columns_[target.number()]) advance(target, numbered);
    });
  } catch (const pg::Error& error) {
    // The step notices a lost session by itself, and its end makes up for this checkpoint.
    context_->record(target.logger(), "sequences were not moved: " + error.fields.message);
  }
}

void Sequences::advance(TableTarget& target, const NumberedColumn& numbered) {
  if (!numbered.may_read_column) {
    return leave_to_user(target, numbered, "this role may not read the column");
  }
  auto& session = target.database().session();
  const auto value = value_ahead(session, numbered);
  if (!value) return;
  if (numbered.may_set_sequence) return move_to(session, numbered, *value);
  leave_to_user(target, numbered, "this role lacks the UPDATE privilege on the sequence");
}

void Sequences::leave_to_user(TableTarget& target, const NumberedColumn& numbered,
                              const std::string& reason) {
  const auto command = command_for(numbered);
  if (!printed_commands_.insert(command).second) return;
  context_->notice(
      target.logger(),
      fmt::format("note: the sequence {} may give numbers that {}.{} already has, and was "
                  "not moved: {}. As its owner, run: {}",
                  numbered.sequence, numbered.table, numbered.column, reason, command));
}

}  // namespace convoy::run
