#pragma once

#include <map>
#include <set>

#include "coordinator/catalog/live_catalog.h"
#include "coordinator/sql/bind/bind.h"

namespace convoy::check {

// The tables that the DDL of scripts declares. Any other is looked up in the database, if there is
// one, and is otherwise open.
class DeclaredCatalog : public sql::Catalog {
 public:
  // The session may be null. It must outlive the catalog, which writes nothing through it.
  explicit DeclaredCatalog(pg::Connection* session = nullptr) : session_(session) {}

  // At the start of a step. `database` is its WorkingDatabase, which may be empty.
  void enter(const std::string& database, const sql::Settings& settings);
  // Compiles a statement of any kind, and remembers what it declares. Only a tree has commands.
  // Throws as the binder does.
  sql::Compiled apply(const sql::Statement& statement);
  // Takes the lasting tables of another script. Scripts run in no known order, so a table that they
  // alter, or declare in several ways, is open.
  void add_tables_of(const DeclaredCatalog& script);

  std::shared_ptr<const sql::Table> find_table(const sql::TableName& name, Use use) override;
  pg::Error::Fields missing_table(const sql::TableName& name) override;
  std::optional<std::string> find_schema(const std::string& name) override;
  sql::Signature describe(const std::string& expression) override;
  std::optional<std::vector<sql::Column>> describe_query(const std::string& query) override;
  sql::FunctionTraits find_function(const std::string& name) override;
  bool has_merge() override;
  sql::CaseMapping case_mapping() override;

 private:
  using Key = std::pair<std::string, std::string>;  // The schema and the name, in lower case.

  Key key_of(const sql::TableName& name) const;
  sql::TableName qualified(const sql::TableName& name) const;
  void remove(const sql::Removal& removal);
  void note_passed_through(sql::Span statement);

  pg::Connection* session_;
  std::shared_ptr<catalog::LiveCatalog> live_;
  std::string database_;
  std::map<Key, std::shared_ptr<const sql::Table>> tables_;  // Null for an open one.
  std::set<Key> volatile_tables_;
  std::set<Key> unsettled_tables_;
  // Whether a script makes functions or types, which the database cannot know yet.
  bool makes_routines_ = false;
};

}  // namespace convoy::check
