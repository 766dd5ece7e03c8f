#include "common/pg/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/text.h"

namespace convoy::pg {
namespace {

struct Mapping {
  std::string_view sqlstate;
  int32_t code;
};

// A SQLSTATE is reported by its first number, and matches any of them in an ErrorList.
constexpr auto mappings = std::to_array<Mapping>({
    {"42P01", 3807}, {"3F000", 3802}, {"3D000", 3802}, {"42883", 5495}, {"42883", 3824},
    {"42704", 3526}, {"42P07", 3803}, {"42P07", 3804}, {"42P07", 3534}, {"42710", 5612},
    {"42710", 3534}, {"42P06", 5612}, {"42P04", 5612}, {"42601", 3706}, {"42601", 3707},
    {"42703", 5628}, {"42703", 3810}, {"42701", 3558}, {"42501", 3523}, {"42501", 3524},
    {"28P01", 8017}, {"28000", 8017}, {"23505", 2801}, {"23505", 2803}, {"23P01", 2801},
    {"23502", 3604}, {"23502", 3811}, {"23502", 2689}, {"23503", 2700}, {"23514", 5317},
    {"22001", 3996}, {"22003", 2616}, {"22003", 2617}, {"22012", 2618}, {"22P02", 2679},
    {"22P02", 2620}, {"22P02", 2621}, {"22P02", 3535}, {"22007", 2665}, {"22008", 2665},
    {"22007", 2666}, {"22008", 2666}, {"22007", 6760}, {"22008", 6760}, {"22021", 6706},
    {"22P05", 6706}, {"22P04", 2673}, {"40P01", 2631},
});

// What a refusal lacks, which the server does not always say. Some of its functions have other
// names in later versions.
std::string_view privilege_for(std::string_view source_function) {
  if (is_one_of(source_function,
                {"CreateRole", "AlterRole", "AlterRoleSet", "RenameRole", "DropRole"})) {
    return "the CREATEROLE privilege";
  }
  if (is_one_of(source_function,
                {"AddRoleMems", "DelRoleMems", "check_role_membership_authorization"})) {
    return "the CREATEROLE privilege, or that role WITH ADMIN OPTION";
  }
  if (is_one_of(source_function, {"set_config_option", "set_config_option_ext",
                                  "set_config_with_handle", "validate_option_array_item"})) {
    return "the SET privilege on that parameter, or SUPERUSER";
  }
  // One function refuses every kind of object, and only its message tells which.
  if (source_function == "aclcheck_error") {
    return "to own that object or to have a privilege on it, such as USAGE and CREATE on a schema, "
           "CREATE or TEMPORARY on a database, or EXECUTE on a function";
  }
  return {};
}

Error::Fields completed(Error::Fields fields) {
  if (fields.code == 0) fields.code = error_code(fields.sqlstate);
  // The server recommends CASCADE, which would take views away for good.
  if (fields.sqlstate == "2BP01" && fields.source_function == "reportDependentObjects") {
    fields.hint =
        "PostgreSQL drops nothing that other objects depend on: drop those first; to keep a "
        "table's views, empty the table instead";
  }
  if (fields.sqlstate != "42501" || !fields.hint.empty()) return fields;
  if (const auto privilege = privilege_for(fields.source_function); !privilege.empty()) {
    fields.hint = fmt::format("the role needs {}", privilege);
  }
  return fields;
}

bool shows_error_numbers = true;

std::string describe(const Error::Fields& fields) {
  if (fields.sqlstate.starts_with("08")) return fields.message;
  const auto label = shows_error_numbers ? fmt::format("RDBMS error {}: ", fields.code) : "";
  return fmt::format("{}{} (SQLSTATE {})", label, fields.message, fields.sqlstate);
}

}  // namespace

Error::Error(Fields error_fields)
    : Failure(describe(completed(error_fields)), completed(error_fields).hint),
      fields(completed(std::move(error_fields))) {}

bool Error::refuses_row() const {
  const auto state_class = std::string_view(fields.sqlstate).substr(0, 2);
  // These two mean that the COPY stream itself is broken.
  if (is_one_of(fields.sqlstate, {"22P03", "22P04"})) return false;
  // 54000 is a row or a key that is too large to store. In class 21, a join or a subquery has found
  // too many rows for it.
  if (is_one_of(state_class, {"21", "22", "23", "44", "P0"}) || fields.sqlstate == "54000") {
    return true;
  }
  // The server calls NaN for an integer an unsupported feature.
  if (fields.sqlstate == "0A000" && fields.source_function.starts_with("numeric")) return true;
  return fields.raised && !is_one_of(state_class, {"08", "40", "53", "55", "57", "58", "XX"});
}

bool Error::is_conflict() const { return is_one_of(fields.sqlstate, {"23505", "23P01"}); }

FaultKind Error::fault_kind() const {
  if (fields.sqlstate == "40P01") return FaultKind::Deadlock;
  if (is_one_of(fields.sqlstate, {"53300", "57P03"})) return FaultKind::ServerBusy;
  const bool transient = fields.sqlstate.starts_with("08") ||
                         is_one_of(fields.sqlstate, {"40001", "55P03", "57P01", "57P02", "57P05"});
  return transient ? FaultKind::Transient : FaultKind::Fatal;
}

int32_t error_code(std::string_view sqlstate) {
  for (const auto& mapping : mappings) {
    if (mapping.sqlstate == sqlstate) return mapping.code;
  }
  return 9999;
}

void hide_error_numbers() { shows_error_numbers = false; }

bool are_error_numbers_hidden() { return !shows_error_numbers; }

bool is_listed(const Error& error, const std::vector<std::string>& error_list) {
  const auto& fields = error.fields;
  return std::any_of(error_list.begin(), error_list.end(), [&](const std::string& entry) {
    const auto code = parse_integer(entry);
    return same_word(entry, fields.sqlstate) || code == fields.code ||
           (fields.code == error_code(fields.sqlstate) &&
            std::any_of(mappings.begin(), mappings.end(), [&](const Mapping& mapping) {
              return mapping.sqlstate == fields.sqlstate && mapping.code == code;
            }));
  });
}

}  // namespace convoy::pg
