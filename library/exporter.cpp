#include <unistd.h>

#include <array>
#include <filesystem>

#include "library/job.h"

namespace convoy::api {
namespace {

// Holds the job's state, which goes with it: the rows of an export that was given up are of no use
// to the next.
class PrivateFolder {
 public:
  PrivateFolder() {
    checked(::mkdtemp(path_.data()) == nullptr ? -1 : 0, "make a temporary folder");
  }
  PrivateFolder(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "convoy-export-XXXXXX";
};

}  // namespace

class Exporter::State {
 public:
  State(const std::string& query, Settings settings) {
    settings.options.insert(settings.options.end(), {"-r", folder_.path()});
    auto [rows, far_end] = make_pipe();
    pipe_ = std::move(rows);
    // The far end is closed here at once, so that the rows end when the job does.
    job_ = std::make_unique<Job>(settings, nlohmann::json{{"export", {{"query", query}}}},
                                 Descriptor(std::move(far_end)).get());
    for (auto& name : next().value_or(Row())) columns.push_back(name.value_or(""));
  }

  // Every value but NULL is in quotes.
  std::optional<Row> next() {
    Row row(1);
    bool is_inside = false;
    char last = 0;
    for (std::optional<char> c; (c = take()); last = *c) {
      auto& value = row.back();
      if (c == '"') {
        if (!is_inside) value ? value->push_back(last) : void(value.emplace());
        is_inside = !is_inside;
      } else if (is_inside) {
        value.value().push_back(*c);
      } else if (c == '|') {
        row.emplace_back();
      } else {
        return row;
      }
    }
    result = job_->wait();
    return std::nullopt;
  }

  std::vector<std::string> columns;
  Result result;

 private:
  std::optional<char> take() {
    while (unread_.empty()) {
      const ssize_t count = ::read(pipe_.get(), block_.data(), block_.size());
      if (count == 0) return std::nullopt;
      if (count > 0 || errno != EINTR) {
        unread_ = {block_.data(),
                   static_cast<size_t>(checked(static_cast<int>(count), "read the rows"))};
      }
    }
    return std::exchange(unread_, unread_.substr(1))[0];
  }

  PrivateFolder folder_;
  Descriptor pipe_;
  std::unique_ptr<Job> job_;
  std::array<char, 65536> block_{};
  std::string_view unread_;
};

Exporter::Exporter(const std::string& query, const Settings& settings)
    : state_(std::make_unique<State>(query, settings)) {}
Exporter::Exporter(Exporter&&) noexcept = default;
Exporter::~Exporter() = default;

const std::vector<std::string>& Exporter::columns() const { return state_->columns; }
std::optional<Row> Exporter::next() { return state_->next(); }
const Result& Exporter::result() const { return state_->result; }

}  // namespace convoy::api
