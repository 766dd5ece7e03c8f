#include "common/stores/curl.h"

#include <thread>

#include "common/hash.h"

namespace convoy {
namespace {

constexpr Milliseconds first_pause{200};
constexpr int look_interval_ms = 50;

struct Transfer {
  const Curl::Request* request;
  uint64_t moved = 0;
  std::exception_ptr failure;

  // An exception must not pass through libcurl.
  template <class Work>
  size_t guard(size_t on_failure, Work work) {
    try {
      const size_t count = work();
      moved += count;
      return count;
    } catch (...) {
      failure = std::current_exception();
      return on_failure;
    }
  }
};

size_t on_send(char* into, size_t /*one*/, size_t most, Transfer* own) {
  return own->guard(CURL_READFUNC_ABORT, [&] { return own->request->send(into, most); });
}

size_t on_receive(char* bytes, size_t /*one*/, size_t count, Transfer* own) {
  return own->guard(0, [&] { return own->request->receive({bytes, count}) ? count : 0; });
}

}  // namespace

Curl::Curl(WhileWaiting while_waiting) : while_waiting_(std::move(while_waiting)) {
  if (!easy_ || !multi_) throw std::bad_alloc();
}

CURLcode Curl::perform(const Request& request) {
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const auto& line : request.headers) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }
  Transfer transfer{&request};
  set(CURLOPT_READDATA, &transfer);
  set(CURLOPT_READFUNCTION, on_send);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_WRITEFUNCTION, on_receive);
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 20L);
  // A stop must not wait for a name server.
  set(CURLOPT_QUICK_EXIT, 1L);
  // Firewalls drop a connection that is silent while an upload is being completed.
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_PROXY, request.proxy.c_str());
  set(CURLOPT_NOPROXY, request.no_proxy.c_str());
  if (!request.authorities.empty()) set(CURLOPT_CAINFO, request.authorities.c_str());

  // curl_easy_perform would let a stop go unnoticed for a second, and its test for a stall takes
  // the occasional blank with which S3 keeps a slow answer alive for one.
  CURLM* const multi = multi_.get();
  if (curl_multi_add_handle(multi, easy_.get()) != CURLM_OK) return CURLE_FAILED_INIT;
  const std::shared_ptr<void> removes(nullptr,
                                      [&](auto) { curl_multi_remove_handle(multi, easy_.get()); });
  auto last_move = steady_now();
  for (uint64_t moved = 0;; wait()) {
    int count = 0;
    if (curl_multi_perform(multi, &count) != CURLM_OK) return CURLE_FAILED_INIT;
    if (transfer.failure) std::rethrow_exception(transfer.failure);
    if (const auto* done = curl_multi_info_read(multi, &count)) return done->data.result;
    if (std::exchange(moved, transfer.moved) != transfer.moved) last_move = steady_now();
    if (steady_now() - last_move > request.patience) return CURLE_OPERATION_TIMEDOUT;
    curl_multi_poll(multi, nullptr, 0, look_interval_ms, nullptr);
  }
}

long Curl::status() const {
  long code = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

std::string Curl::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK
             ? found->value
             : "";
}

bool Curl::may_pass(CURLcode result, long status) {
  if (result == CURLE_OK) return (status >= 500 && status != 501) || status == 429 || status == 408;
  return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_URL_MALFORMAT &&
         result != CURLE_UNSUPPORTED_PROTOCOL && result != CURLE_SSL_CACERT_BADFILE &&
         result != CURLE_WRITE_ERROR && result != CURLE_TOO_MANY_REDIRECTS;
}

// For a random part of it, so that workers do not all come back at once.
void Curl::pause(int tries) const {
  const auto half = first_pause * (1 << (tries - 1)) / 2;
  const auto end = steady_now() + half + Milliseconds(random_number() % half.count());
  for (; steady_now() < end; wait()) std::this_thread::sleep_for(Milliseconds(20));
}

void Curl::wait() const {
  if (while_waiting_) while_waiting_();
}

}  // namespace convoy
