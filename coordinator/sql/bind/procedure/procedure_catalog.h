#pragma once

#include <map>
#include <set>

#include "coordinator/sql/bind/catalog.h"

namespace convoy::sql {

// The tables as a statement of a procedure will find them: those of the database, and over them
// those that earlier statements make. The catalog beneath must outlive it.
class ProcedureCatalog : public Catalog {
 public:
  using Key = std::pair<std::string, std::string>;

  explicit ProcedureCatalog(Catalog& beneath) : beneath_(&beneath) {}

  // For a volatile table, the schema is pg_temp. True if it had other columns until now.
  bool define(Table table);
  // Statements between these two may not run. A table to which they give another shape can then
  // not be used, since its types are not known.
  void enter_branch() { reshaped_.emplace_back(); }
  void leave_branch();
  // It changes whenever `define` changes a table.
  size_t version() const { return version_; }

  std::shared_ptr<const Table> find_table(const TableName& name, Use use) override;
  pg::Error::Fields missing_table(const TableName& name) override;
  std::optional<std::string> find_schema(const std::string& name) override;
  Signature describe(const std::string& expression) override;
  std::optional<std::vector<Column>> describe_query(const std::string& query) override;
  FunctionTraits find_function(const std::string& name) override;
  bool has_merge() override;

  // Where names with no database are looked for. If it is empty, the session decides.
  std::vector<std::string> search_path;
  std::optional<TableName> last_missing;
  // The definitions of those whose instances have been asked for.
  std::map<Key, std::shared_ptr<const Table>> global_tables;

 private:
  std::shared_ptr<const Table> find_declared(const Key& key) const;
  std::shared_ptr<const Table> find_beneath(const TableName& name, Use use);

  Catalog* beneath_;
  std::map<Key, std::shared_ptr<const Table>> tables_;
  std::vector<std::set<Key>> reshaped_;
  std::set<Key> unsettled_;
  size_t version_ = 0;
};

}  // namespace convoy::sql
