#pragma once

// Convoy for C++ programs. docs/library.md explains it.
//
// Each job runs in a `convoy` process of its own. An object is for one thread at a time.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace convoy::api {

// UTF-8 in the form that a delimited file would have, or NULL.
using Value = std::optional<std::string>;
using Row = std::vector<Value>;

struct Settings {
  std::string name;  // A job that has stopped is resumed by the next one of the same name.
  std::map<std::string, std::string> variables;  // Such as TargetTdpId or ErrorLimit.
  std::vector<std::string> options;              // Of tbuild, such as {"-z", "60"}.
  // Gets each line of the job's console, on another thread. It must not throw.
  std::function<void(std::string_view)> on_line;
  std::string program;  // By default the `convoy` that was installed with this library.
};

struct Counts {
  int64_t read = 0;  // The sum of the others.
  int64_t applied = 0;
  int64_t rejected = 0;
  int64_t filtered = 0;
  int64_t duplicates = 0;
  int64_t staged = 0;
};

struct Result {
  int exit_code = 0;  // As tbuild's.
  std::string job_id;
  Counts rows;  // After a failure, those that are committed.
};

// A job has ended with exit code 8 or 12, or could not be started.
class Error : public std::runtime_error {
 public:
  Error(const std::string& message, Result outcome)
      : std::runtime_error(message), result(std::move(outcome)) {}

  Result result;
};

// Runs a job script to its end.
Result run(const std::string& script_path, const Settings& settings = {});

enum class Operator : uint8_t { Load, Update, Stream };

// Pushes rows into tables. Unless `finish` is called, all since the last commit is rolled back.
class Loader {
 public:
  // `dml` is one group of statements, in which :name stands for one of `fields`.
  Loader(Operator kind, const std::vector<std::string>& dml, const std::vector<std::string>& fields,
         const Settings& settings);
  Loader(Loader&&) noexcept;
  ~Loader();

  // Throws std::invalid_argument if the row has another number of values than there are fields.
  void put(const Row& row);
  // Returns once all the rows so far are safe from any failure. In a resumed job, it takes on trust
  // that they are those of the earlier run, until it has had as many.
  void checkpoint();
  Result finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Pulls the rows of a query, as of one moment.
class Exporter {
 public:
  // Returns when the first row is at hand.
  Exporter(const std::string& query, const Settings& settings);
  Exporter(Exporter&&) noexcept;
  ~Exporter();

  const std::vector<std::string>& columns() const;
  // Nothing after the last row, once the job is known to have given them all.
  std::optional<Row> next();
  // From then on.
  const Result& result() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace convoy::api
#pragma GCC visibility pop
