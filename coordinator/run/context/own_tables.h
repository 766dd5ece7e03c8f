#pragma once

// The tables that Convoy makes. Each is marked by its comment, and no other is ever dropped or
// written to under their names. docs/formats.md describes them.

#include "coordinator/catalog/catalog.h"
#include "coordinator/run/context/database.h"

namespace convoy::run {

enum class OwnTable : uint8_t { Ledger, Work, Rejects, Violations };

// `table` is quoted and qualified. Throws Failure if the name is taken by something else.
// Brings a ledger of an earlier format up to date.
bool own_table_exists(pg::Connection& session, const std::string& table, OwnTable kind);
// Those that are named after the target, in its schema or the other, and that the role may change.
std::vector<std::string> find_ledgers(pg::Connection& session, const catalog::Relation& target,
                                      const std::string& other_schema);
bool is_ledger(pg::Connection& session, const std::string& table);
bool is_error_table(const catalog::Relation& relation);
void create_own_table(pg::Connection& session, const std::string& table, OwnTable kind,
                      const std::string& definition);

// As `given` names it, or else after the target with `ending`.
catalog::Relation place_own_table(pg::Connection& session,
                                  const std::optional<sql::TableName>& given,
                                  const catalog::Table& target, const std::string& ending);

// A name that no other table of the step has: `wanted`, or that with a number.
catalog::Relation distinct_name(const catalog::Relation& wanted, std::set<std::string>& taken);
// The same relation, with `ending` added to its name.
catalog::Relation with_ending(const catalog::Relation& relation, const std::string& ending);
// Load's.
void name_error_tables(pg::Connection& session, const plan::Inserts& inserts,
                       const catalog::Table& target, TargetPlan& plan,
                       std::set<std::string>& taken);
// Of any operator. An error table from an earlier job is kept, and added to.
void prepare_error_tables(Database& database, const TargetPlan& plan);

// Drops the tables that the step has listed, of error tables only the empty ones. Scratch tables
// that another client is using are emptied instead, and stay listed.
void drop_own_tables(Database& database, TargetResult& lists);

}  // namespace convoy::run
