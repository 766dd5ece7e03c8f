#pragma once

// The variables of one procedure: which are in sight, and what is known of their values.

#include <map>

#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/bind/procedure/templates.h"
#include "coordinator/sql/parse/procedure.h"

namespace convoy::sql {

class ProcedureVariables : public Variables {
 public:
  struct Variable {
    Column column;
    std::string sql;
    bool is_read_only = false;
  };
  struct Forecast {
    std::vector<Template> texts;  // Those that it may hold. None if it is NULL.
    Fixed fixed;
  };
  // By the variable's SQL. Nothing is known of one that is not listed.
  using Forecasts = std::map<std::string, std::shared_ptr<const Forecast>>;
  // A block, or the row of a FOR loop.
  struct Scope {
    std::string label;
    std::vector<Variable> variables;
    bool is_open = false;  // A row whose columns are not known.
  };

  ProcedureVariables();

  std::optional<Bound> find(const std::vector<std::string>& path) override;
  std::optional<std::string> clock() override;

  // In the innermost scope.
  Variable declare(Column column, bool is_read_only = false);
  // One that the procedure's text cannot name.
  std::string temporary(const std::string& type);
  const Variable* find_variable(const std::vector<std::string>& path) const;
  // Throws Error if there is none, or if it cannot be changed.
  Variable target(const spl::Target& written) const;
  const std::string& declarations() const { return declarations_; }

  Fixed fixed_value(const Expression& value, const Context& context,
                    const Column* column = nullptr);
  // The texts that a value may have.
  std::vector<Template> texts_of(const Expression& value, const Context& context);
  void forget(const spl::Assigned& names);
  // Keeps what holds whichever of the two is true.
  void merge(const Forecasts& other);

  std::vector<Scope> scopes;
  Forecasts forecasts;

 private:
  std::vector<Template> concatenation(const Expression& value, const Context& context);
  Piece hole_for(const Expression& value, const Context& context);

  std::string declarations_;
  size_t count_ = 0;
};

Bound variable_node(const std::string& sql, Type type);

}  // namespace convoy::sql
