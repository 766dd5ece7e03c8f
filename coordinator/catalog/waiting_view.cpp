#include "coordinator/catalog/waiting_view.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/hash.h"
#include "common/pg/quote.h"

namespace convoy::catalog {
namespace {

constexpr int record_format = 1;
constexpr std::string_view record_start = "-- ";

// Joins each waiting view v to its function p.
constexpr std::string_view waiting_views = R"(
    pg_proc p JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_proc'::regclass, p.oid)
      AND d.classid = 'pg_rewrite'::regclass AND p.proname LIKE 'convoy\_waiting\_%' AND p.pronargs = 0
    JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class AND v.relkind = 'v')";

std::string to_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string write_record(const SavedView& saved) {
  auto reads = nlohmann::json::array();
  for (const auto& name : saved.reads) {
    reads.push_back({{"schema", name.schema}, {"name", name.name}});
  }
  return to_json({{"format", record_format}, {"definition", saved.definition}, {"reads", reads}});
}

std::optional<SavedView> read_record(std::string_view source) {
  if (!source.starts_with(record_start)) return std::nullopt;
  source.remove_prefix(record_start.size());
  try {
    const auto record = nlohmann::json::parse(source.substr(0, source.find('\n')));
    if (record.at("format") != record_format) return std::nullopt;
    SavedView saved{.definition = record.at("definition").get<std::string>()};
    for (const auto& name : record.at("reads")) {
      saved.reads.push_back(
          {name.at("schema").get<std::string>(), name.at("name").get<std::string>()});
    }
    return saved;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string raise(std::string_view sqlstate, const std::string& message, const std::string& hint) {
  return fmt::format("RAISE USING ERRCODE = {}, MESSAGE = {}, HINT = {};",
                     pg::quote_literal(sqlstate), pg::quote_literal(message),
                     pg::quote_literal(hint));
}

}  // namespace

std::optional<WaitingView> find_waiting(pg::Connection& session, const Relation& view) {
  const auto found = session.run(
      fmt::format("SELECT format('%s.%I()', p.pronamespace::regnamespace, p.proname), p.prosrc, "
                  "p.proowner = v.relowner FROM {} WHERE v.oid = $1",
                  waiting_views),
      {view.oid});
  if (found.empty()) return std::nullopt;
  const auto& row = found.front();
  // A view reads with its owner's rights, so nobody else may have written its query.
  return WaitingView{row.text(0), row.flag(2) ? read_record(row.text(1)) : std::nullopt};
}

std::vector<uint32_t> views_waiting_for(pg::Connection& session, const Relation& relation) {
  std::vector<uint32_t> views;
  for (const auto& row : session.run(fmt::format(R"(
      SELECT DISTINCT v.oid FROM {} WHERE strpos(p.prosrc, $1) > 0 AND pg_has_role(v.relowner, 'USAGE')
        AND has_schema_privilege(v.relnamespace, 'USAGE') AND NOT pg_is_other_temp_schema(v.relnamespace)
      ORDER BY 1)",
                                                 waiting_views),
                                     {to_json(relation.name)})) {
    views.push_back(static_cast<uint32_t>(row.integer(0)));
  }
  return views;
}

std::string waiting_function_name(const Relation& view) {
  return fmt::format("{}.convoy_waiting_{}()", pg::quote_name(view.schema),
                     to_hex(random_number()));
}

std::string waiting_function_sql(const std::string& function, const Relation& view,
                                 const SavedView& saved, const pg::Error* cause) {
  auto body = fmt::format("{}{}\nBEGIN\n", record_start, write_record(saved));
  for (const auto& name : saved.reads) {
    body += fmt::format(
        "IF NOT EXISTS (SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid "
        "= c.relnamespace WHERE n.nspname = {} AND c.relname = {}) THEN\n  {}\nEND IF;\n",
        pg::quote_literal(name.schema), pg::quote_literal(name.name),
        raise("42P01", fmt::format("Object '{}' does not exist.", name.describe()),
              fmt::format("the view {}.{} reads it, and works again once a script has created it",
                          view.schema, view.name)));
  }
  const auto hint = fmt::format(
      "replace the view, or have a script of its owner create or alter its table; its query is "
      "kept in the function {}",
      function);
  if (cause == nullptr || cause->fields.sqlstate == "42P01") {
    body += raise("55000",
                  fmt::format("The view {}.{} has not been rebuilt since its table was replaced.",
                              view.schema, view.name),
                  hint);
  } else {
    // Other classes would blame a row of the reader's.
    body += raise(cause->fields.sqlstate.starts_with("42") ? cause->fields.sqlstate : "55000",
                  fmt::format("The view {}.{} could not be rebuilt: {}", view.schema, view.name,
                              cause->fields.message),
                  hint);
  }
  // The planner calls an IMMUTABLE function, so even a query that would read no row of it fails.
  return fmt::format(
      "CREATE OR REPLACE FUNCTION {} RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS {}", function,
      pg::quote_literal(body + "\nEND"));
}

}  // namespace convoy::catalog
