#include "coordinator/metrics/metrics.h"

#include <fmt/core.h>
#include <httplib.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <mutex>
#include <thread>

#include "common/failure.h"
#include "common/text.h"

namespace convoy::metrics {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;

template <class Number>
prometheus::ClientMetric sample(Number value, const char* outcome = nullptr) {
  prometheus::ClientMetric metric;
  metric.counter.value = metric.gauge.value = static_cast<double>(value);
  if (outcome != nullptr) metric.label = {{"outcome", outcome}};
  return metric;
}

std::pair<std::string, int> host_and_port(const std::string& address) {
  const size_t colon = address.rfind(':');
  const auto port = parse_integer(address.substr(colon + 1)).value_or(0);
  if (port < 1 || port > 65535) throw usage_failure("--metrics takes PORT or HOST:PORT");
  auto host = colon == std::string::npos ? "" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host.empty() || host == "localhost" ? "127.0.0.1" : host, port};
}

}  // namespace

struct Metrics::Figures {
  std::vector<MetricFamily> collect() const {
    const size_t workers = workers_up();
    const std::lock_guard lock(mutex);
    auto work = earlier;
    const auto& rows = (work += committed).rows;
    const std::chrono::duration<double> age = oldest ? steady_now() - *oldest : Milliseconds(0);
    return {{"convoy_rows_total",
             "Rows committed, over all targets.",
             MetricType::Counter,
             {sample(rows.applied, "applied"), sample(rows.filtered, "filtered"),
              sample(rows.duplicates, "duplicate")}},
            {"convoy_rejects_total",
             "Rows and records committed to error tables and files.",
             MetricType::Counter,
             {sample(rows.rejected + rows.violations + rows.malformed)}},
            {"convoy_bytes_total",
             "Bytes of input committed, once decompressed.",
             MetricType::Counter,
             {sample(work.bytes)}},
            {"convoy_files_total",
             "Files that a scan has dealt with.",
             MetricType::Counter,
             {sample(files[0], "loaded"), sample(files[1], "skipped"),
              sample(files[2], "set_aside"), sample(files[3], "changed")}},
            {"convoy_backlog_files",
             "Files seen and not yet archived.",
             MetricType::Gauge,
             {sample(backlog_files)}},
            {"convoy_backlog_bytes", "Their size.", MetricType::Gauge, {sample(backlog_bytes)}},
            {"convoy_oldest_waiting_seconds",
             "Time since the first of them was seen.",
             MetricType::Gauge,
             {sample(age.count())}},
            {"convoy_workers_alive", "Workers that answer.", MetricType::Gauge, {sample(workers)}}};
  }

  std::function<size_t()> workers_up;
  mutable std::mutex mutex;
  Work earlier;
  Work committed;
  std::array<uint64_t, 4> files{};  // By outcome.
  size_t backlog_files = 0;
  uint64_t backlog_bytes = 0;
  std::optional<Milliseconds> oldest;
};

// prometheus-cpp's own server gives its threads too small a stack for libpg_query's thread-local
// data.
struct Metrics::Server {
  ~Server() {
    // Stopping has no effect until it has begun to run.
    while (thread.joinable() && !has_ended && !http.is_running()) std::this_thread::yield();
    http.stop();
  }

  httplib::Server http;
  std::atomic<bool> has_ended = false;
  std::jthread thread;
};

Metrics::Metrics() : figures_(std::make_unique<Figures>()) {}
Metrics::~Metrics() = default;

void Metrics::serve(const std::string& address, std::function<size_t()> workers_up) {
  figures_->workers_up = std::move(workers_up);
  const auto [host, port] = host_and_port(address);
  server_ = std::make_unique<Server>();
  auto& http = server_->http;
  // By default it would share the port with another job.
  http.set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  http.set_payload_max_length(0)
      .set_keep_alive_max_count(1)
      .set_keep_alive_timeout(1)
      .set_read_timeout(1);
  http.Get("/metrics", [this](const httplib::Request&, httplib::Response& response) {
    response.set_content(prometheus::TextSerializer().Serialize(figures_->collect()),
                         "text/plain; version=0.0.4");
  });
  if (!http.bind_to_port(host, port)) {
    throw Failure(fmt::format("--metrics: cannot listen on port {} of {}", port, printable(host)),
                  "choose a free port, on an address of this machine");
  }
  server_->thread = std::jthread([server = server_.get()] {
    server->http.listen_after_bind();
    server->has_ended = true;
  });
}

void Metrics::set_committed(const Work& work) {
  const std::lock_guard lock(figures_->mutex);
  figures_->committed = work;
}

void Metrics::carry_over() {
  const std::lock_guard lock(figures_->mutex);
  figures_->earlier += std::exchange(figures_->committed, {});
}

void Metrics::count_file(FileOutcome outcome) {
  const std::lock_guard lock(figures_->mutex);
  ++figures_->files.at(static_cast<size_t>(outcome));
}

void Metrics::set_backlog(size_t files, uint64_t bytes, std::optional<Milliseconds> oldest) {
  const std::lock_guard lock(figures_->mutex);
  figures_->backlog_files = files;
  figures_->backlog_bytes = bytes;
  figures_->oldest = oldest;
}

}  // namespace convoy::metrics
