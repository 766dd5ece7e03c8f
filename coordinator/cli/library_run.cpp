#include "coordinator/cli/library_run.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "common/library_channel.h"
#include "coordinator/cli/job_options.h"
#include "coordinator/cli/run_options.h"
#include "coordinator/frontends/library/jobs.h"
#include "coordinator/script/build.h"

namespace convoy::cli {
namespace {

using Json = nlohmann::json;

// The program that has called the library.
class Caller : public run::Observer {
 public:
  Caller() : channel_(Descriptor(library_channel_fd)) {
    // Workers and the job's own commands have no business with it.
    ::fcntl(channel_.fd(), F_SETFD, FD_CLOEXEC);
  }

  Json receive_job() {
    auto request = channel_.wait_for_message();
    if (!request) throw usage_failure(std::string(library_argument) + " is for the C++ library");
    if (request->at("format") != library_format) {
      throw usage_failure("the library is of another version of Convoy than the program it runs");
    }
    return std::move(*request);
  }

  void started(const std::string& job_id) override {
    // A job's name is any printable text, which is UTF-8.
    channel_.send({{"started", job_id}});
  }

  void progressed(const run::RecordCounts& counts) override {
    while (const auto message = channel_.receive()) wanted_ = message->at("checkpoint");
    counts_ = counts;
    // A program that is not reading, as in a debugger, gets the latest counts when it does.
    if (counts == sent_ || !channel_.has_room()) return;
    channel_.send({{"progress", {{"read", counts.read}, {"checkpointed", counts.checkpointed}}}});
    sent_ = counts;
  }

  bool wants_checkpoint() const override {
    return counts_.checkpointed < wanted_ && counts_.read >= wanted_;
  }

  void ended(const run::JobOutcome& outcome) const {
    channel_.send({{"result", Json::parse(run::report_of(outcome))}});
  }

 private:
  LibraryChannel channel_;
  run::RecordCounts counts_;
  run::RecordCounts sent_;
  int64_t wanted_ = 0;  // The records that the program is waiting to see checkpointed.
};

run::JobOptions job_of(const Json& request, const Options& options) {
  auto job = job_by_run_options(options);
  for (const auto& [name, value] : request.at("variables").items()) {
    job.script.values.emplace_back(name, library::variable(name, value));
  }
  const bool loads = request.contains("load");
  if (!loads && !request.contains("export")) return job;
  if (options.has("file")) throw usage_failure("a Loader or an Exporter takes no -f");
  if (loads) {
    const auto& load = request.at("load");
    job.script.set_job("Loader",
                       library::loader_job(load.at("operator"), load.at("dml"), load.at("fields")));
  } else {
    job.script.set_job("Exporter", library::exporter_job(request.at("export").at("query")));
  }
  // After a failure, these stand where a command line would say how to go on.
  job.program = loads ? "put the same rows into a Loader of this name" : "make another Exporter";
  job.arguments.clear();
  return job;
}

}  // namespace

bool is_for_library(const Invocation& invocation) {
  return !invocation.arguments.empty() && invocation.arguments[0] == library_argument;
}

ExitCode run_for_library(Invocation invocation) {
  invocation.arguments.erase(invocation.arguments.begin());
  Caller caller;
  try {
    const auto request = caller.receive_job();
    const auto options = Options::parse(invocation);
    if (!options || options->has("version")) {
      throw usage_failure("--help and --version are no options of a job");
    }
    auto job = job_of(request, *options);
    job.observer = &caller;
    return with_report(
        *options, [&] { return run::run_job(job); },
        [&](const run::JobOutcome& outcome) { caller.ended(outcome); });
  } catch (const Failure& failure) {
    caller.ended({.code = failure.code, .failure = failure});
    throw;
  } catch (const std::exception& error) {
    caller.ended({.code = ExitCode::Failed, .failure = Failure(error.what())});
    throw;
  }
}

}  // namespace convoy::cli
