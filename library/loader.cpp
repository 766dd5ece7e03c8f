#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/text.h"
#include "library/job.h"

namespace convoy::api {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;
constexpr std::array operator_names{"Load", "Update", "Stream"};

nlohmann::json request_for(Operator kind, const std::vector<std::string>& dml,
                           const std::vector<std::string>& fields) {
  if (dml.empty() || fields.empty()) {
    throw std::invalid_argument("a Loader needs a statement and a field");
  }
  return {{"load",
           {{"operator", operator_names.at(static_cast<size_t>(kind))},
            {"dml", dml},
            {"fields", fields}}}};
}

// With a latency, the job takes up the last rows without waiting for more.
Settings with_latency(Settings settings) {
  if (settings.name.empty()) {
    throw std::invalid_argument("a Loader needs a name, by which it can be resumed");
  }
  if (std::ranges::count(settings.options, "--dry-run") > 0) {
    throw std::invalid_argument("a Loader has no dry run");
  }
  settings.options.insert(settings.options.begin(), {"-l", "1"});
  return settings;
}

}  // namespace

class Loader::State {
 public:
  State(nlohmann::json request, size_t fields, size_t held_bytes, const Settings& settings)
      : fields_(fields), held_bytes_(held_bytes) {
    auto [near, far] = make_socket_pair();
    socket_ = std::move(near);
    // A socket that is closed with this byte unread gives its peer an error, and no end of data. So
    // a program that dies cannot be taken for one that has finished.
    checked(static_cast<int>(::write(far.get(), "", 1)), "write to a socket");
    job_ = std::make_unique<Job>(settings, std::move(request), far.get());
  }

  void put(const Row& row) {
    if (has_ended_) throw std::logic_error("the Loader's job has ended");
    if (row.size() != fields_) {
      throw std::invalid_argument("the row has " + std::to_string(row.size()) + " values, for " +
                                  std::to_string(fields_) + " fields");
    }
    for (const auto& value : row) {
      if (value) {
        (pending_ += '"')
            .append(value->find('"') == std::string::npos ? *value
                                                          : replace_all(*value, "\"", "\"\"")) +=
            '"';
      }
      pending_ += '|';
    }
    pending_.back() = '\n';
    ++rows_;
    if (pending_.size() >= held_bytes_) flush();
  }

  void checkpoint() {
    flush();
    if (!job_->checkpoint(rows_)) fail();
  }

  Result finish() {
    flush();
    has_ended_ = true;
    ::shutdown(socket_.get(), SHUT_WR);
    return job_->wait();
  }

 private:
  [[noreturn]] void fail() {
    has_ended_ = true;
    throw Error("the job has ended before its rows did", job_->wait());
  }

  void flush() {
    for (std::string_view rest = pending_; !rest.empty();) {
      const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) fail();
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
    pending_.clear();
  }

  size_t fields_;
  size_t held_bytes_;
  Descriptor socket_;
  std::unique_ptr<Job> job_;
  std::string pending_;
  int64_t rows_ = 0;
  bool has_ended_ = false;
};

Loader::Loader(Operator kind, const std::vector<std::string>& dml,
               const std::vector<std::string>& fields, const Settings& settings)
    : state_(std::make_unique<State>(request_for(kind, dml, fields), fields.size(),
                                     kind == Operator::Stream ? 0 : block_bytes,
                                     with_latency(settings))) {}
Loader::Loader(Loader&&) noexcept = default;
Loader::~Loader() = default;

void Loader::put(const Row& row) { state_->put(row); }
void Loader::checkpoint() { state_->checkpoint(); }
Result Loader::finish() { return state_->finish(); }

}  // namespace convoy::api
