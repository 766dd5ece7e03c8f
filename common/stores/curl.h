#pragma once

#include <curl/curl.h>

#include "common/clock.h"
#include "common/stores/store.h"

namespace convoy {

// Makes one HTTP request after another, on a connection that it keeps open. For one thread at a
// time.
class Curl {
 public:
  struct Request {
    std::string url;
    std::vector<std::string> headers;
    std::string proxy;
    std::string no_proxy;
    std::string authorities;  // A file of certificates.
    Seconds patience{30};     // For which no byte need come or go.
    // These two may throw. `receive` returns false to end the transfer with CURLE_WRITE_ERROR.
    std::function<bool(std::string_view bytes)> receive;
    std::function<size_t(char* into, size_t most)> send;
  };

  static constexpr int most_tries = 8;
  static constexpr int most_timeouts = 3;

  explicit Curl(WhileWaiting while_waiting);

  // Options that are set between these two hold for that one request.
  void reset() { curl_easy_reset(easy_.get()); }
  CURLcode perform(const Request& request);
  template <class Option>
  void set(CURLoption option, Option value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  // Of the last answer, also while its body is coming. A missing header is empty.
  long status() const;
  std::string header(const char* name) const;

  // Whether another try may end better.
  static bool may_pass(CURLcode result, long status);
  // Before the next try. Each pause is about twice as long as the last.
  void pause(int tries) const;

 private:
  void wait() const;

  WhileWaiting while_waiting_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace convoy
