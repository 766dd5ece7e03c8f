#pragma once

#include "coordinator/plan/bind/bind_query.h"
#include "coordinator/plan/rows.h"
#include "coordinator/run/context/databases.h"
#include "coordinator/run/context/host_files.h"

namespace convoy::run {

// The producers of a data step, from the coordinator's side: what they are to read.
class Sources {
 public:
  Sources(Context& context, Databases& databases, const plan::Step& step);

  // Needs no database. Throws Failure if a file is missing. A pipe whose members are named is read
  // to its end, and `before_reading` may throw to prevent that.
  void list_files(const std::function<void(const std::string& pipe)>& before_reading = {});
  // Describes the schemas and queries. `model` gives the columns for a reader that has no other.
  plan::Rows bind(const std::function<plan::Columns()>& model);
  void open_pipes();
  // The files of the readers that archive, for one pass. `claims` must outlive its use.
  void use_claims(std::vector<Claim>& claims);
  // By its place among the inputs of all sources.
  Claim& claim_of(uint32_t input);
  // From now on the source is read from this file, which holds all of its rows.
  void use_spool(uint32_t source, const std::string& path, SourcePlan& plan);

  bool is_query(uint32_t source) const {
    return !std::holds_alternative<plan::FileInput>(transfer_->sources[source].input) &&
           !sources_[source].is_spooled;
  }
  bool has_query() const;
  bool has_pipe() const { return !pipes_.empty(); }
  // The plans of those that are queries, by number.
  std::map<uint32_t, SourcePlan*> queries(StepPlan& plan) const;
  // In input order.
  std::vector<schedule::Input> all_inputs() const;
  uint32_t count_inputs(uint32_t source) const {
    return static_cast<uint32_t>(inputs(source).size() + sources_[source].files.size() +
                                 sources_[source].claims.size());
  }
  // The parts of a query, or its spool.
  const std::vector<schedule::Input>& inputs(uint32_t source) const {
    return sources_[source].inputs;
  }
  // Its inputs, less the claimed files that are skipped or set aside. A file's parts count as one.
  uint64_t count_read(uint32_t source) const {
    return count_inputs(source) -
           std::ranges::count_if(sources_[source].files,
                                 [](const auto& file) { return file.part.first_group > 0; }) -
           std::ranges::count_if(sources_[source].claims,
                                 [](const Claim* claim) { return claim->fate != Fate::Load; });
  }
  // How many workers can usefully read it.
  uint32_t readers(uint32_t source) const;
  uint64_t estimated_bytes() const;
  // 0 if a pipe or a compressed file leaves that open.
  uint64_t known_bytes() const;
  // Those of a pipe are complete once it has ended.
  std::vector<FileStamp> files() const;

  // Taking out a file fixes a step, and gets a note. Throws Failure if a host's files are all gone.
  void check_none_is_gone(const StepState& stored) const;

  // Begins a new snapshot, in each database, and completes the plans of its queries.
  void prepare(const std::map<uint32_t, SourcePlan*>& plans);
  // Has each query read in binary form if the targets, which are in the plan by now, allow that.
  void choose_formats(StepPlan& plan, Path path) const;
  // Throws if the session of one is lost.
  void check_snapshots();
  // Throws if a pipe can no longer be copied.
  void watch();
  void close() { snapshots_.clear(); }

 private:
  struct Source {
    std::vector<HostFile> files;
    std::map<size_t, const PipeSpool*> pipes;  // By their places among the files.
    plan::BoundQuery query;
    std::vector<schedule::Input> inputs;
    std::vector<Claim*> claims;  // In place of `files`.
    bool is_spooled = false;
  };

  plan::Columns bind_source(uint32_t number);
  plan::Columns describe_first_file(uint32_t source) const;
  void add_files(uint32_t source, std::vector<schedule::Input>& inputs) const;
  void announce_wait(const PipeSpool& pipe);
  void keep_here(schedule::Input& input) const;

  Context* context_;
  Databases* databases_;
  std::string step_name_;
  const plan::Transfer* transfer_;
  std::vector<Source> sources_;
  std::vector<const PipeSpool*> pipes_;  // The context's.
  std::set<const PipeSpool*> awaited_;   // Those whose wait has been named.
  std::map<const Database*, pg::Connection> snapshots_;
};

}  // namespace convoy::run
