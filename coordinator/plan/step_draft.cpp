#include "coordinator/plan/step_draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "coordinator/script/secrets.h"

namespace convoy::plan {
namespace {

constexpr uint64_t usual_sql_limit = uint64_t{1} << 20;

Notify notify_of(const Operator& user) {
  const auto& attributes = user.attributes;
  const auto method = attributes.choice("NotifyMethod");
  const auto level = attributes.choice("NotifyLevel");
  if (method == "None" || level == "Off" || (method == "Exit" && !attributes.has("NotifyExit"))) {
    return {};
  }
  return {level == "Low"      ? Notify::Level::Low
          : level == "Medium" ? Notify::Level::Medium
                              : Notify::Level::High,
          method == "Msg" ? "" : attributes.text("NotifyExit"), attributes.text("NotifyString")};
}

uint64_t sql_limit(const Attributes& attributes) {
  const auto bytes = parse_integer(trim(attributes.text("LogSQL")));
  if (bytes) return std::max<int64_t>(*bytes, 0);
  return attributes.is_on("LogSQL") ? usual_sql_limit : 0;
}

}  // namespace

Operator StepDraft::use(const script::Reference& reference) {
  auto result = resolve_operator(reference, scope);
  if (result.attributes.choice("NotifyMethod") == "Exit" && !result.attributes.has("NotifyExit")) {
    result.notes.emplace_back("NotifyMethod has no effect without a NotifyExit program");
  }
  for (const auto& text : result.notes) note(result, text);
  return result;
}

void StepDraft::note(const Operator& about, std::string_view text) {
  step.notes.push_back(fmt::format("{}: note: {}", about.name, text));
}

Access StepDraft::access_of(const Operator& user) {
  auto access = compile_access(user.attributes, *logons);
  for (const char* attribute : {"UserPassword", "LogonMechData"}) {
    step.secrets.push_back(user.attributes.text(attribute));
  }
  for (const auto& [parameter, value] : access.logon.parameters) {
    if (parameter.ends_with("password")) step.secrets.push_back(value);
  }
  step.identity.insert(access.describe_place());
  add_fingerprint(std::string(place_part), access.describe_place());
  return access;
}

NamedStore StepDraft::named_store(const Operator& user) {
  auto named = compile_store(user, logons->wallet_path);
  step.secrets.insert(step.secrets.end(),
                      {named.store.s3.secret, named.store.s3.token, named.store.module.init});
  step.secrets.insert(step.secrets.end(), named.secrets.begin(), named.secrets.end());
  // An init string may say what is read, so another one is other input.
  if (const auto& library = named.store.module.library; !library.empty()) {
    add_fingerprint("the access module or its init string",
                    library + '\n' + user.attributes.text("AccessModuleInitStr"));
  } else if (!named.store.s3.region.empty()) {
    add_fingerprint("the storage's endpoint", named.store.s3.endpoint);
  }
  return named;
}

void StepDraft::add_fingerprint(std::string part, std::string_view text) {
  step.fingerprints.push_back({std::move(part), hash_bytes(text)});
}

Logger logger_of(const Operator& user, const std::vector<script::Text>& sql) {
  const auto levels = user.attributes.list("TraceLevel");
  Logger logger{user.name, user.attributes.text("PrivateLogName"), user.type, notify_of(user),
                std::any_of(levels.begin(), levels.end(),
                            [](const auto& level) { return !same_word(level, "None"); })};
  for (const auto& statement : sql) {
    if (const uint64_t limit = sql_limit(user.attributes); limit > 0) {
      logger.logged_sql.emplace_back(first_characters(script::mask_sql(statement.value), limit));
    }
  }
  return logger;
}

uint64_t error_limit(const Attributes& attributes) {
  const uint64_t limit = attributes.count("ErrorLimit").value_or(0);
  return limit == 0 ? unlimited : limit;
}

}  // namespace convoy::plan
