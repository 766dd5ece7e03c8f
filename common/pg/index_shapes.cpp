#include "common/pg/index_shapes.h"

#include <algorithm>

#include "common/pg/quote.h"

namespace convoy::pg {
namespace {

// A row for each part of each index. Collation 950 is "C".
constexpr const char* index_parts = R"(
    WITH RECURSIVE tree(id) AS (
      SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent)
    SELECT indexrelid, relname, indrelid = $1, indisunique AND NOT indisexclusion, indisexclusion,
      indisprimary, indisvalid, NOT indimmediate, indpred IS NOT NULL,
      COALESCE(to_jsonb(i) ->> 'indnullsnotdistinct' = 'true', false), pg_get_expr(indpred, indrelid, true),
      attname, indcollation[place] <> attcollation,
      CASE WHEN attname IS NULL THEN pg_get_indexdef(indexrelid, place + 1, true) END, indcollation[place] = 950
    FROM pg_index i JOIN tree ON id = indrelid JOIN pg_class c ON c.oid = indexrelid
    CROSS JOIN generate_series(0, indnkeyatts - 1) AS place
    LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[place])
    WHERE indrelid = $1 OR NOT relispartition ORDER BY NOT indisprimary, indexrelid, place)";

bool unwrap(std::string_view& text, std::string_view before, std::string_view after) {
  if (!text.starts_with(before) || !text.substr(before.size()).ends_with(after)) return false;
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  return true;
}

// Empty unless `text` is one name, as the server writes it.
std::string name_in(std::string_view text) {
  if (auto inner = text; unwrap(inner, "\"", "\"")) {
    auto name = replace_all(inner, "\"\"", "\"");
    return quote_name(name) == text ? name : "";
  }
  const bool is_word = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == text.npos;
  return std::string(is_word ? text : "");
}

// Reads upper(rtrim(k::text)) or rtrim(k::text).
IndexPart text_part(std::string_view text) {
  const bool ignores_case = unwrap(text, "upper(", ")");
  if (!unwrap(text, "rtrim(", ")")) return {};
  unwrap(text, "", "::text");
  return {name_in(text), ignores_case ? Equality::IgnoresCase : Equality::IgnoresBlanks};
}

// Reads (ARRAY[n]) or (ARRAY[upper(rtrim(k::text)) COLLATE "C"]).
IndexPart array_part(std::string_view text) {
  unwrap(text, "(", ")");
  if (!unwrap(text, "ARRAY[", "]")) return {};
  unwrap(text, "(", ")");
  if (!unwrap(text, "", " COLLATE \"C\"")) return {name_in(text)};
  unwrap(text, "(", ")");
  return text_part(text);
}

// Whether `predicate` is `a IS NULL OR b IS NULL`, for just those parts that may be NULL and
// perhaps some others of them.
bool selects_nulls(Connection& session, const IndexShape& index, std::string_view predicate) {
  std::vector<std::string> named;
  if (!unwrap(predicate, "", " IS NULL")) return false;
  for (constexpr std::string_view separator = " IS NULL OR ";;) {
    const size_t end = predicate.find(separator);
    named.push_back(name_in(predicate.substr(0, end)));
    if (end == std::string_view::npos) break;
    predicate.remove_prefix(end + separator.size());
  }
  std::vector<std::string> others;
  for (const auto& part : index.parts) {
    if (std::erase(named, part.column) == 0) others.push_back(part.column);
  }
  return named.empty() &&
         (others.empty() ||
          session
              .run("SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid "
                   "WHERE indexrelid = $1 AND attname = ANY ($2) AND NOT attnotnull",
                   {index.oid, array_of(others)})
              .empty());
}

}  // namespace

bool IndexShape::has_known_parts() const {
  return std::ranges::none_of(parts, [](const IndexPart& part) { return part.column.empty(); });
}

bool IndexShape::is_key() const {
  return is_own && is_unique && is_valid && !is_partial && has_known_parts();
}

bool IndexShape::completes(const IndexShape& key) const {
  return is_for_nulls && is_own && is_unique && is_valid && key.is_key() &&
         std::is_permutation(parts.begin(), parts.end(), key.parts.begin(), key.parts.end());
}

std::vector<IndexShape> describe_indexes(Connection& session, uint32_t table) {
  std::vector<IndexShape> indexes;
  const auto rows = session.run(index_parts, {table});
  for (auto row = rows.begin(); row != rows.end();) {
    IndexShape index{static_cast<uint32_t>(row->integer(0)),
                     row->text(1),
                     row->flag(2),
                     row->flag(3),
                     row->flag(4),
                     row->flag(5),
                     row->flag(6),
                     row->flag(7),
                     row->flag(8),
                     row->flag(9)};
    const auto predicate = row->text(10);
    auto for_nulls = index;
    for (; row != rows.end() && row->integer(0) == index.oid; ++row) {
      index.parts.push_back(!row->is_null(11) ? IndexPart{row->text(11), {}, row->flag(12)}
                            : row->flag(14)   ? text_part(row->text(13))
                                              : IndexPart());
      for_nulls.parts.push_back(array_part(row->text(13)));
    }
    for_nulls.is_for_nulls =
        for_nulls.has_known_parts() && selects_nulls(session, for_nulls, predicate);
    indexes.push_back(std::move(for_nulls.is_for_nulls ? for_nulls : index));
  }
  return indexes;
}

}  // namespace convoy::pg
