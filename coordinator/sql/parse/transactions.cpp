#include "coordinator/sql/parse/transactions.h"

#include <algorithm>

#include "coordinator/sql/parse/statement.h"

namespace convoy::sql {

std::optional<Boundary> boundary_of(Span statement) {
  Cursor cursor(statement);
  auto boundary = Boundary::Begin;
  if (cursor.accept_any({"ET", "END"})) {
    boundary = Boundary::End;
  } else if (cursor.accept({"COMMIT"})) {
    boundary = Boundary::Commit;
  } else if (!cursor.accept_any({"BT", "BEGIN"}) && !cursor.accept({"START", "TRANSACTION"})) {
    return std::nullopt;
  }
  cursor.accept_any({"TRANSACTION", "WORK"});
  return cursor.done() ? std::optional(boundary) : std::nullopt;
}

bool always_rolls_back(Span statement) {
  Cursor cursor(statement);
  if (!cursor.accept_any({"ROLLBACK", "ABORT"})) return false;
  cursor.accept({"WORK"});
  if (cursor.peek().string_value()) cursor.take();
  return cursor.done();
}

int depth_after(Span statements, int depth) {
  for (const auto statement : split_statements(statements)) {
    const auto boundary = boundary_of(statement);
    if (boundary == Boundary::Begin) ++depth;
    if (boundary == Boundary::End) depth = std::max(depth - 1, 0);
    if (boundary == Boundary::Commit || always_rolls_back(statement)) depth = 0;
  }
  return depth;
}

}  // namespace convoy::sql
