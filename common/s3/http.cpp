#include "common/s3/http.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <thread>

#include "common/clock.h"
#include "common/hash.h"
#include "common/hex.h"
#include "common/s3/credential_process.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

constexpr int most_tries = 8;
constexpr int most_timeouts = 3;
constexpr Milliseconds first_pause{200};
constexpr int look_interval_ms = 50;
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
      : access_(std::move(access)), while_waiting_(std::move(while_waiting)) {
    if (!curl_ || !multi_) throw std::bad_alloc();
  }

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
      if (tries == most_tries || timeouts == most_timeouts ||
          (!is_elsewhere && !may_pass(result, answer.status, code))) {
        fail(request, result, answer.status, document.child("Error"));
      }
      pause(first_pause * (1 << (tries - 1)));
    }
  }

 private:
  struct Transfer {
    const Request* request;
    Answer* answer;
    uint64_t sent = 0;
    std::exception_ptr failure;

    // An exception must not pass through libcurl.
    template <class Work>
    size_t guard(size_t on_failure, Work work) {
      try {
        return work();
      } catch (...) {
        failure = std::current_exception();
        return on_failure;
      }
    }
  };

  static bool may_pass(CURLcode result, long status, const std::string& code) {
    if (result != CURLE_OK) {
      return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_URL_MALFORMAT &&
             result != CURLE_UNSUPPORTED_PROTOCOL && result != CURLE_SSL_CACERT_BADFILE &&
             result != CURLE_WRITE_ERROR;
    }
    return (status >= 500 && status != 501) || status == 429 || status == 408 || status == 200 ||
           code == "RequestTimeout";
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
    refusal.keys_have_expired = has_expired;
    throw Refusal(refusal);
  }

  void wait() const {
    if (while_waiting_) while_waiting_();
  }

  // For a random part of it, so that workers do not all come back at once.
  void pause(Milliseconds longest) const {
    const auto end =
        steady_now() + longest / 2 + Milliseconds(random_number() % (longest.count() / 2));
    for (; steady_now() < end; wait()) std::this_thread::sleep_for(Milliseconds(20));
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

  template <class Setting>
  void set(CURLoption option, Setting value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void set_callbacks(Transfer& transfer) {
    set(CURLOPT_READDATA, &transfer);
    set(
        CURLOPT_READFUNCTION, +[](char* into, size_t /*one*/, size_t most, Transfer* own) {
          return own->guard(CURL_READFUNC_ABORT, [&] {
            const size_t count = own->request->copy(own->sent, into, most);
            own->sent += count;
            return count;
          });
        });
    set(CURLOPT_WRITEDATA, &transfer);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t /*one*/, size_t count, Transfer* own) {
          return own->guard(0, [&] {
            own->answer->body.append({bytes, count});
            return own->answer->body.size() > largest_answer ? 0 : count;
          });
        });
  }

  // curl_easy_perform would let a stop go unnoticed for a second, and its test for a stall takes
  // the occasional blank with which S3 keeps a slow answer alive for one.
  CURLcode run(const Transfer& transfer, Seconds patience) {
    CURLM* const multi = multi_.get();
    if (curl_multi_add_handle(multi, curl_.get()) != CURLM_OK) return CURLE_FAILED_INIT;
    const std::shared_ptr<void> removes(
        nullptr, [&](auto) { curl_multi_remove_handle(multi, curl_.get()); });
    auto last_move = steady_now();
    for (uint64_t moved = 0;; wait()) {
      int count = 0;
      if (curl_multi_perform(multi, &count) != CURLM_OK) return CURLE_FAILED_INIT;
      if (const auto* done = curl_multi_info_read(multi, &count)) return done->data.result;
      const uint64_t total = transfer.sent + transfer.answer->body.size();
      if (std::exchange(moved, total) != total) last_move = steady_now();
      if (steady_now() - last_move > patience) return CURLE_OPERATION_TIMEDOUT;
      curl_multi_poll(multi, nullptr, 0, look_interval_ms, nullptr);
    }
  }

  CURLcode perform(const Request& request, const std::string& digest, Answer& answer) {
    CURL* const curl = curl_.get();
    curl_easy_reset(curl);
    auto lines = request.headers;
    lines.push_back("x-amz-content-sha256: " + digest);
    if (!access_.token.empty()) lines.push_back("x-amz-security-token: " + access_.token);
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
    for (const auto& line : lines) {
      headers.reset(curl_slist_append(headers.release(), line.c_str()));
    }
    Transfer transfer{&request, &answer};
    set_callbacks(transfer);
    set(CURLOPT_URL, url_of(request).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    // A stop must not wait for a name server.
    set(CURLOPT_QUICK_EXIT, 1L);
    // Firewalls drop a connection that is silent while an upload is being completed.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_PROXY, access_.proxy.c_str());
    set(CURLOPT_NOPROXY, access_.no_proxy.c_str());
    if (!access_.authorities.empty()) set(CURLOPT_CAINFO, access_.authorities.c_str());
    if (!access_.key_id.empty()) {
      set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", access_.region).c_str());
      set(CURLOPT_USERNAME, access_.key_id.c_str());
      set(CURLOPT_PASSWORD, access_.secret.c_str());
    }
    const std::string_view method = request.method;
    set(CURLOPT_NOBODY, method == "HEAD" ? 1L : 0L);
    if (method.starts_with('P')) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.size()));
    }
    set(CURLOPT_CUSTOMREQUEST, request.method);
    const auto result = run(transfer, request.patience);
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
    const auto header = [&](const char* name) -> std::string {
      curl_header* found = nullptr;
      return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                    : "";
    };
    answer.tag = header("ETag");
    answer.length = parse_integer(header("Content-Length"));
    const auto range = header("Content-Range");
    answer.whole_size = parse_integer(range.substr(range.find('/') + 1));
    answer.region = header("x-amz-bucket-region");
    return result;
  }

  S3Access access_;
  std::function<void()> while_waiting_;
  // It keeps the connection open from one request to the next.
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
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
