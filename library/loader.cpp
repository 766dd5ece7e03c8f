#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/text.h"
#include "library/job.h"

namespace convoy::api {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;
constexpr std::array templates{"$LOAD", "$UPDATE", "$STREAM"};

std::string script_for(Operator kind, const std::vector<std::string>& dml,
                       const std::vector<std::string>& fields) {
  if (dml.empty() || fields.empty()) {
    throw std::invalid_argument("a Loader needs a statement and a field");
  }
  std::vector<std::string> columns;
  for (const auto& field : fields) {
    columns.push_back('"' + replace_all(field, "\"", "\"\"") + "\" CLOB");
  }
  std::vector<std::string> statements;
  for (const auto& statement : dml) statements.push_back(api::quoted(statement));
  return "DEFINE JOB pushed (DEFINE SCHEMA fields (" + join(columns) +
         ");\nDEFINE OPERATOR program TYPE DATACONNECTOR PRODUCER SCHEMA fields ATTRIBUTES "
         "(FileName = " +
         api::quoted(channel_path) + ", Format = 'Delimited', QuotedData = 'Optional');\nAPPLY (" +
         join(statements, ",\n") + ") TO OPERATOR (" + templates.at(static_cast<size_t>(kind)) +
         ") SELECT * FROM OPERATOR (program););";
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

int64_t number_before(std::string_view words, const std::string& status) {
  const size_t end = status.rfind(words);
  if (end == std::string::npos) return 0;
  const size_t start = status.rfind(' ', end - 1) + 1;
  return parse_integer(status.substr(start, end - start)).value_or(0);
}

}  // namespace

class Loader::State {
 public:
  State(const std::string& script, size_t fields, size_t held_bytes, const Settings& settings)
      : fields_(fields), held_bytes_(held_bytes) {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
    channel_ = Descriptor(ends[0]);
    const Descriptor far(ends[1]);
    // A socket that is closed with this byte unread gives its peer an error, and no end of data. So
    // a program that dies cannot be taken for one that has finished.
    checked(static_cast<int>(::write(far.get(), "", 1)), "write to a socket");
    job_ = std::make_unique<Job>(settings, "", script, far.get());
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
    while (true) {
      if (job_->has_ended()) fail();
      const auto status = job_->tell("STATUS").value_or("");
      if (number_before(" records checkpointed", status) >= rows_) return;
      if (number_before(" records read", status) >= rows_) {
        job_->tell("CHECKPOINT");
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
      }
    }
  }

  Result finish() {
    flush();
    has_ended_ = true;
    ::shutdown(channel_.get(), SHUT_WR);
    return job_->wait();
  }

 private:
  [[noreturn]] void fail() {
    has_ended_ = true;
    throw Error("the job has ended before its rows did", job_->wait());
  }

  void flush() {
    for (std::string_view rest = pending_; !rest.empty();) {
      const ssize_t count = ::send(channel_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) fail();
      rest.remove_prefix(std::max<ssize_t>(count, 0));
    }
    pending_.clear();
  }

  size_t fields_;
  size_t held_bytes_;
  Descriptor channel_;
  std::unique_ptr<Job> job_;
  std::string pending_;
  int64_t rows_ = 0;
  bool has_ended_ = false;
};

Loader::Loader(Operator kind, const std::vector<std::string>& dml,
               const std::vector<std::string>& fields, const Settings& settings)
    : state_(std::make_unique<State>(script_for(kind, dml, fields), fields.size(),
                                     kind == Operator::Stream ? 0 : block_bytes,
                                     with_latency(settings))) {}
Loader::Loader(Loader&&) noexcept = default;
Loader::~Loader() = default;

void Loader::put(const Row& row) { state_->put(row); }
void Loader::checkpoint() { state_->checkpoint(); }
Result Loader::finish() { return state_->finish(); }

}  // namespace convoy::api
