#include "coordinator/run/watcher/directory_watcher.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <span>

#include "coordinator/run/context/host_files.h"

namespace convoy::run {
namespace {

using plan::OperatorType;

// Of each site. A Stream applies all of a pass at once.
constexpr uint64_t pass_bytes = uint64_t{1} << 30;
constexpr uint64_t stream_pass_bytes = uint64_t{64} << 20;
// A step with one pass has any number of files, and handles them so many at a time.
constexpr size_t files_at_once = 2000;
constexpr uint64_t largest_notice_file = uint64_t{1} << 20;
constexpr Seconds cleanup_patience{10};

size_t count_targets(const plan::Transfer& transfer, std::initializer_list<OperatorType> types) {
  return std::ranges::count_if(transfer.targets, [&](const plan::Target& target) {
    return std::ranges::count(types, target.logger.type) > 0;
  });
}

size_t count_files(const plan::Transfer& transfer) {
  return count_targets(transfer, {OperatorType::FileWriter, OperatorType::SchemaMapper});
}

void give_notice(const std::string& path, std::span<const Claim> claims) {
  if (path.empty() || claims.empty()) return;
  const bool is_full = File(path, O_WRONLY | O_CREAT, 0666).stamp().size > largest_notice_file;
  std::string text;
  for (const auto& claim : claims) {
    text += fmt::format("{} {}\n", log::timestamp(),
                        printable(schedule::on_host(claim.host, claim.path)));
  }
  File(path, O_WRONLY | (is_full ? O_TRUNC : O_APPEND)).write(text);
}

}  // namespace

DirectoryWatcher::DirectoryWatcher(Context& context, const plan::Step& step)
    : context_(&context),
      transfer_(&std::get<plan::Transfer>(step.work)),
      state_(&context.journal.step(step.name)),
      passes_(&state_->passes) {
  const auto& sources = transfer_->sources;
  for (uint32_t i = 0; i < sources.size(); ++i) {
    if (sources[i].archiving() == nullptr) continue;
    for (const auto host : hosts_of(context, std::get<plan::FileInput>(sources[i].input))) {
      watches_.emplace_back(WatchedDirectory(context, sources[i], i, host, passes_->troubles));
    }
  }
  const auto all_are = [&](std::initializer_list<OperatorType> types) {
    return count_targets(*transfer_, types) == transfer_->targets.size();
  };
  // Once a step has had passes it goes on so, since its ledger no longer has all its work.
  has_passes_ =
      !empty() && count_files(*transfer_) == 0 &&
      std::ranges::all_of(sources,
                          [](const auto& source) {
                            return source.archiving() &&
                                   !std::get<plan::FileInput>(source.input).skips_once();
                          }) &&
      (context.checkpoint_interval.count() > 0 || all_are({OperatorType::Stream}) ||
       (is_active() && all_are({OperatorType::Stream, OperatorType::Inserter})) ||
       (!state_->result.is_publishing && (passes_->is_committed || passes_->has_loaded())));
}

bool DirectoryWatcher::is_active() const {
  return std::ranges::any_of(
      watches_, [](const Watch& watch) { return watch.directory.archiving().vigil.is_active(); });
}

Contents& DirectoryWatcher::contents() {
  if (!contents_) {
    contents_.emplace(context_->state_file.folder() + "/" + step_mark(*context_) + ".contents");
  }
  return *contents_;
}

void DirectoryWatcher::prepare() {
  for (const auto& claim : passes_->claims) {
    const auto holds = [&](const Watch& watch) { return watch.directory.holds(claim); };
    if ((!state_->may_have_committed && !passes_->is_committed) ||
        std::ranges::any_of(watches_, holds)) {
      continue;
    }
    throw context_->cannot_resume(fmt::format(
        "step {} may have committed {}{}, and no longer archives from there", state_->name,
        printable(claim.path), claim.host.empty() ? "" : " on " + claim.host));
  }
  for (const auto& watch : watches_) watch.directory.prepare();
}

void DirectoryWatcher::resume() {
  if (empty()) return;
  if (!state_->may_have_committed && !passes_->is_committed) passes_->claims.clear();
  passes_->sources.resize(transfer_->sources.size());
  passes_->targets.resize(transfer_->targets.size());
  is_resumed_ = true;
}

// Load wants an empty table, and a file that is written anew can have no row twice either.
void DirectoryWatcher::recover() {
  const bool takes_over = std::ranges::all_of(transfer_->targets, [](const plan::Target& target) {
    const auto* file = std::get_if<plan::FileOutput>(&target.output);
    return file != nullptr ? !file->writer.appends : target.logger.type == OperatorType::Load;
  });
  for (auto& watch : watches_) watch.recover(takes_over && !passes_->has_loaded());
}

void DirectoryWatcher::check_content(const WatchedDirectory& directory, Claim& claim) {
  if (claim.fate != Fate::Load || claim.claimed.size == 0) return;
  const auto* twin = contents().find(claim.content);
  const auto [first, is_new] =
      contents_of_pass_.try_emplace({claim.content.high, claim.content.low}, printable(claim.path));
  if (twin == nullptr && is_new) return;
  if (directory.archiving().skips_duplicates) claim.fate = Fate::Skip;
  directory.note(claim.path, fmt::format("has the same content as the earlier {}, and is {}",
                                         twin != nullptr ? *twin : first->second,
                                         claim.fate == Fate::Skip ? "skipped" : "loaded again"));
}

void DirectoryWatcher::claim(Watch& watch) {
  auto& claims = passes_->claims;
  const size_t before = claims.size();
  const auto& archiving = watch.directory.archiving();
  const bool streams = count_targets(*transfer_, {OperatorType::Stream}) > 0;
  watch.claim(has_passes_ ? archiving.most_files : files_at_once,
              !has_passes_ ? unlimited
              : streams    ? stream_pass_bytes
                           : pass_bytes,
              claims);
  const auto fresh = std::span(claims).subspan(before);
  for (auto& claim : fresh) check_content(watch.directory, claim);
  give_notice(archiving.vigil.notice_file, fresh);
}

void DirectoryWatcher::claim_ready() {
  std::optional<uint32_t> unfinished;
  for (auto& watch : watches_) {
    // A batch scan keeps the order of its sources across passes.
    if (unfinished.value_or(watch.directory.source()) != watch.directory.source()) return;
    if (watch.has_ready()) claim(watch);
    while (!has_passes_ && watch.has_ready()) claim(watch);
    if (watch.has_ready() && !is_active()) unfinished = watch.directory.source();
  }
}

void DirectoryWatcher::show_backlog() const {
  Backlog all;
  for (const auto& watch : watches_) all += watch.backlog();
  context_->metrics.set_backlog(all.files, all.bytes, all.oldest);
}

bool DirectoryWatcher::gather() {
  auto& claims = passes_->claims;
  if (!claims.empty()) return true;
  if (std::exchange(needs_recovery_, false)) recover();
  auto& control = context_->control;
  control.status = [&control, step = state_->name, earlier = passes_->targets.at(0)] {
    return fmt::format("step {}: {}, {} records read, {} rows committed", step,
                       control.is_paused() ? "paused" : "waiting for files", earlier.read,
                       earlier.applied);
  };
  for (;; control.sleep(Milliseconds(10))) {
    control.rest();
    context_->workers.poll();
    for (auto& watch : watches_) watch.scan_if_due();
    claim_ready();
    show_backlog();
    const bool is_over = std::ranges::all_of(
        watches_, [](const Watch& watch) { return watch.is_over() && !watch.has_ready(); });
    if (is_over || (has_passes_ && !claims.empty())) break;
  }
  contents_of_pass_.clear();
  return !claims.empty();
}

void DirectoryWatcher::describe(schedule::Settings& settings) const {
  settings.is_pass = !empty();
  for (uint32_t i = 0; i < passes_->sources.size(); ++i) {
    auto& limit = settings.malformed_limits.at(i);
    limit = what_is_left(limit, passes_->sources[i].counts.malformed);
  }
  if (!is_active()) return;
  // An active scan outlasts a bad file.
  for (uint32_t i = 0; i < transfer_->sources.size(); ++i) {
    if (transfer_->sources[i].reader.has_error_file) continue;
    settings.strict_sources.insert(i);
    settings.malformed_limits[i] = unlimited;
  }
  for (uint32_t i = 0; i < transfer_->targets.size(); ++i) {
    if (transfer_->targets[i].logger.type == OperatorType::Inserter ||
        !settings.targets[i].sink.is_database) {
      settings.strict_targets.insert(i);
      settings.targets[i].limits = {};
    }
  }
}

schedule::Progress DirectoryWatcher::with_earlier(schedule::Progress progress) const {
  for (size_t i = 0; has_passes_ && i < progress.sources.size(); ++i) {
    progress.sources[i] += passes_->sources.at(i).counts;
  }
  for (size_t i = 0; has_passes_ && i < progress.targets.size(); ++i) {
    progress.targets[i] += passes_->targets.at(i);
  }
  return progress;
}

void DirectoryWatcher::commit(const schedule::Progress& total) {
  for (size_t i = 0; i < total.sources.size(); ++i) {
    passes_->sources.at(i).counts = total.sources[i];
  }
  for (const auto& claim : passes_->claims) {
    if (claim.fate == Fate::Load) ++passes_->sources.at(claim.source).inputs;
  }
  passes_->targets = total.targets;
  passes_->is_committed = true;
}

void DirectoryWatcher::put_away() {
  if (empty()) return;
  for (const auto& claim : passes_->claims) {
    if (claim.fate == Fate::Load) contents().add(claim.content, claim.path);
  }
  contents().save();
  for (std::span<const Claim> rest(passes_->claims); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), files_at_once));
    for (auto& watch : watches_) needs_recovery_ |= watch.archive.put_away(some, contents());
    rest = rest.subspan(some.size());
  }
}

void DirectoryWatcher::end_pass() {
  passes_->claims.clear();
  passes_->error_files.clear();
  passes_->is_committed = false;
  for (auto& watch : watches_) watch.end_pass();
  show_backlog();
}

void DirectoryWatcher::end() {
  for (auto& watch : watches_) {
    watch.archive.check_recent();
    watch.give_back();
    watch.log_what_is_left();
  }
  end_pass();
}

std::vector<std::string> DirectoryWatcher::clean_up() {
  if (!is_resumed_ && passes_->claims.empty()) return {};
  bool is_back = is_resumed_ && !state_->may_have_committed && !passes_->is_committed &&
                 !state_->result.is_publishing;
  try {
    if (is_back) {
      end_pass();
      context_->control.clean_up(cleanup_patience, [&] {
        context_->journal.settle_step([&] {
          for (auto& watch : watches_) is_back &= watch.give_back();
        });
      });
    }
  } catch (const Failure&) {
    is_back = false;
  } catch (const Stopped&) {
    is_back = false;
  }
  if (!is_back) {
    return {
        "Some of the step's files may wait in .convoy-claimed-* beside where they arrived; "
        "resuming the job takes care of them."};
  }
  if (!passes_->has_loaded()) *passes_ = {};
  return {};
}

}  // namespace convoy::run
