#pragma once

// A view that waits for a name keeps its place, columns and rights. Its query is replaced by the
// call of a function that always fails, and that holds the real query. docs/formats.md has the
// form.

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// What a waiting view stores.
struct SavedView {
  std::string definition;             // What follows the view's name, with all names qualified.
  std::vector<sql::TableName> reads;  // Its tables and views.
};

struct WaitingView {
  std::string function;  // Quoted and qualified, with its parentheses.
  // Nothing if it is damaged, of a later format, or not by the view's owner.
  std::optional<SavedView> saved;
};

// Nothing if the view does not wait.
std::optional<WaitingView> find_waiting(pg::Connection& session, const Relation& view);

// The views that may be waiting for this name, among those that the role can change.
std::vector<uint32_t> views_waiting_for(pg::Connection& session, const Relation& relation);

// A new name for the function of a view.
std::string waiting_function_name(const Relation& view);

// The statement that creates or replaces the function. It fails with 3807 while a name that the
// view reads is missing, and otherwise with `cause`, the reason why the view could not be rebuilt.
std::string waiting_function_sql(const std::string& function, const Relation& view,
                                 const SavedView& saved, const pg::Error* cause = nullptr);

}  // namespace convoy::catalog
