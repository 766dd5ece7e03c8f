#pragma once

// What can be told from the source of a function, a view or a constraint.

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace convoy::catalog {

using Names = std::set<std::string>;

// All names are in lower case.
struct Code {
  struct Insert {
    std::string table;
    Names columns;  // Empty if it does not list them.
  };

  Names names;             // Of all that it may read or call.
  bool has_query = false;  // Without one, no name is a table's.
  std::vector<Insert> inserts;
  bool does_more = false;  // Than read, call and insert; or it cannot be understood.
};

Code read_code(const std::string& source);

// The columns, in lower case, in which the row that a PL/pgSQL trigger returns may differ from the
// one that it got. Nothing if that could be any.
std::optional<Names> columns_set_by(const std::string& source);

struct Timestamping {
  std::string column;  // As the server resolves its name.
  std::string sql;     // It reads nothing but the clock.
};
// What a PL/pgSQL trigger does, if that is only to put the time into columns of its row. Empty
// otherwise.
//
//   BEGIN NEW.updated_at := now(); RETURN NEW; END
std::vector<Timestamping> timestamps_set_by(const std::string& source);

}  // namespace convoy::catalog
