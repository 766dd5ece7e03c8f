#include "common/stores/http.h"

#include <fmt/core.h>

#include "common/environment.h"
#include "common/hash.h"
#include "common/stores/copied_input.h"
#include "common/stores/curl.h"
#include "common/stores/range_input.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr long most_redirects = 10;

// https://login@place?query#fragment
struct Url {
  explicit Url(std::string_view text) {
    text = text.substr(0, text.find('#'));
    if (const size_t mark = text.find('?'); mark != std::string_view::npos) {
      query = text.substr(mark + 1);
      text = text.substr(0, mark);
    }
    scheme = text.substr(0, text.find("://") + 3);
    place = text.substr(scheme.size());
    if (const size_t at = place.substr(0, place.find('/')).rfind('@'); at != std::string::npos) {
      login = place.substr(0, at);
      place.erase(0, at + 1);
    }
  }

  std::string scheme;
  std::string login;
  std::string place;
  std::string query;
};

// What tells one version of a file from another.
struct Version {
  std::string tag;
  std::string modified;
  std::optional<int64_t> size;

  bool operator==(const Version&) const = default;
};

class Client {
 public:
  Client(std::string path, const StoreOptions& options, const WhileWaiting& while_waiting)
      : path_(std::move(path)), curl_(while_waiting) {
    const auto setting = [&](const std::string& name) {
      const auto found = std::ranges::find(options.settings, name, &Setting::name);
      return found == options.settings.end() ? "" : found->value;
    };
    is_secure_ = starts_with_word(path_, "https:");
    request_ = {.url = setting(path_),
                .proxy = setting(is_secure_ ? "https_proxy" : "http_proxy"),
                .no_proxy = setting("no_proxy"),
                .authorities = setting("SSL_CERT_FILE")};
  }

  // By a GET, since a signed address may allow no other method.
  Version examine() {
    get(
        "0-0", [] {}, [](std::string_view /*bytes*/) { return false; });
    return version();
  }
  // After `examine`. Ranges are of no use if nothing would show that they are of one version.
  bool has_ranges() const {
    const auto [tag, modified, size] = version();
    return curl_.status() == 206 && size && !(tag + modified).empty();
  }

  Buffer read(const Version& expected, uint64_t byte_offset, uint64_t count) {
    const auto range = fmt::format("{}-{}", byte_offset, byte_offset + count - 1);
    Buffer body;
    get(
        range, [&] { body.truncate(0); },
        [&](std::string_view bytes) {
          body.append(bytes);
          return body.size() <= count;
        });
    if (version() != expected) throw changed_while_read(path_);
    if (body.size() != count ||
        !curl_.header("Content-Range").starts_with("bytes " + range + '/')) {
      throw Failure(printable(path_) + ": the server sent other bytes than were asked for");
    }
    return body;
  }

  // A try that fails starts from the beginning, so the copy is all of one version.
  File download() {
    auto copy = temporary_file();
    get(
        "", [&] { copy = temporary_file(); },
        [&](std::string_view bytes) {
          copy.write(bytes);
          return true;
        });
    if (curl_.status() != 200) throw refusal();
    return copy;
  }

 private:
  Version version() const {
    const auto range = curl_.header("Content-Range");
    return {curl_.header("ETag"), curl_.header("Last-Modified"),
            curl_.status() == 200 ? parse_integer(curl_.header("Content-Length"))
                                  : parse_integer(range.substr(range.find('/') + 1))};
  }

  Failure refusal() const {
    const long status = curl_.status();
    const bool is_denied = status == 401 || status == 403;
    return Failure(
        fmt::format("{}: {} (HTTP {})", printable(path_),
                    status == 404 ? "it is not there"
                    : is_denied   ? "access is denied"
                                  : "the server does not give the file",
                    status),
        is_denied ? "a login goes into the address, as in https://user:password@host/" : "");
  }

  // `restart` undoes what `receive` has taken of a try that failed.
  void get(const std::string& range, const std::function<void()>& restart,
           const std::function<bool(std::string_view)>& receive) {
    request_.receive = [&](std::string_view bytes) {
      return curl_.status() < 300 && receive(bytes);
    };
    for (int tries = 1, timeouts = 0;; restart(), curl_.pause(tries++)) {
      curl_.reset();
      curl_.set(CURLOPT_FOLLOWLOCATION, 1L);
      curl_.set(CURLOPT_MAXREDIRS, most_redirects);
      curl_.set(CURLOPT_REDIR_PROTOCOLS_STR, is_secure_ ? "https" : "http,https");
      curl_.set(CURLOPT_USERAGENT, "Convoy");
      if (!range.empty()) curl_.set(CURLOPT_RANGE, range.c_str());
      auto result = curl_.perform(request_);
      // `receive` has seen enough.
      if (result == CURLE_WRITE_ERROR) result = CURLE_OK;
      // The range is past the end of a file that is empty, or has become shorter.
      const long status = curl_.status();
      if (result == CURLE_OK && (status == 200 || status == 206 || status == 416)) return;
      timeouts += result == CURLE_OPERATION_TIMEDOUT ? 1 : 0;
      if (tries < Curl::most_tries && timeouts < Curl::most_timeouts &&
          Curl::may_pass(result, status)) {
        continue;
      }
      if (result == CURLE_OK) throw refusal();
      throw Failure(
          fmt::format("{}: cannot fetch it: {}", printable(path_), curl_easy_strerror(result)));
    }
  }

  std::string path_;
  bool is_secure_ = false;
  Curl curl_;
  Curl::Request request_;
};

class HttpStore final : public Store {
 public:
  bool has(const std::string& path, const StoreOptions& /*options*/) const override {
    return starts_with_word(path, "http://") || starts_with_word(path, "https://");
  }

  // A query may be a signature, so a hash stands for it. That keeps ?page=1 and ?page=2 apart.
  std::string admit(const std::string& name, StoreOptions& options) const override {
    const Url url(name);
    auto path = url.scheme + url.place;
    if (!url.query.empty()) path += '#' + to_hex(hash_bytes(url.query)).substr(0, 12);
    if (options.settings.empty()) {
      // Workers do not get the environment. As with curl, HTTP_PROXY in capitals does not count.
      for (const char* variable : {"http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE"}) {
        auto value = environment(variable);
        if (value.empty() && !same_word(variable, "http_proxy")) {
          value = environment(upper(variable).c_str());
        }
        options.settings.push_back({variable, value});
      }
    }
    options.settings.push_back({path, name});
    return path;
  }

  std::vector<std::string> secrets_in(const std::string& name) const override {
    const Url url(name);
    // An API key may stand in the place of the user's name.
    std::vector secrets{url.login, url.login.substr(url.login.find(':') + 1), url.query};
    std::erase(secrets, "");
    return secrets;
  }

  // A hash of the version stands in for the time. A page that is made for each request has no
  // ranges, and often gives the present time as its own.
  FileStamp stat(const std::string& path, const StoreOptions& options,
                 const WhileWaiting& while_waiting) const override {
    Client client(path, options, while_waiting);
    const auto [tag, modified, size] = client.examine();
    return {path, static_cast<uint64_t>(std::max<int64_t>(size.value_or(0), 0)),
            static_cast<int64_t>(hash_bytes(fmt::format(
                "{} {} {}", tag, client.has_ranges() ? modified : "", size.value_or(-1))))};
  }

  std::unique_ptr<InputFile> open(const Scan& scan, const StoreOptions& options,
                                  const WhileWaiting& while_waiting) const override {
    const auto& path = scan.path;
    const auto client = std::make_shared<Client>(path, options, while_waiting);
    const auto version = client->examine();
    if (!client->has_ranges()) return std::make_unique<CopiedInput>(path, client->download());
    RangeSource source{{static_cast<uint64_t>(version.size.value_or(0))}};
    source.connect = [path, options, version](const WhileWaiting& waiting) {
      return [version, own = std::make_shared<Client>(path, options, waiting)](
                 size_t /*part*/, uint64_t byte_offset, uint64_t count) {
        return own->read(version, byte_offset, count);
      };
    };
    source.is_unchanged = [client, version] { return client->examine() == version; };
    return open_ranges(path, std::move(source), while_waiting);
  }
};

}  // namespace

const Store& http_store() {
  static const HttpStore store;
  return store;
}

}  // namespace convoy
