#include "coordinator/sql/parse/postgres_parser.h"

#include <pg_query.h>

#include <nlohmann/json.hpp>

namespace convoy::sql {
namespace {

using Json = nlohmann::json;

template <class Result, void (*Free)(Result)>
struct Owned : Result {
  explicit Owned(Result result) : Result(result) {}
  Owned(const Owned&) = delete;
  ~Owned() { Free(*this); }
};
// Splitting runs the whole grammar but builds no output, so its cost is flat in the tree's depth.
using Splitting = Owned<PgQuerySplitResult, pg_query_free_split_result>;
using Parsing = Owned<PgQueryParseResult, pg_query_free_parse_result>;

void note_names(const std::string& kind, const Json& node, NamePlaces& places) {
  if (!node.is_object()) return;
  const auto location = node.value("location", int64_t{0});
  if (node.contains("relname")) places.tables.insert(location);
  if (node.contains("relname") && node.contains("alias")) places.aliased_tables.insert(location);
  if (kind == "InsertStmt" || kind == "UpdateStmt" || kind == "MergeStmt") {
    places.written_tables.insert(node["relation"].value("location", int64_t{0}));
  }
  if (kind == "ColumnRef" || (kind == "ResTarget" && node.contains("name"))) {
    places.columns.insert(location);
  }
  if (kind == "ResTarget" && node.contains("name")) {
    places.aliases.insert(node["name"].get<std::string>());
  }
  if (node.contains("ctename")) places.queries.insert(lower(node["ctename"].get<std::string>()));
  if (kind == "ColumnDef" && node.contains("colname")) {
    places.aliases.insert(node["colname"].get<std::string>());
  }
  for (const char* list : {"colnames", "aliascolnames"}) {
    if (!node.contains(list)) continue;
    for (const auto& name : node[list]) places.aliases.insert(name["String"].value("sval", ""));
  }
}

}  // namespace

std::optional<size_t> count_statements(const std::string& text) {
  const Splitting result(pg_query_split_with_parser(text.c_str()));
  if (result.error != nullptr) return std::nullopt;
  return result.n_stmts;
}

void check_syntax(Span tokens) {
  std::vector<Printed> places;
  const auto text = print(tokens, &places);
  const Splitting result(pg_query_split_with_parser(text.c_str()));
  if (result.error == nullptr) return;
  const size_t stop = first_characters(text, std::max(result.error->cursorpos - 1, 0)).size();
  size_t byte_offset = 0;
  for (const auto& place : places) {
    if (place.byte_offset <= stop) byte_offset = place.token->byte_offset;
  }
  // The parser's own words would quote the text, which may be a password.
  throw syntax_error(
      byte_offset,
      stop >= text.size()
          ? "SQL syntax: the statement ends too soon"
          : "SQL syntax: this is neither PostgreSQL's nor a Teradata form that Convoy knows",
      "docs/sql.md lists the forms");
}

NamePlaces find_names(const std::string& text) {
  const Parsing result(pg_query_parse(text.c_str()));
  NamePlaces places;
  if (result.error != nullptr) return places;
  const auto tree = Json::parse(result.parse_tree);
  for (std::vector<const Json*> pending{&tree}; !pending.empty();) {
    const Json* parent = pending.back();
    pending.pop_back();
    for (const auto& item : parent->items()) {
      note_names(item.key(), item.value(), places);
      if (item.value().is_structured()) pending.push_back(&item.value());
    }
  }
  return places;
}

}  // namespace convoy::sql
