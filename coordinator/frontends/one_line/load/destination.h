#pragma once

// The table of a one-line load, and which of its columns each field of a file goes to.

#include "coordinator/frontends/one_line/load/load.h"

namespace convoy::one_line {

using Names = std::vector<std::string>;

// The comment that tells later loads which field a column was made for. Empty if its name does.
std::string origin_comment(const std::string& field, const std::string& column);

class Destination {
 public:
  // Looks the table up. The request must outlive this. Throws Failure.
  Destination(pg::Connection& session, const LoadRequest& request);

  const sql::TableName& name() const { return name_; }
  bool is_new() const { return is_new_; }
  const catalog::Table& table() const { return table_; }
  // Those that take values.
  const std::vector<catalog::Column>& columns() const { return columns_; }
  const Names& column_names() const { return column_names_; }
  // Tells a new table of the fields of all files, which may need names that tell them apart.
  void know_fields(const std::vector<Feed>& feeds);
  // Gives a new table its columns.
  void adopt(std::vector<catalog::Column> columns);

  sniff::Expected expected() const;
  // Those of a delimited file's fields, or else these keys. Without a header, those of the table
  // in order.
  Names names_of(const sniff::Layout& layout, const Names& keys) const;
  std::vector<sniff::Target> targets_of(const Names& names) const;
  std::vector<std::optional<size_t>> columns_of(const Names& names) const;
  // Whether the user has said that it is left out, or the table computes its column.
  std::vector<bool> find_ignored(const Names& names) const;
  // Throws Failure if an option names a field or a column that there is not.
  void check_options(const std::vector<Feed>& feeds) const;

  // The primary key; in a table from Teradata that is the only unique one.
  Names key_names() const;
  // Throws Failure.
  size_t column_named(const std::string& name, std::string_view option) const;

 private:
  std::optional<size_t> column_of_rival(const std::string& field) const;
  Names wanted_names(Names names) const;
  sniff::DeclaredNotation declared_for(const std::string& column, const Names& columns) const;

  const LoadRequest* request_;
  sql::TableName name_;
  bool is_new_ = false;
  catalog::Table table_;
  std::vector<catalog::Column> columns_;
  Names column_names_;
  std::multimap<std::string, size_t> columns_with_origins_;  // By the keys of their names.
  ByColumn<ValueType> types_;
  Names vague_fields_;  // Those of a new table whose plain names lose some of their meaning.
};

}  // namespace convoy::one_line
