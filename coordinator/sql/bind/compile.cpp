// Which part of the binder each kind of statement goes to.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/bind/definitions.h"
#include "coordinator/sql/bind/procedure/procedure.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::sql {
namespace {

Command compile_abort(const Abort& written, const Context& context) {
  return {
      to_postgres(bind_query(written.query, context).tree) + " LIMIT 1",
      Command::Outcome::FindsNoRow,
      {.sqlstate = "P0001",
       .message = written.message.empty() ? "User-generated transaction ABORT." : written.message,
       .code = written.message.empty() ? 3514 : 3513}};
}

Command compile_invocation(const Invocation& written, const Context& context) {
  Binder binder(context);
  const auto& value = written.value;
  if (!written.sets_zone) {
    Bounds arguments;
    for (const auto& each : value.operands) {
      try {
        arguments.push_back(binder.value(each));
      } catch (const BindError&) {
        if (each.kind != Expression::Kind::Name) throw;
        // A bare name stands for an OUT parameter. Only the server can tell whether that is one.
        arguments.push_back(text_node(pg::quote_name(lower(each.path.back()))));
      }
    }
    std::vector<std::string> parts;
    for (const auto& part : value.path) {
      parts.push_back(pg::quote_name(value.is_quoted ? part : lower(part)));
    }
    return {
        fmt::format("CALL {}({})", join(parts, "."), to_postgres(joined(std::move(arguments))))};
  }
  if (value.kind == Expression::Kind::Default ||
      (value.kind == Expression::Kind::Name && is_one_of(value.path[0], {"LOCAL", "USER"}))) {
    return {"SET TIME ZONE LOCAL"};
  }
  auto zone = binder.value(value);
  // As a setting, a bare number is hours east of Greenwich.
  if (zone.type.is(Type::Kind::Interval)) {
    zone = phrase("extract(epoch FROM $1) / 3600", list_of(std::move(zone)));
  }
  return {fmt::format("SELECT set_config('TimeZone', CAST({} AS text), false)", to_postgres(zone))};
}

}  // namespace

Compiled compile(const Syntax& syntax, const Context& context) {
  if (const auto* query = std::get_if<Query>(&syntax)) {
    return {{{to_postgres(bind_report(*query, context).rows.tree)}}};
  }
  if (const auto* change = std::get_if<Change>(&syntax)) return {compile_change(*change, context)};
  if (const auto* merge = std::get_if<Merge>(&syntax)) return {compile_merge(*merge, context)};
  if (const auto* table = std::get_if<CreateTable>(&syntax)) return compile_table(*table, context);
  if (const auto* table = std::get_if<AlterTable>(&syntax)) {
    return compile_alteration(*table, context);
  }
  if (const auto* view = std::get_if<CreateView>(&syntax)) return compile_view(*view, context);
  if (const auto* abort = std::get_if<Abort>(&syntax)) return {{compile_abort(*abort, context)}};
  if (const auto* call = std::get_if<Invocation>(&syntax)) {
    return {{compile_invocation(*call, context)}};
  }
  if (const auto* created = std::get_if<CreateProcedure>(&syntax)) {
    compile_procedure({.syntax = created->procedure}, context, nullptr);
  }
  return {};
}

}  // namespace convoy::sql
