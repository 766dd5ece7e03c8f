#include "coordinator/plan/layout/aws_settings.h"

#include <algorithm>
#include <boost/property_tree/ini_parser.hpp>
#include <fstream>
#include <sstream>

#include "common/environment.h"
#include "common/failure.h"
#include "common/text.h"

namespace convoy::plan {
namespace {

using Tree = boost::property_tree::ptree;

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
    text << setting << '\n';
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

S3Access usual_s3_access(std::string profile, const std::string& folder) {
  // A profile that the job names wins over keys in the environment.
  const bool takes_variables = profile.empty() && !environment("AWS_ACCESS_KEY_ID").empty();
  profile = first_of({profile, environment("AWS_PROFILE"), "default"});
  const auto path_of = [&](const char* variable, const std::string& name) {
    return folder.empty() ? first_of({environment(variable), user_home() + "/.aws/" + name})
                          : folder + '/' + name;
  };
  const auto config = section_of(path_of("AWS_CONFIG_FILE", "config"),
                                 profile == "default" ? profile : "profile " + profile);
  const auto credentials =
      section_of(path_of("AWS_SHARED_CREDENTIALS_FILE", "credentials"), profile);
  // Going on without it could send the rows to another store.
  if (profile != "default" && config.empty() && credentials.empty()) {
    throw usage_failure("the AWS profile " + printable(profile) +
                        " is in neither the config nor the credentials file");
  }
  const auto services =
      section_of(path_of("AWS_CONFIG_FILE", "config"), "services " + config.get("services", ""));
  const auto key = [&](const char* name) {
    return takes_variables
               ? environment(upper(name).c_str())
               : (credentials.count("aws_access_key_id") > 0 ? credentials : config).get(name, "");
  };
  S3Access access{
      .region = first_of({environment("AWS_REGION"), environment("AWS_DEFAULT_REGION"),
                          config.get("region", ""), credentials.get("region", ""), "us-east-1"}),
      .key_id = key("aws_access_key_id"),
      .secret = key("aws_secret_access_key"),
      .token = key("aws_session_token"),
      .authorities = first_of({environment("AWS_CA_BUNDLE"), config.get("ca_bundle", "")}),
      .no_proxy = first_of({environment("no_proxy"), environment("NO_PROXY")})};
  set_endpoint(access,
               first_of({environment("AWS_ENDPOINT_URL_S3"), environment("AWS_ENDPOINT_URL"),
                         services.get("s3/endpoint_url", ""), config.get("endpoint_url", "")}));
  return access;
}

}  // namespace convoy::plan
