#include "coordinator/plan/layout/store_options.h"

#include <fmt/core.h>

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "common/stores/s3/aws_settings.h"
#include "common/stores/s3/client.h"
#include "common/stores/store.h"
#include "common/text.h"
#include "coordinator/script/secrets.h"

namespace convoy::plan {
namespace {

namespace fs = std::filesystem;
using s3::first_of;

constexpr int64_t most_connections = 8;

// The init string of libs3axsmod.so. Its messages show no value, since any may be a key.
class S3Options {
 public:
  S3Options(const Attributes& attributes, const std::string& wallet_path)
      : attributes_(&attributes) {
    const std::vector<std::string> known{
        "S3Region",        "S3Bucket",          "S3Prefix",       "S3Object",
        "S3AccessID",      "S3AccessKey",       "S3ConfigDir",    "S3Profile",
        "S3AltURI",        "S3ConnectionCount", "S3BufferSize",   "S3BufferCount",
        "S3MaxObjectSize", "S3SinglePartFile",  "S3SessionToken", "S3LogDir"};
    std::istringstream text(
        script::reveal_wallet(attributes.source("AccessModuleInitStr"), wallet_path));
    for (std::string key, value; std::getline(text >> std::ws, key, '=');) {
      key = std::string(trim(key));
      if (std::ranges::none_of(known, [&](const auto& name) { return same_word(name, key); })) {
        const bool is_name = starts_with_word(key, "S3") && std::ranges::all_of(key, [](char c) {
                               return is_letter(c) || is_digit(c);
                             });
        throw error(fmt::format("has {}, which Convoy does not take", is_name ? key : "a word"),
                    suggest(key, known, "docs/modules.md lists its options"));
      }
      value.clear();
      if (!is_blank(static_cast<char>(text.peek()))) text >> std::quoted(value);
      values_[lower(key)] = value;
    }
  }

  std::string operator[](std::string_view key) const {
    const auto found = values_.find(lower(key));
    return found == values_.end() ? "" : found->second;
  }

  Failure error(const std::string& problem, std::string hint = {}) const {
    return usage_failure(
        fmt::format("{}: AccessModuleInitStr {}",
                    attributes_->source("AccessModuleName").location().describe(), problem),
        std::move(hint));
  }

  uint64_t max_object_bytes() const {
    auto text = (*this)["S3MaxObjectSize"];
    if (text.empty()) return unlimited;
    const std::map<char, int64_t> units{
        {'k', 1000}, {'m', 1'000'000}, {'K', 1 << 10}, {'M', 1 << 20}};
    const int64_t unit = units.contains(text.back()) ? units.at(text.back()) : 1;
    if (unit > 1) text.pop_back();
    const int64_t count = parse_integer(text).value_or(0);
    if (count < 1 || count > INT64_MAX / unit) {
      throw error("needs a size such as 64M for S3MaxObjectSize");
    }
    return count * unit;
  }

 private:
  const Attributes* attributes_;
  std::map<std::string, std::string> values_;
};

NamedStore compile_s3(const Attributes& attributes, const std::string& wallet_path) {
  const S3Options options(attributes, wallet_path);
  if (attributes.items("FileName").size() > 1) {
    throw attributes.error("FileName", "cannot be a list for this module",
                           "list s3:// names, with no module");
  }
  const auto object = first_of({options["S3Object"], attributes.text("FileName")});
  if (options["S3Bucket"].empty() || object.empty()) {
    throw options.error("needs S3Bucket and S3Object");
  }
  const auto single = options["S3SinglePartFile"];
  if (!is_one_of(single, {"", "True", "False"})) {
    throw options.error("takes True or False for S3SinglePartFile");
  }
  const auto keys = options["S3AccessID"].empty() ? s3::S3Keys::Find : s3::S3Keys::GivenByJob;
  NamedStore named{
      {.s3 = s3::usual_s3_access(options["S3Profile"], options["S3ConfigDir"], keys),
       .is_remote = true},
      {fmt::format("{}{}/{}{}", s3::scheme, options["S3Bucket"], options["S3Prefix"], object)}};
  auto& access = named.store.s3;
  if (keys == s3::S3Keys::GivenByJob) {
    access.key_id = options["S3AccessID"];
    access.secret = options["S3AccessKey"];
    access.token = options["S3SessionToken"];
  }
  access.region = first_of({options["S3Region"], access.region});
  s3::set_endpoint(access, first_of({options["S3AltURI"], access.endpoint}));
  access.connections = static_cast<uint32_t>(
      std::clamp<int64_t>(parse_integer(options["S3ConnectionCount"]).value_or(access.connections),
                          1, most_connections));
  access.is_in_parts =
      !same_word(single, "True") && object.find_first_of("*?") == std::string::npos;
  if (!access.is_in_parts) named.max_object_bytes = options.max_object_bytes();
  return named;
}

}  // namespace

NamedStore compile_store(const Operator& file_operator, const std::string& wallet_path) {
  const auto& attributes = file_operator.attributes;
  if (!store_of(attributes.text("DirectoryPath")).is_local()) {
    throw attributes.error("DirectoryPath", "cannot be in object storage",
                           "write the whole name in FileName");
  }
  const std::string library(trim(attributes.text("AccessModuleName")));
  const auto file = lower(fs::path(library).filename().string());
  if (is_one_of(file, {"libs3axsmod.so", "libs3axsmod.dll"})) {
    return compile_s3(attributes, wallet_path);
  }
  if (file.empty() || file == "np_axsmod.so") {
    NamedStore named;
    for (const auto& name : attributes.items("FileName")) {
      named.paths.push_back(admit_path(name.value, named.store));
      std::ranges::move(store_of(name.value).secrets_in(name.value),
                        std::back_inserter(named.secrets));
    }
    return named;
  }
  if (file.find("axsmod") != std::string::npos || is_one_of(file, {"libmqs.so", "libjmsam.so"})) {
    throw attributes.error("AccessModuleName",
                           fmt::format("'{}' is not supported", printable(library)),
                           "of Teradata's modules, only np_axsmod.so and libs3axsmod.so are; "
                           "another program can feed a named pipe",
                           FailureKind::Unsupported);
  }
  if (file_operator.type == OperatorType::FileWriter && !attributes.has("FileName")) {
    throw file_operator.lacks("FileName");
  }
  NamedStore named{{.module = {library, script::reveal_wallet(
                                            attributes.source("AccessModuleInitStr"), wallet_path)},
                    .is_remote = true}};
  for (const auto& name : attributes.items("FileName")) named.paths.push_back(name.value);
  if (named.paths.empty()) named.paths = {fs::path(library).filename()};
  return named;
}

}  // namespace convoy::plan
