#include "common/stores/s3/aws_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/property_tree/ini_parser.hpp>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "common/environment.h"
#include "common/failure.h"
#include "common/stores/s3/credential_process.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

using Tree = boost::property_tree::ptree;

// `[ profile  "night" ]` is `[profile night]`.
std::string plain_heading(std::string_view line) {
  const size_t end = line.rfind(']');
  if (end == std::string_view::npos) return std::string(line);
  std::istringstream text(std::string(line.substr(1, end - 1)));
  std::vector<std::string> words;
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  return '[' + join(words, " ") + ']';
}

// A setting that is indented under one with no value is named `outer/inner`.
std::stringstream flattened(const std::string& path) {
  std::stringstream text;
  std::ifstream file(path);
  for (std::string line, outer; std::getline(file, line);) {
    const auto setting = trim(line);
    const bool is_setting = !setting.empty() && is_letter(setting[0]);
    if (is_setting && is_blank(line[0])) {
      text << outer;
    } else if (is_setting || setting.starts_with('[')) {
      outer = setting.ends_with('=')
                  ? std::string(trim(setting.substr(0, setting.size() - 1))) + '/'
                  : "";
    }
    text << (setting.starts_with('[') ? plain_heading(setting) : std::string(setting)) << '\n';
  }
  return text;
}

Tree section_of(const std::string& path, const std::string& name) {
  Tree all;
  try {
    auto text = flattened(path);
    boost::property_tree::read_ini(text, all);
  } catch (const boost::property_tree::ini_parser_error& error) {
    throw usage_failure(printable(path) + ':' + std::to_string(error.line()) + ": " +
                        error.message());
  }
  const auto found = all.find(name);
  return found == all.not_found() ? Tree() : found->second;
}

struct Profile {
  std::string name;
  Tree config;
  Tree credentials;

  std::string operator[](const char* setting) const {
    return first_of({credentials.get(setting, ""), config.get(setting, "")});
  }
};

void set_keys(S3Access& access, const std::string& place,
              const std::function<std::string(const char*)>& value_of) {
  access.key_id = value_of("aws_access_key_id");
  access.secret = value_of("aws_secret_access_key");
  access.token = value_of("aws_session_token");
  if (access.secret.empty()) {
    throw usage_failure(place + " has an AWS access key, but no secret key");
  }
}

// In the order of AWS's own tools. Where those would sign on in a way that Convoy cannot, going on
// would act as somebody else, or as nobody.
void find_keys(S3Access& access, const Profile& profile) {
  const auto place = "the AWS profile " + printable(profile.name);
  for (const char* setting :
       {"role_arn", "web_identity_token_file", "sso_session", "sso_start_url", "login_session"}) {
    if (profile[setting].empty()) continue;
    throw usage_failure(fmt::format("{} has {}, which is not supported", place, setting),
                        fmt::format("use another profile, with credential_process = aws configure "
                                    "export-credentials --profile {}",
                                    printable(profile.name)),
                        FailureKind::Unsupported);
  }
  const auto takes_keys = [&](const Tree& section) {
    if (section.get("aws_access_key_id", "").empty()) return false;
    set_keys(access, place, [&](const char* name) { return section.get(name, ""); });
    return true;
  };
  if (takes_keys(profile.credentials)) return;
  if (const auto command = profile["credential_process"]; !command.empty()) {
    return use_credential_process(access, profile.name, command);
  }
  if (takes_keys(profile.config)) return;
  for (const char* variable :
       {"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI"}) {
    if (environment(variable).empty()) continue;
    throw usage_failure(fmt::format("credentials from {} are not supported", variable),
                        "set the variables that `aws configure export-credentials --format env` "
                        "prints, or use a profile with credential_process; for a public bucket, "
                        "unset this variable",
                        FailureKind::Unsupported);
  }
}

}  // namespace

std::string first_of(std::initializer_list<std::string> values) {
  const auto* found =
      std::ranges::find_if(values, [](const auto& value) { return !value.empty(); });
  return found == values.end() ? "" : *found;
}

void set_endpoint(S3Access& access, std::string url) {
  while (url.ends_with('/')) url.pop_back();
  access.endpoint = url.empty() || url.find("://") != std::string::npos ? url : "https://" + url;
  access.proxy = access.endpoint.starts_with("http:")
                     ? environment("http_proxy")
                     : first_of({environment("https_proxy"), environment("HTTPS_PROXY")});
}

S3Access usual_s3_access(std::string profile, const std::string& folder, S3Keys keys) {
  // A profile that the job names wins over keys in the environment.
  const bool takes_variables = profile.empty() && !environment("AWS_ACCESS_KEY_ID").empty();
  profile = first_of({profile, environment("AWS_PROFILE"), "default"});
  const auto path_of = [&](const char* variable, const std::string& name) {
    return folder.empty() ? first_of({environment(variable), user_home() + "/.aws/" + name})
                          : folder + '/' + name;
  };
  auto config = section_of(path_of("AWS_CONFIG_FILE", "config"), "profile " + profile);
  if (config.empty() && profile == "default") {
    config = section_of(path_of("AWS_CONFIG_FILE", "config"), profile);
  }
  const auto credentials =
      section_of(path_of("AWS_SHARED_CREDENTIALS_FILE", "credentials"), profile);
  // Going on without it could send the rows to another store.
  if (profile != "default" && config.empty() && credentials.empty()) {
    throw usage_failure("the AWS profile " + printable(profile) +
                        " is in neither the config nor the credentials file");
  }
  const auto services =
      section_of(path_of("AWS_CONFIG_FILE", "config"), "services " + config.get("services", ""));
  S3Access access{
      .region = first_of({environment("AWS_REGION"), environment("AWS_DEFAULT_REGION"),
                          config.get("region", ""), credentials.get("region", ""), "us-east-1"}),
      .authorities = first_of({environment("AWS_CA_BUNDLE"), config.get("ca_bundle", "")}),
      .no_proxy = first_of({environment("no_proxy"), environment("NO_PROXY")})};
  set_endpoint(access,
               first_of({environment("AWS_ENDPOINT_URL_S3"), environment("AWS_ENDPOINT_URL"),
                         services.get("s3/endpoint_url", ""), config.get("endpoint_url", "")}));
  if (keys == S3Keys::GivenByJob) return access;
  if (takes_variables) {
    set_keys(access, "the environment",
             [](const char* name) { return environment(upper(name).c_str()); });
  } else {
    find_keys(access, {profile, config, credentials});
  }
  return access;
}

}  // namespace convoy::s3
