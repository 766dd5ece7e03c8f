#include "coordinator/catalog/names.h"

#include <algorithm>
#include <map>

#include "common/pg/quote.h"
#include "coordinator/catalog/dictionary_views.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/sql/parse/postgres_parser.h"

namespace convoy::catalog {
namespace {

using sql::Token;

// Names joined by dots.
struct Chain {
  std::vector<Token*> parts;
  size_t byte_offset = 0;  // In the printed statement.
  bool top_level = false;
  bool is_call = false;
  bool is_collation = false;
};

void find_chains(sql::Tokens& tokens, const std::map<const Token*, size_t>& offsets, bool top_level,
                 std::vector<Chain>& chains) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    find_chains(tokens[i].children, offsets, false, chains);
    if (!tokens[i].is_name()) continue;
    Chain chain{.parts = {&tokens[i]},
                .byte_offset = offsets.at(&tokens[i]),
                .top_level = top_level,
                .is_collation = i > 0 && tokens[i - 1].is("COLLATE")};
    for (; i + 2 < tokens.size() && tokens[i + 1].is(".") && tokens[i + 2].is_name(); i += 2) {
      chain.parts.push_back(&tokens[i + 2]);
    }
    chain.is_call = i + 1 < tokens.size() && tokens[i + 1].is_parentheses();
    chains.push_back(std::move(chain));
  }
}

void respell(Token& token, const std::string& name) {
  if (token.kind == Token::Kind::Word && lower(token.text) == name) return;
  token.kind = Token::Kind::QuotedName;
  token.text = name;
}

class Resolver {
 public:
  Resolver(pg::Connection& session, sql::Tokens& statement, MissingSchema missing_schema,
           Instances instances)
      : session_(&session),
        statement_(&statement),
        missing_schema_(missing_schema),
        instances_(instances) {
    std::vector<sql::Printed> printed;
    places_ = sql::find_names(sql::print(statement, &printed));
    std::map<const Token*, size_t> offsets;
    for (const auto& place : printed) offsets[place.token] = place.byte_offset;
    find_chains(statement, offsets, true, chains_);
  }

  std::vector<Relation> run() {
    std::erase_if(chains_,
                  [&](Chain& chain) { return chain.is_collation || resolve_object(chain); });
    find_fixed_names();
    for (auto& chain : chains_) {
      for (Token* part : chain.parts) resolve_part(chain, *part);
    }
    return written_;
  }

 private:
  // PostgreSQL's parser does not say where the objects of DROP and COMMENT stand.
  std::string object_kind(const Chain& chain) const {
    const auto& tokens = *statement_;
    const size_t keyword = tokens[0].is("COMMENT") ? 2 : 1;
    if (!tokens[0].is_any({"DROP", "COMMENT"}) || !chain.top_level ||
        chain.parts[0] <= &tokens.at(keyword)) {
      return "";
    }
    if (chain.parts.size() == 1 &&
        chain.parts[0]->is_any({"IF", "EXISTS", "CASCADE", "RESTRICT", "CONCURRENTLY", "VIEW",
                                "TABLE", "IS", "NULL"})) {
      return "";
    }
    return upper(tokens[keyword].text);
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

  void resolve_schema(Token& token) {
    respell(token, find_schema(*session_, token.text).value_or(lower(token.text)));
  }

  void resolve_table(const std::vector<Token*>& parts, bool is_written) {
    Token* schema = parts.size() > 1 ? parts[parts.size() - 2] : nullptr;
    if (schema != nullptr && missing_schema_ == MissingSchema::Create) {
      create_missing_schema(*session_, schema->text);
    }
    auto relation =
        find_relation(*session_, {schema != nullptr ? schema->text : "", parts.back()->text});
    if (schema != nullptr) resolve_schema(*schema);
    respell(*parts.back(), relation ? relation->name : lower(parts.back()->text));
    if (!relation) return;
    if (instances_ == Instances::Use && !places_.queries.contains(lower(relation->name))) {
      const uint32_t oid = relation->oid;
      relation = instance_of(*session_, *relation);
      if (relation->oid != oid) {
        if (schema != nullptr) respell(*schema, relation->schema);
        respell(*parts.back(), relation->name);
      }
    }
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
      for (const Token* part : chain.parts) {
        if (part->kind == Token::Kind::QuotedName && part->text != lower(part->text)) {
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

  void resolve_part(const Chain& chain, Token& token) {
    const bool is_quoted = token.kind == Token::Kind::QuotedName;
    const bool is_last = &token == chain.parts.back();
    const bool is_column = places_.columns.contains(chain.byte_offset);
    const bool may_be_name = is_quoted || is_column || !keywords_.contains(lower(token.text));
    const auto& candidates = is_last ? columns_ : qualifiers_;
    const auto match =
        may_be_name && !chain.is_call ? match_name(token.text, candidates) : std::nullopt;
    if (match) {
      respell(token, candidates[*match]);
    } else if (is_quoted && !exact_names_.contains(token.text)) {
      token.text = lower(token.text);
    }
  }

  pg::Connection* session_;
  sql::Tokens* statement_;
  MissingSchema missing_schema_;
  Instances instances_;
  sql::NamePlaces places_;
  std::vector<Chain> chains_;
  std::vector<Relation> written_;
  std::vector<std::string> columns_;
  std::vector<std::string> qualifiers_;
  std::set<std::string> keywords_;
  std::set<std::string> exact_names_;
};

}  // namespace

std::vector<Relation> resolve_names(pg::Connection& session, sql::Tokens& statement,
                                    MissingSchema missing_schema, Instances instances) {
  inline_dictionary_views(session, statement);
  return Resolver(session, statement, missing_schema, instances).run();
}

void create_missing_schema(pg::Connection& session, const std::string& name) {
  if (!find_schema(session, name) && !starts_with_word(name, "pg_")) {
    session.run("CREATE SCHEMA " + pg::quote_name(lower(name)));
  }
}

}  // namespace convoy::catalog
