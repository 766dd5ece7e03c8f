#include "common/s3/http.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <thread>

#include "common/clock.h"
#include "common/hash.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

constexpr int most_tries = 8;
constexpr int most_timeouts = 3;
constexpr Milliseconds first_pause{200};
constexpr size_t largest_answer = size_t{16} << 20;

// It is signed, so the server checks that what arrives is what was sent.
std::string sha256_of(const Request& request) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  std::string block(std::min<uint64_t>(request.size(), size_t{1} << 18), '\0');
  for (uint64_t at = 0, count = 0; (count = request.copy(at, block.data(), block.size())) > 0;
       at += count) {
    EVP_DigestUpdate(context.get(), block.data(), count);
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
    if (!curl_) throw std::bad_alloc();
  }

  Answer send(const Request& request) override {
    const auto digest = sha256_of(request);
    for (int tries = 1, timeouts = 0;; ++tries) {
      Answer answer;
      const auto result = perform(request, digest, answer);
      // Completing an upload can fail after its status has been sent.
      const bool has_text = answer.status >= 300 || std::string_view(request.method) == "POST";
      const auto document = has_text ? xml_of(answer) : pugi::xml_document();
      const std::string code = document.child("Error").child_value("Code");
      const auto top = document.document_element();
      const bool is_whole =
          !has_text || !top.child("ETag").empty() || !top.child("UploadId").empty();
      if (result == CURLE_OK && answer.status < 300 && code.empty() && is_whole) return answer;
      const bool is_elsewhere =
          access_.endpoint.empty() && !answer.region.empty() && answer.region != access_.region;
      if (is_elsewhere) access_.region = answer.region;
      timeouts += result == CURLE_OPERATION_TIMEDOUT ? 1 : 0;
      if (tries == most_tries || timeouts == most_timeouts ||
          (!is_elsewhere && !may_pass(result, answer.status, code))) {
        throw failure_of(request.path, result, answer.status,
                         join({code, document.child("Error").child_value("Message")}, " "));
      }
      pause(first_pause * (1 << (tries - 1)));
    }
  }

 private:
  struct Transfer {
    CurlHttp* http;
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

  Failure failure_of(const std::string& path, CURLcode result, long status,
                     const std::string& text) const {
    if (result != CURLE_OK) {
      return Failure(fmt::format("{}: no answer from the storage: {}", printable(path),
                                 curl_easy_strerror(result)),
                     "check the endpoint, which S3AltURI or AWS_ENDPOINT_URL names");
    }
    if (status == 412) return replaced(path);
    const auto* problem = status == 404   ? "it is not there"
                          : status == 403 ? "access is denied"
                                          : "the storage refuses";
    return Failure(
        fmt::format("{}: {} (HTTP {})", printable(path), problem,
                    trim(fmt::format("{} {}", status, printable(first_characters(text, 200))))),
        status != 403            ? ""
        : access_.key_id.empty() ? "no credentials were found; set AWS_ACCESS_KEY_ID and "
                                   "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
                                 : "check the credentials, the region and the bucket's policy");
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
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFODATA, &transfer);
    set(
        CURLOPT_XFERINFOFUNCTION,
        +[](Transfer* own, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
          return static_cast<int>(own->guard(1, [&] {
            own->http->wait();
            return size_t{0};
          }));
        });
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
    Transfer transfer{this, &request, &answer};
    set_callbacks(transfer);
    set(CURLOPT_URL, url_of(request).c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 20L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 30L);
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
    const auto result = curl_easy_perform(curl);
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
    const auto header = [&](const char* name) -> std::string {
      curl_header* found = nullptr;
      return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                    : "";
    };
    answer.tag = header("ETag");
    answer.size = parse_integer(header("Content-Length")).value_or(0);
    answer.region = header("x-amz-bucket-region");
    return result;
  }

  S3Access access_;
  std::function<void()> while_waiting_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

std::unique_ptr<Http> make_http(S3Access access, std::function<void()> while_waiting) {
  return std::make_unique<CurlHttp>(std::move(access), std::move(while_waiting));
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
  document.load_buffer(answer.body.view().data(), answer.body.size(),
                       pugi::parse_default | pugi::parse_ws_pcdata_single);
  return document;
}

Failure replaced(const std::string& path) {
  return Failure(printable(path) + ": the object was replaced while it was being read",
                 "run the job again once it has been written");
}

}  // namespace convoy::s3
