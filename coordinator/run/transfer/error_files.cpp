#include "coordinator/run/transfer/error_files.h"

namespace convoy::run {
namespace {

bool has_records(const SourceResult& source) {
  return source.counts.malformed + source.counts.logged > 0;
}

}  // namespace

ErrorFiles::ErrorFiles(Context& context, const plan::Step& step, Sources& sources, Tables& tables,
                       Files& files)
    : context_(&context),
      transfer_(&std::get<plan::Transfer>(step.work)),
      state_(&context.journal.step(step.name)),
      sources_(&sources),
      tables_(&tables),
      files_(&files) {}

const std::string& ErrorFiles::path_of(uint32_t source) const {
  return std::get<plan::FileInput>(transfer_->sources[source].input).error_file;
}

void ErrorFiles::read(uint32_t source, const TakeBytes& take) {
  if (files_->plans().contains(0)) {
    return read_start(files_->error_records(source), unlimited, take);
  }
  uint32_t first_file = tables_->first_file();
  for (uint32_t i = 0; i < source; ++i) first_file += sources_->count_inputs(i);
  auto& table = *tables_->begin();
  pg::read_error_records(table.open().session(), table.plan(), first_file,
                         first_file + sources_->count_inputs(source), take);
}

void ErrorFiles::publish() {
  auto& result = state_->result;
  result.error_files.clear();
  for (uint32_t i = 0; i < result.sources.size(); ++i) {
    if (!has_records(result.sources[i])) continue;
    publish_error_file(path_of(i), context_->journal.state(), *state_,
                       [&](const TakeBytes& take) { read(i, take); });
  }
}

void ErrorFiles::measure() {
  auto& files = state_->passes.error_files;
  const auto& sources = state_->result.sources;
  for (uint32_t i = 0; i < sources.size(); ++i) {
    if (!has_records(sources[i])) continue;
    if (const auto file = measure_error_file(path_of(i)); std::ranges::count(files, file) == 0) {
      files.push_back(file);
    }
  }
}

void ErrorFiles::append() {
  sources_->use_claims(state_->passes.claims);
  for (const auto& before : state_->passes.error_files) {
    append_error_records(before, [&](const TakeBytes& take) {
      for (uint32_t i = 0; i < transfer_->sources.size(); ++i) {
        if (!path_of(i).empty() && measure_error_file(path_of(i)).path == before.path) {
          read(i, take);
        }
      }
    });
  }
}

void ErrorFiles::keep() {
  auto& result = state_->result;
  for (uint32_t i = 0; i < result.sources.size(); ++i) {
    if (has_records(result.sources[i]) && !path_of(i).empty()) {
      result.error_files.push_back(measure_error_file(path_of(i)));
    }
  }
}

}  // namespace convoy::run
