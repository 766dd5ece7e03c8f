#pragma once

#include <map>

#include "coordinator/catalog/names.h"
#include "coordinator/sql/bind/catalog.h"

namespace convoy::catalog {

// Answers the binder from a database. It caches what it learns, so make a new one after any DDL.
// The session must outlive it.
class LiveCatalog : public sql::Catalog {
 public:
  LiveCatalog(pg::Connection& session, const sql::Settings& settings,
              MissingSchema missing_schema = MissingSchema::Leave)
      : session_(&session), settings_(settings), missing_schema_(missing_schema) {}

  // For SQL that other sessions will run: a global temporary table then stands for itself.
  void make_no_instances() { makes_instances_ = false; }
  // What `find_table` derives its answer from, with the job's settings applied. Null if there is
  // no such table.
  const Table* find_description(const sql::TableName& name);

  std::shared_ptr<const sql::Table> find_table(const sql::TableName& name, Use use) override;
  pg::Error::Fields missing_table(const sql::TableName& name) override;
  std::optional<std::string> find_schema(const std::string& name) override;
  sql::Signature describe(const std::string& expression) override;
  std::optional<std::vector<sql::Column>> describe_query(const std::string& query) override;
  sql::FunctionTraits find_function(const std::string& name) override;
  bool has_merge() override;
  sql::CaseMapping case_mapping() override;

 private:
  struct Entry {
    Table description;
    std::shared_ptr<sql::Table> table;
    std::vector<int64_t> column_numbers;
  };

  const std::optional<Relation>& relation_named(const sql::TableName& name);
  const Entry& entry_of(const Relation& relation);
  const Entry* find_entry(uint32_t oid);
  void add_columns(Entry& entry);
  void add_indexes(Entry& entry);
  void inherit_from_origins(Entry& view);
  pg::Description describe_safely(const std::string& query);
  Type type_of(uint32_t oid, int32_t modifier);

  pg::Connection* session_;
  sql::Settings settings_;
  MissingSchema missing_schema_;
  bool makes_instances_ = true;
  std::map<std::pair<std::string, std::string>, std::optional<Relation>> relations_;
  std::map<uint32_t, Entry> entries_;
  std::map<uint32_t, Relation> instances_;
  std::map<std::pair<uint32_t, int32_t>, Type> types_;
  std::map<std::string, sql::Signature> signatures_;
  std::map<std::string, sql::FunctionTraits> functions_;
  std::optional<bool> has_merge_;
  std::optional<sql::CaseMapping> case_mapping_;
};

}  // namespace convoy::catalog
