#pragma once

// The syntax tree of a job script, with variables and INCLUDE expanded. Every front end ends here.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/script/source.h"

namespace convoy::script {

struct Value {
  std::vector<Text> items;  // A NULL in a list is empty.
  bool is_list = false;
  Location location;
};

struct Attribute {
  Text name;
  std::optional<Value> value;
  std::string variable;  // That was to give the value, and has none.
};

struct ColumnType {
  std::string name;  // Its words, in upper case: "TIMESTAMP WITH TIME ZONE".
  std::vector<int64_t> sizes;
  std::string format_in;
  std::string format_out;
  std::string metadata;
  std::string extension;
  bool deferred_by_name = false;
};

struct Column {
  Text name;
  ColumnType type;
};

// A schema as defined, or as an operator names it.
struct Schema {
  enum class Kind : uint8_t { Deferred, Named, Columns, Table, Query, QueryOfOperator };

  Kind kind = Kind::Deferred;
  Text text;  // The name, table or query.
  std::vector<Column> columns;
  bool delimited = false;
  bool adjust_unicode = false;
};

struct SchemaDefinition {
  Text name;
  Schema schema;
};

struct OperatorDefinition {
  Text name;
  Text type;  // Its words, in upper case.
  Schema schema;
  Schema output_schema;
  std::optional<Text> external_name;
  std::vector<Attribute> attributes;
};

struct Definitions {
  std::vector<SchemaDefinition> schemas;
  std::vector<OperatorDefinition> operators;
};

// An operator as an APPLY statement uses it.
struct Reference {
  Text name;
  Schema schema;
  std::optional<int64_t> instances;
  std::vector<Attribute> attributes;
  size_t variables_version = 0;
};

struct Expression {
  enum class Kind : uint8_t { Column, Number, String, Null, Operation, Case };

  Kind kind = Kind::Null;
  Text text;  // For an operation: "+", "AND", "NOT", "IS NULL" and so on.
  // An operation takes these from left to right. A CASE has pairs of condition and result, and
  // then its ELSE.
  std::vector<Expression> operands;
  std::optional<ColumnType> type;  // Of CAST(NULL AS type).
};

struct Statement {
  Text sql;  // For $INSERT: the table, if it names one.
  bool generated_insert = false;
};

struct GroupOption {
  Text words;  // In upper case, without ROWS: "IGNORE DUPLICATE INSERT".
  std::vector<Text> columns;
};

struct Group {
  std::vector<Statement> statements;
  std::vector<GroupOption> options;
};

struct Branch {
  std::optional<Expression> condition;
  std::vector<Group> groups;
};

struct Clause {
  Location location;
  std::vector<Branch> branches;  // One with no condition, unless the DML is a CASE.
  std::vector<Reference> consumers;
  std::optional<Reference> via;
};

struct SelectItem {
  Expression value;
  std::optional<Text> name;
};

struct Query {
  Location location;
  std::vector<SelectItem> items;  // Empty for *.
  Reference producer;
  std::optional<Reference> via;
  std::optional<Expression> where;
  // Stands for the SelectStmt in the step's fingerprint, if a command has several for the same
  // rows.
  std::optional<std::string> known_as;
};

struct Step {
  Text name;
  Definitions definitions;
  std::vector<Clause> clauses;
  std::vector<Query> queries;
};

struct Job {
  Text name;
  std::optional<Text> character_set;
  std::optional<std::chrono::seconds> checkpoint_interval;
  Definitions definitions;
  std::vector<Step> steps;
  // Of job variables, as SET gives them. Only in a job that a front end has built.
  std::vector<std::pair<std::string, Text>> defaults;
};

}  // namespace convoy::script
