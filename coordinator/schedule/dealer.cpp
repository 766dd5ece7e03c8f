#include "coordinator/schedule/dealer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/text.h"

namespace convoy::schedule {
namespace {

constexpr size_t splits_per_scanner = 2;

}  // namespace

Dealer::Dealer(const Settings& settings, Workers workers, const std::vector<Recorded>& recorded)
    : settings_(&settings),
      workers_(std::move(workers)),
      lanes_(settings),
      routes_(workers_.hosts, workers_.consumers, settings.keeps_to_hosts),
      scanners_(workers_.hosts.size()),
      has_splits_out_(settings.inputs.size()) {
  for (const auto& [worker, host] : workers_.hosts) to_ask_.push_back(worker);
  for (const auto& entry : recorded) {
    if (is_application(entry.id)) continue;
    const uint32_t file = entry.id.file;
    unverified_.emplace(entry.id, entry);
    if (file - settings.first_file >= settings.inputs.size() ||
        settings.input(file).is_passed_over) {
      mismatch_ = entry;
      continue;
    }
    has_splits_out_[file - settings.first_file] = true;
    if (entry.path == Path::Direct) committed_files_.insert(file);
  }
}

void Dealer::wake_scanners() {
  for (const WorkerId worker : std::exchange(idle_, {})) to_ask_.push_back(worker);
}

void Dealer::open_input(WorkerId worker, uint64_t most_records, Actions& actions) {
  std::optional<Lanes::Opening> opening;
  while ((opening = lanes_.open(worker, routes_.host_of(worker), routes_.reads_any(worker)))) {
    if (opening->frees_others) wake_scanners();
    if (!settings_->input(opening->file).is_passed_over) break;
    lanes_.skipped(opening->file, 0);
  }
  if (!opening) {
    idle_.insert(worker);
    return;
  }
  const uint32_t file = opening->file;
  const auto& input = settings_->input(file);
  const auto name = on_host(settings_->hosts.at(input.host.value_or(here)), input.name);
  if (input.part.first_group == 0) {
    actions.emplace_back(Announce{Announce::Kind::Input, name, worker, input.source});
  }
  Scan order{file,         name,           opening->skip_records,
             {},           input.source,   input.origin,
             most_records, input.location, static_cast<uint32_t>(name.size() - input.name.size()),
             input.size,   input.part,     input.stamp};
  for (auto entry = unverified_.lower_bound({file, 0});
       entry != unverified_.lower_bound({file + 1, 0}); ++entry) {
    order.recorded.push_back({entry->first.byte_offset, entry->second.bytes});
  }
  actions.emplace_back(Send{worker, workers_.attempt, std::move(order)});
  scanners_[worker] = {file, true, 1, scanners_[worker].waiting};
  open_files_[file] = worker;
}

void Dealer::ask(WorkerId worker, uint64_t most_records, Actions& actions) {
  auto& scanner = scanners_[worker];
  if (scanner.asked) return;
  if (!scanner.file) return open_input(worker, most_records, actions);
  actions.emplace_back(Send{worker, workers_.attempt, Cut{most_records}});
  scanner.asked = true;
}

// Asking them in turn spreads the inputs whose splits stay with their scanner.
void Dealer::scan(Actions& actions) {
  for (; !to_ask_.empty(); to_ask_.pop_front()) {
    const WorkerId worker = to_ask_.front();
    if (scanners_[worker].waiting.has_room(splits_per_scanner)) ask(worker, unlimited, actions);
  }
}

void Dealer::scan_next(uint64_t most_records, Actions& actions) {
  // Any of them may be free by the time that `scan` is called again.
  if (to_ask_.size() > 2 * scanners_.size()) {
    to_ask_.clear();
    for (const auto& [worker, host] : workers_.hosts) to_ask_.push_back(worker);
  }
  const auto unopened = lanes_.first();
  const auto open = open_files_.begin();
  const bool cuts = open != open_files_.end() && (!unopened || open->first < *unopened);
  if (!in_flight_.empty() || (!cuts && !unopened) ||
      (!waiting_.empty() && is_next_in_order(waiting_.begin()->first))) {
    return;
  }
  if (cuts) return ask(open->second, most_records, actions);
  const auto wanted = settings_->input(unopened.value()).host;
  for (const auto& [worker, host] : workers_.hosts) {
    if (wanted.value_or(host) == host && !scanners_[worker].file) {
      return ask(worker, most_records, actions);
    }
  }
}

void Dealer::end_file(WorkerId worker) {
  auto& scanner = scanners_.at(worker);
  const uint32_t file = std::exchange(scanner.file, std::nullopt).value();
  scanner.asked = false;
  open_files_.erase(file);
  to_ask_.push_back(worker);
  if (lanes_.skipped(file, 0)) wake_scanners();
}

Dealer::WaitingSplits::iterator Dealer::stop_waiting(WaitingSplits::iterator split) {
  scanners_[split->second.scanner].waiting.remove(split->second.split);
  to_ask_.push_back(split->second.scanner);
  return waiting_.erase(split);
}

bool Dealer::pass_over(uint32_t file, Actions& actions) {
  for (auto next = waiting_.lower_bound({file, 0});
       next != waiting_.end() && next->first.file == file; next = stop_waiting(next)) {
    if (next->second.split.held) {
      actions.emplace_back(Send{next->second.scanner, workers_.attempt, Discard{next->first}});
    }
  }
  return has_splits_out_[file - settings_->first_file];
}

void Dealer::scanned(WorkerId worker, const Scanned& report, Actions& actions) {
  auto& scanner = scanners_.at(worker);
  const auto& split = report.split;
  const auto id = split.id;
  const bool is_passed_over = settings_->input(id.file).is_passed_over;
  scanner.asked = false;
  scanner.next_line = split.first_line + split.lines;
  if (lanes_.skipped(id.file, report.skip_left)) wake_scanners();
  report.ends_file || is_passed_over ? end_file(worker) : to_ask_.push_back(worker);

  auto lacking = settings_->order;
  for (auto [entry, end] = unverified_.equal_range(id); entry != end;) {
    const bool is_same = entry->second.hash == split.hash;
    if (is_same) std::erase(lacking, entry->second.target);
    entry = is_same ? unverified_.erase(entry) : std::next(entry);
  }
  if (lacking.empty() || is_passed_over) {
    if (split.held) actions.emplace_back(Send{worker, workers_.attempt, Discard{id}});
  } else if (split.bytes > 0) {
    scanner.waiting.add(split);
    waiting_.emplace(id, Waiting{split, worker, std::move(lacking)});
  }
  // The scanner has gone past any that are left before this point.
  const auto missed = unverified_.lower_bound({id.file, 0});
  if (!is_passed_over && missed != unverified_.end() && missed->first.file == id.file &&
      (report.ends_file || missed->first.byte_offset < id.byte_offset + split.bytes)) {
    mismatch_ = missed->second;
  }
}

bool Dealer::is_next_in_order(SplitId split) const {
  return lanes_.first().value_or(split.file) >= split.file &&
         (open_files_.empty() || open_files_.begin()->first >= split.file);
}

uint64_t Dealer::deal(Actions& actions) {
  uint64_t records = 0;
  for (auto next = waiting_.begin(); next != waiting_.end() && routes_.has_room();) {
    const auto& [split, scanner, targets] = next->second;
    const auto route = routes_.choose(split.held ? std::optional(scanner) : std::nullopt,
                                      settings_->input(split.id.file).host);
    if (workers_.in_order && (!route || !is_next_in_order(split.id))) break;
    if (!route) {
      ++next;
      continue;
    }
    actions.emplace_back(Send{
        route->producer, workers_.attempt,
        Deal{split, workers_.consumers.at(route->consumer), turns_[route->consumer]++, targets}});
    records += std::max<uint64_t>(split.lines, 1);
    has_splits_out_[split.id.file - settings_->first_file] = true;
    routes_.add(*route, split);
    in_flight_.emplace(split.id, InFlight{split, *route, targets.size()});
    next = stop_waiting(next);
  }
  return records;
}

uint64_t Dealer::written(SplitId split) {
  const auto flight = in_flight_.find(split);
  if (flight == in_flight_.end()) return 0;
  const uint64_t bytes = flight->second.split.bytes;
  if (--flight->second.targets_left == 0) {
    routes_.remove(flight->second.route, flight->second.split);
    in_flight_.erase(flight);
  }
  return bytes;
}

const Split* Dealer::first_waiting_for(uint32_t target) const {
  for (const auto& [id, waiting] : waiting_) {
    if (std::count(waiting.targets.begin(), waiting.targets.end(), target) > 0) {
      return &waiting.split;
    }
  }
  return nullptr;
}

bool Dealer::finished() const {
  return !lanes_.first() && open_files_.empty() && waiting_.empty() && in_flight_.empty();
}

std::string Dealer::work_of(WorkerId worker) const {
  for (const auto& [id, flight] : in_flight_) {
    if (flight.route.producer == worker || flight.route.consumer == worker) {
      return fmt::format("{}:{}", printable(flight.split.path), flight.split.first_line);
    }
  }
  if (worker >= scanners_.size() || !scanners_[worker].asked) return "";
  const auto& scanner = scanners_[worker];
  return fmt::format("{}:{}", printable(settings_->input(scanner.file.value_or(0)).name),
                     scanner.next_line);
}

}  // namespace convoy::schedule
