#pragma once

// Compiles a stored procedure to PL/pgSQL. These functions throw Error, BindError and pg::Error.
//
// Teradata's rules depend on the types of columns, and a procedure may use tables that are made
// after it. So it is compiled twice: at CREATE for other clients, and at each CALL by Convoy, into
// temporary copies that fit the tables as they are then.

#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/parse/procedure.h"

namespace convoy::sql {

struct StoredProcedure {
  std::string sql;  // Its name, quoted and qualified.
  uint32_t id = 0;
  std::shared_ptr<const Procedure> syntax;  // Null for one that Convoy has not made.
  std::string source;
  size_t source_offset = 0;  // The position that the tree gives to the start of `source`.
  std::vector<std::string> search_path;  // For the names that have no database.
};

// What the compiler asks of a database, besides its tables.
class ProcedureLibrary {
 public:
  virtual ~ProcedureLibrary() = default;

  virtual std::optional<StoredProcedure> find(const TableName& name,
                                              const std::vector<std::string>& search_path) = 0;
  virtual std::vector<std::string> session_path() = 0;
  // Of an expression of constants. Nothing if it is NULL, or fails.
  virtual std::optional<std::string> evaluate(const std::string& sql) = 0;
  // PL/pgSQL that gives a session its instance of a global temporary table, if it has none.
  virtual std::string instance_code(const Table& definition) = 0;
};

// The parts of a CREATE PROCEDURE of PostgreSQL's.
struct Routine {
  std::string name;
  std::string parameters;
  std::string body;
};

// For other clients. With no library, the procedures that it calls are taken on trust.
Routine compile_procedure(const StoredProcedure& procedure, const Context& context,
                          ProcedureLibrary* library);

// For each parameter, the SQL of its value if that is known before the procedure runs.
using KnownArguments = std::vector<std::optional<std::string>>;

struct CompiledCall {
  std::string entry;  // The name of the routine to call.
  std::vector<Routine> routines;
  // The columns of each cursor, by the number that ends its name.
  std::vector<std::vector<Column>> cursors;
};
CompiledCall compile_call(const StoredProcedure& procedure, const KnownArguments& arguments,
                          const Context& context, ProcedureLibrary& library);

// A parameter or a variable, as a column that is assigned to.
Column column_of(const spl::Variable& variable, const Context& context);
// The value as that column holds it.
Bound stored_value(Bound value, const Column& column, const Context& context);
// Throws Teradata's error if the procedure takes another number of arguments.
void check_argument_count(const Procedure& procedure, const Expression& call);

}  // namespace convoy::sql
