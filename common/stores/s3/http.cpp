#include "common/stores/s3/http.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>

#include "common/clock.h"
#include "common/hex.h"
#include "common/stores/curl.h"
#include "common/stores/s3/credential_process.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

constexpr size_t largest_answer = size_t{16} << 20;

// It is signed, so the server checks that what arrives is what was sent.
std::string sha256_of(const Request& request, const std::function<void()>& while_waiting) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  std::string block(std::min<uint64_t>(request.size(), size_t{1} << 18), '\0');
  for (uint64_t at = 0, count = 0; (count = request.copy(at, block.data(), block.size())) > 0;
       at += count) {
    EVP_DigestUpdate(context.get(), block.data(), count);
    if (while_waiting) while_waiting();
  }
  std::array<char, 32> digest{};
  EVP_DigestFinal(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  Buffer hex;
  hex.append_hex({digest.data(), digest.size()});
  return std::string(hex.view());
}

class CurlHttp final : public Http {
 public:
  CurlHttp(S3Access access, std::function<void()> while_waiting)
      : access_(std::move(access)),
        while_waiting_(std::move(while_waiting)),
        curl_(while_waiting_) {}

  Answer send(const Request& request) override {
    const auto digest = sha256_of(request, while_waiting_);
    for (int tries = 1, timeouts = 0;; ++tries) {
      renew_credentials(access_, Renewal::IfHalfSpent, while_waiting_);
      Answer answer;
      const auto result = perform(request, digest, answer);
      // Completing an upload can fail after its status has been sent.
      const bool has_text = answer.status >= 300 || request.expected_element != nullptr;
      const auto document = has_text ? xml_of(answer) : pugi::xml_document();
      const std::string code = document.child("Error").child_value("Code");
      const bool is_whole = request.expected_element == nullptr ||
                            !document.document_element().child(request.expected_element).empty();
      if (result == CURLE_OK && answer.status < 300 && code.empty() && is_whole) return answer;
      const bool is_elsewhere =
          access_.endpoint.empty() && !answer.region.empty() && answer.region != access_.region;
      if (is_elsewhere) access_.region = answer.region;
      timeouts += result == CURLE_OPERATION_TIMEDOUT ? 1 : 0;
      if (tries == Curl::most_tries || timeouts == Curl::most_timeouts ||
          (!is_elsewhere && !may_pass(result, answer.status, code))) {
        fail(request, result, answer.status, document.child("Error"));
      }
      curl_.pause(tries);
    }
  }

 private:
  static bool may_pass(CURLcode result, long status, const std::string& code) {
    return Curl::may_pass(result, status) ||
           (result == CURLE_OK && (status == 200 || code == "RequestTimeout"));
  }

  [[noreturn]] void fail(const Request& request, CURLcode result, long status,
                         pugi::xml_node error) const {
    const auto path = printable(request.path);
    if (result != CURLE_OK) {
      throw Failure(
          fmt::format("{}: no answer from the storage: {}", path, curl_easy_strerror(result)),
          "check the endpoint, which S3AltURI or AWS_ENDPOINT_URL names");
    }
    if (status == 412) throw replaced(request.path);
    const std::string code = error.child_value("Code");
    // The answer to HEAD has no body, and so no code.
    const bool has_expired =
        code == "ExpiredToken" || code == "TokenRefreshRequired" ||
        (status == 400 && std::string_view(request.method) == "HEAD" && !access_.token.empty());
    const auto* problem = has_expired     ? "the session token has expired, or is not valid"
                          : status == 404 ? "it is not there"
                          : status == 403 ? "access is denied"
                          : status == 200 ? "the storage gives no whole answer"
                                          : "the storage refuses";
    const auto* hint = has_expired     ? "get new credentials; a credential_process renews them"
                       : status != 403 ? ""
                       : access_.key_id.empty()
                           ? "no credentials were found; set AWS_ACCESS_KEY_ID and "
                             "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
                           : "check the credentials, the region and the bucket's policy";
    const auto text = join({code, error.child_value("Message")}, " ");
    Refusal refusal(
        fmt::format("{}: {} (HTTP {})", path, problem,
                    trim(fmt::format("{} {}", status, printable(first_characters(text, 200))))),
        hint);
    refusal.status = status;
    refusal.error_code = code;
    // The coordinator may be able to get new keys.
    if (has_expired) throw Interruption(refusal.what(), hint);
    throw Refusal(refusal);
  }

  std::string url_of(const Request& request) const {
    const auto [bucket, key] = bucket_and_key(request.path);
    const auto rest =
        replace_all(escaped(key), "%2F", "/") + (request.query.empty() ? "" : "?" + request.query);
    if (!access_.endpoint.empty()) {
      return fmt::format("{}/{}/{}", access_.endpoint, escaped(bucket), rest);
    }
    const auto host = fmt::format("s3.{}.amazonaws.com{}", escaped(access_.region),
                                  access_.region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificate does not cover a name with dots.
    return bucket.find('.') == std::string::npos
               ? fmt::format("https://{}.{}/{}", escaped(bucket), host, rest)
               : fmt::format("https://{}/{}/{}", host, escaped(bucket), rest);
  }

  CURLcode perform(const Request& request, const std::string& digest, Answer& answer) {
    curl_.reset();
    auto headers = request.headers;
    headers.push_back("x-amz-content-sha256: " + digest);
    if (!access_.token.empty()) headers.push_back("x-amz-security-token: " + access_.token);
    curl_.set(CURLOPT_PATH_AS_IS, 1L);
    if (!access_.key_id.empty()) {
      curl_.set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", access_.region).c_str());
      curl_.set(CURLOPT_USERNAME, access_.key_id.c_str());
      curl_.set(CURLOPT_PASSWORD, access_.secret.c_str());
    }
    const std::string_view method = request.method;
    curl_.set(CURLOPT_NOBODY, method == "HEAD" ? 1L : 0L);
    if (method.starts_with('P')) {
      curl_.set(CURLOPT_UPLOAD, 1L);
      curl_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.size()));
    }
    curl_.set(CURLOPT_CUSTOMREQUEST, request.method);
    uint64_t sent = 0;
    const auto receive = [&](std::string_view bytes) {
      answer.body.append(bytes);
      return answer.body.size() <= largest_answer;
    };
    const auto send = [&](char* into, size_t most) {
      const size_t count = request.copy(sent, into, most);
      sent += count;
      return count;
    };
    const auto result = curl_.perform({url_of(request), headers, access_.proxy, access_.no_proxy,
                                       access_.authorities, request.patience, receive, send});
    answer.status = curl_.status();
    answer.tag = curl_.header("ETag");
    answer.length = parse_integer(curl_.header("Content-Length"));
    const auto range = curl_.header("Content-Range");
    answer.whole_size = parse_integer(range.substr(range.find('/') + 1));
    answer.region = curl_.header("x-amz-bucket-region");
    return result;
  }

  S3Access access_;
  std::function<void()> while_waiting_;
  Curl curl_;
};

}  // namespace

std::unique_ptr<Http> make_http(S3Access access, std::function<void()> while_waiting) {
  return std::make_unique<CurlHttp>(std::move(access), std::move(while_waiting));
}

// The MD5 of their MD5s, and their number.
std::string tag_of_whole(const std::vector<std::string>& tags) {
  std::string digests;
  for (const auto& tag : tags) digests += from_hex(replace_all(tag, "\"", ""));
  std::array<char, 16> digest{};
  EVP_Digest(digests.data(), digests.size(), reinterpret_cast<unsigned char*>(digest.data()),
             nullptr, EVP_md5(), nullptr);
  Buffer hex;
  hex.append_hex({digest.data(), digest.size()});
  return fmt::format("\"{}-{}\"", hex.view(), tags.size());
}

std::string escaped(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> result(
      curl_easy_escape(nullptr, std::string(text).c_str(), 0), curl_free);
  return result.get();
}

std::pair<std::string, std::string> bucket_and_key(std::string_view path) {
  path.remove_prefix(scheme.size());
  const size_t slash = std::min(path.find('/'), path.size());
  return {std::string(path.substr(0, slash)),
          std::string(path.substr(std::min(slash + 1, path.size())))};
}

pugi::xml_document xml_of(const Answer& answer) {
  pugi::xml_document document;
  if (!document.load_buffer(answer.body.view().data(), answer.body.size(),
                            pugi::parse_default | pugi::parse_ws_pcdata_single)) {
    document.reset();
  }
  return document;
}

Failure replaced(const std::string& path) {
  return Failure(printable(path) + ": the object was replaced while it was being read",
                 "run the job again once it has been written");
}

}  // namespace convoy::s3
