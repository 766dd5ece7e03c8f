#include "coordinator/catalog/names.h"

#include <algorithm>
#include <array>
#include <map>

#include "common/pg/quote.h"
#include "coordinator/catalog/dictionary_views.h"
#include "coordinator/catalog/scopes.h"
#include "coordinator/sql/clauses.h"
#include "coordinator/sql/postgres_parser.h"

namespace convoy::catalog {
namespace {

using sql::Node;

// Teradata's words for them, which hold where no column has the name.
constexpr auto built_in_values =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"DATE", "CURRENT_DATE"},
                                                                  {"TIME", "LOCALTIME"},
                                                                  {"DATABASE", "CURRENT_SCHEMA"},
                                                                  {"SESSION", "pg_backend_pid()"}});

// Names joined by dots.
struct Chain {
  std::vector<Node*> parts;
  size_t byte_offset = 0;  // In the printed statement.
  bool top_level = false;
  bool is_call = false;
  bool is_collation = false;
  bool is_type = false;  // Of the string after it.
};

void find_chains(sql::Nodes& nodes, const std::map<const Node*, size_t>& offsets, bool top_level,
                 std::vector<Chain>& chains) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    find_chains(nodes[i].children, offsets, false, chains);
    if (!nodes[i].is_name()) continue;
    Chain chain{.parts = {&nodes[i]},
                .byte_offset = offsets.at(&nodes[i]),
                .top_level = top_level,
                .is_collation = i > 0 && nodes[i - 1].is("COLLATE")};
    for (; i + 2 < nodes.size() && nodes[i + 1].is(".") && nodes[i + 2].is_name(); i += 2) {
      chain.parts.push_back(&nodes[i + 2]);
    }
    chain.is_call = i + 1 < nodes.size() && nodes[i + 1].is_parentheses();
    chain.is_type = i + 1 < nodes.size() && nodes[i + 1].kind == Node::Kind::String;
    chains.push_back(std::move(chain));
  }
}

void respell(Node& node, const std::string& name) {
  if (node.kind == Node::Kind::Word && lower(node.text) == name) return;
  node.kind = Node::Kind::QuotedName;
  node.text = name;
}

class Resolver {
 public:
  Resolver(pg::Connection& session, sql::Nodes& statement, MissingSchema missing_schema)
      : session_(&session), statement_(&statement), missing_schema_(missing_schema) {
    std::vector<sql::Printed> printed;
    places_ = sql::find_names(sql::print(statement, &printed));
    std::map<const Node*, size_t> offsets;
    for (const auto& place : printed) offsets[place.node] = place.byte_offset;
    find_chains(statement, offsets, true, chains_);
  }

  std::vector<Relation> run() {
    std::erase_if(chains_,
                  [&](Chain& chain) { return chain.is_collation || resolve_object(chain); });
    find_fixed_names();
    for (auto& chain : chains_) note_postfix_cast(chain);
    for (auto& chain : chains_) {
      for (Node* part : chain.parts) resolve_part(chain, *part);
    }
    if (!postfix_casts_.empty()) *statement_ = with_postfix_casts(*statement_);
    return written_;
  }

 private:
  // PostgreSQL's parser does not say where the objects of DROP and COMMENT stand.
  std::string object_kind(const Chain& chain) const {
    const auto& nodes = *statement_;
    const size_t keyword = nodes[0].is("COMMENT") ? 2 : 1;
    if (!nodes[0].is_any({"DROP", "COMMENT"}) || !chain.top_level ||
        chain.parts[0] <= &nodes.at(keyword)) {
      return "";
    }
    if (chain.parts.size() == 1 &&
        chain.parts[0]->is_any({"IF", "EXISTS", "CASCADE", "RESTRICT", "CONCURRENTLY", "VIEW",
                                "TABLE", "IS", "NULL"})) {
      return "";
    }
    return upper(nodes[keyword].text);
  }

  bool resolve_object(Chain& chain) {
    const auto kind = object_kind(chain);
    if (kind == "COLUMN" && chain.parts.size() > 1) {
      resolve_table({chain.parts.begin(), chain.parts.end() - 1}, false);
      chain.parts = {chain.parts.back()};
      places_.columns.insert(chain.byte_offset);
      return false;
    }
    const bool is_object =
        kind == "SCHEMA" ||
        is_one_of(kind, {"TABLE", "VIEW", "INDEX", "SEQUENCE", "MATERIALIZED", "FOREIGN"});
    if (!is_object && !places_.tables.contains(chain.byte_offset)) return false;
    if (kind == "SCHEMA") {
      resolve_schema(*chain.parts[0]);
    } else {
      resolve_table(chain.parts, places_.written_tables.contains(chain.byte_offset));
    }
    return true;
  }

  void resolve_schema(Node& node) {
    respell(node, find_schema(*session_, node.text).value_or(lower(node.text)));
  }

  void resolve_table(const std::vector<Node*>& parts, bool is_written) {
    Node* schema = parts.size() > 1 ? parts[parts.size() - 2] : nullptr;
    if (schema != nullptr && missing_schema_ == MissingSchema::Create) {
      create_missing_schema(*session_, schema->text);
    }
    const auto relation =
        find_relation(*session_, {schema != nullptr ? schema->text : "", parts.back()->text});
    if (schema != nullptr) resolve_schema(*schema);
    respell(*parts.back(), relation ? relation->name : lower(parts.back()->text));
    if (!relation) return;
    if (is_written) written_.push_back(*relation);
    qualifiers_.insert(qualifiers_.end(), {relation->name, relation->schema});
    for (const auto& row : session_->run("SELECT attname FROM pg_attribute WHERE attrelid = $1 AND "
                                         "attnum > 0 AND NOT attisdropped",
                                         {relation->oid})) {
      columns_.push_back(row.text(0));
    }
  }

  // Keywords, and the quoted names that something other than a table or column has exactly.
  void find_fixed_names() {
    std::vector<std::string> quoted;
    for (const auto& chain : chains_) {
      for (const Node* part : chain.parts) {
        if (part->kind == Node::Kind::QuotedName && part->text != lower(part->text)) {
          quoted.push_back(part->text);
        }
      }
    }
    if (std::any_of(columns_.begin(), columns_.end(),
                    [](const auto& name) { return name != lower(name); })) {
      for (const auto& row : session_->run("SELECT word FROM pg_get_keywords()")) {
        keywords_.insert(row.text(0));
      }
    }
    if (quoted.empty()) return;
    for (const auto& row : session_->run(R"(
        SELECT name FROM (SELECT typname FROM pg_type WHERE typrelid = 0 UNION ALL SELECT proname FROM pg_proc
          UNION ALL SELECT relname FROM pg_class WHERE relkind = 'c' UNION ALL SELECT rolname FROM pg_roles
          UNION ALL SELECT nspname FROM pg_namespace UNION ALL SELECT conname FROM pg_constraint
          UNION ALL SELECT tgname FROM pg_trigger UNION ALL SELECT polname FROM pg_policy
          UNION ALL SELECT spcname FROM pg_tablespace UNION ALL SELECT datname FROM pg_database) AS names(name)
        WHERE name = ANY ($1::name[]))",
                                         {pg::array_of(quoted)})) {
      exact_names_.insert(row.text(0));
    }
  }

  // Only the catalog tells `made (DATE)` from a call.
  void note_postfix_cast(Chain& chain) {
    const Node* list = chain.parts.back() + 1;
    if (!chain.is_call || !list->spaced || list->children.size() != 1 ||
        !list->children[0].is_any({"DATE", "TIME", "TIMESTAMP", "CS"}) ||
        match_name(list->children[0].text, columns_) ||
        places_.aliases.contains(lower(list->children[0].text)) ||
        !match_name(chain.parts.back()->text, columns_)) {
      return;
    }
    chain.is_call = false;
    postfix_casts_[list] = list->children[0].is("CS") ? "" : list->children[0].text;
  }

  sql::Nodes with_postfix_casts(sql::Span nodes) const {
    sql::Nodes out;
    for (const auto& node : nodes) {
      if (const auto cast = postfix_casts_.find(&node); cast != postfix_casts_.end()) {
        if (cast->second.empty()) continue;
        const size_t start = sql::start_of_last_run(out, {"+", "-", "*", "/", "||"});
        const auto whole = sql::compose("CAST($1 AS " + cast->second + ")",
                                        {sql::Span(out).subspan(start)}, node.byte_offset);
        out.resize(start);
        sql::append(out, whole);
        out[start].is_teradata = true;
      } else {
        out.push_back(node);
        out.back().children = with_postfix_casts(node.children);
      }
    }
    return out;
  }

  void resolve_part(const Chain& chain, Node& node) {
    const bool is_quoted = node.kind == Node::Kind::QuotedName;
    const bool is_last = &node == chain.parts.back();
    const bool is_column = places_.columns.contains(chain.byte_offset);
    const bool may_be_name = is_quoted || is_column || !keywords_.contains(lower(node.text));
    const auto& candidates = is_last ? columns_ : qualifiers_;
    const auto match =
        may_be_name && !chain.is_call ? match_name(node.text, candidates) : std::nullopt;
    if (match) {
      respell(node, candidates[*match]);
    } else if (is_quoted && !exact_names_.contains(node.text)) {
      node.text = lower(node.text);
    } else if (is_column && chain.parts.size() == 1 && !chain.is_call && !chain.is_type &&
               !places_.aliases.contains(lower(node.text))) {
      for (const auto& [word, value] : built_in_values) {
        if (node.is(word)) node.text = value;
      }
    }
  }

  pg::Connection* session_;
  sql::Nodes* statement_;
  MissingSchema missing_schema_;
  sql::NamePlaces places_;
  std::vector<Chain> chains_;
  std::vector<Relation> written_;
  std::vector<std::string> columns_;
  std::vector<std::string> qualifiers_;
  std::set<std::string> keywords_;
  std::set<std::string> exact_names_;
  std::map<const Node*, std::string> postfix_casts_;
};

}  // namespace

std::vector<Relation> resolve_names(pg::Connection& session, sql::Nodes& statement,
                                    MissingSchema missing_schema) {
  inline_dictionary_views(session, statement);
  auto written = Resolver(session, statement, missing_schema).run();
  resolve_in_scopes(session, statement);
  return written;
}

void create_missing_schema(pg::Connection& session, const std::string& name) {
  if (!find_schema(session, name) && !starts_with_word(name, "pg_")) {
    session.run("CREATE SCHEMA " + pg::quote_name(lower(name)));
  }
}

}  // namespace convoy::catalog
