#include "coordinator/schedule/dealer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/text.h"

namespace convoy::schedule {
namespace {

// These bound a worker's memory.
constexpr size_t splits_per_scanner = 2;
constexpr size_t splits_per_producer = 4;
constexpr uint64_t bytes_per_instance = uint64_t{16} << 20;

}  // namespace

bool Dealer::Burden::has_room(size_t most_splits) const {
  return splits < most_splits && bytes < bytes_per_instance;
}

Dealer::Dealer(const Settings& settings, Crew crew, const std::vector<Recorded>& recorded)
    : settings_(&settings), crew_(std::move(crew)), scanners_(crew_.producers) {
  for (const auto& entry : recorded) {
    if (entry.split.id == application_id) continue;
    unverified_.emplace(entry.split.id, entry);
    if (entry.split.id.file - settings.first_file >= settings.inputs.size()) mismatch_ = entry;
  }
}

Dealer::Burden Dealer::waiting_at(WorkerId scanner) const {
  Burden burden;
  for (const auto& [id, waiting] : waiting_) {
    if (waiting.scanner == scanner) {
      burden = {burden.splits + 1, burden.bytes + waiting.split.bytes};
    }
  }
  return burden;
}

Dealer::Burden Dealer::burden_of(WorkerId InFlight::*role, WorkerId worker) const {
  Burden burden;
  for (const auto& [id, flight] : in_flight_) {
    if (flight.*role == worker) burden = {burden.splits + 1, burden.bytes + flight.split.bytes};
  }
  return burden;
}

// Two keep a session busy. More let the workers that only read do so side by side.
size_t Dealer::splits_per_consumer() const {
  return crew_.producers > crew_.consumers.size() ? 4 : 2;
}

void Dealer::open_input(WorkerId worker, uint64_t most_records, Actions& actions) {
  const auto file = static_cast<uint32_t>(settings_->first_file + inputs_opened_++);
  const auto& input = input_of(file);
  actions.emplace_back(Announce{Announce::Kind::Input, input.name, worker, input.source});
  skip_left_ = input.skip_rows.value_or(skip_left_);
  Scan order{file, input.name, skip_left_, {}, input.source, input.origin, most_records};
  for (auto entry = unverified_.lower_bound({file, 0});
       entry != unverified_.lower_bound({file + 1, 0}); ++entry) {
    order.recorded.push_back({entry->first.byte_offset, entry->second.split.bytes});
  }
  actions.emplace_back(Send{worker, crew_.attempt, std::move(order)});
  scanners_[worker] = {file, true};
  skip_is_known_ = skip_left_ == 0;
}

void Dealer::ask(WorkerId worker, uint64_t most_records, Actions& actions) {
  auto& scanner = scanners_[worker];
  if (scanner.asked) return;
  if (scanner.file) {
    actions.emplace_back(Send{worker, crew_.attempt, Cut{most_records}});
    scanner.asked = true;
  } else if (inputs_opened_ < settings_->inputs.size()) {
    const auto& next = settings_->inputs[inputs_opened_];
    if (worker < next.scanners && (next.skip_rows || skip_is_known_)) {
      open_input(worker, most_records, actions);
    }
  }
}

void Dealer::scan(Actions& actions) {
  // Starting further on for each input spreads those whose splits stay with their scanner.
  const size_t first = inputs_opened_;
  for (size_t i = 0; i < scanners_.size(); ++i) {
    const auto worker = static_cast<WorkerId>((first + i) % scanners_.size());
    if (waiting_at(worker).has_room(splits_per_scanner)) ask(worker, unlimited, actions);
  }
}

void Dealer::scan_next(uint64_t most_records, Actions& actions) {
  if (waiting_.empty() && in_flight_.empty()) ask(0, most_records, actions);
}

void Dealer::scanned(WorkerId worker, const Scanned& report, Actions& actions) {
  auto& scanner = scanners_.at(worker);
  const auto& split = report.split;
  const auto id = split.id;
  scanner = {report.ends_file ? std::nullopt : scanner.file, false, split.first_line + split.lines};
  if (id.file + 1 == settings_->first_file + inputs_opened_ &&
      !std::exchange(skip_is_known_, true)) {
    skip_left_ = report.skip_left;
  }

  auto lacking = settings_->order;
  for (auto [entry, end] = unverified_.equal_range(id); entry != end;) {
    const bool is_same = entry->second.split.hash == split.hash;
    if (is_same) std::erase(lacking, entry->second.target);
    entry = is_same ? unverified_.erase(entry) : std::next(entry);
  }
  if (lacking.empty()) {
    if (split.held) actions.emplace_back(Send{worker, crew_.attempt, Discard{id}});
  } else if (split.bytes > 0) {
    waiting_.emplace(id, Waiting{split, worker, std::move(lacking)});
  }
  // The scanner has gone past any that are left before this point.
  const auto missed = unverified_.lower_bound({id.file, 0});
  if (missed != unverified_.end() && missed->first.file == id.file &&
      (report.ends_file || missed->first.byte_offset < id.byte_offset + split.bytes)) {
    mismatch_ = missed->second;
  }
}

std::optional<Dealer::InFlight> Dealer::assign(const Waiting& waiting) const {
  std::optional<InFlight> best;
  std::tuple<size_t, bool, size_t> best_cost;
  for (const auto& [consumer, endpoint] : crew_.consumers) {
    const auto consuming = burden_of(&InFlight::consumer, consumer);
    if (!consuming.has_room(splits_per_consumer())) continue;
    for (WorkerId producer = 0; producer < crew_.producers; ++producer) {
      const auto producing = burden_of(&InFlight::producer, producer);
      if ((waiting.split.held && producer != waiting.scanner) ||
          !producing.has_room(splits_per_producer)) {
        continue;
      }
      // Workers that have no session exist to read; otherwise rows stay in their worker.
      const bool crosses = producer != consumer && crew_.consumers.contains(producer);
      const std::tuple cost{consuming.splits, crosses, producing.splits};
      if (best && best_cost <= cost) continue;
      best = InFlight{waiting.split, producer, consumer, waiting.targets.size()};
      best_cost = cost;
    }
  }
  return best;
}

bool Dealer::is_next_in_order(SplitId split) const {
  return std::none_of(scanners_.begin(), scanners_.end(), [&](const Scanner& scanner) {
    return scanner.file && *scanner.file < split.file;
  });
}

uint64_t Dealer::deal(Actions& actions) {
  uint64_t records = 0;
  for (auto next = waiting_.begin();
       next != waiting_.end() &&
       in_flight_.size() < crew_.consumers.size() * splits_per_consumer();) {
    const auto flight = assign(next->second);
    if (crew_.in_order && (!flight || !is_next_in_order(next->first))) break;
    if (!flight) {
      ++next;
      continue;
    }
    actions.emplace_back(Send{flight->producer, crew_.attempt,
                              Deal{flight->split, crew_.consumers.at(flight->consumer),
                                   turns_[flight->consumer]++, next->second.targets}});
    records += std::max<uint64_t>(flight->split.lines, 1);
    in_flight_.emplace(next->first, *flight);
    next = waiting_.erase(next);
  }
  return records;
}

void Dealer::written(SplitId split) {
  const auto flight = in_flight_.find(split);
  if (flight != in_flight_.end() && --flight->second.targets_left == 0) in_flight_.erase(flight);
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
  return inputs_opened_ == settings_->inputs.size() && waiting_.empty() && in_flight_.empty() &&
         std::none_of(scanners_.begin(), scanners_.end(),
                      [](const Scanner& scanner) { return scanner.file.has_value(); });
}

std::string Dealer::work_of(WorkerId worker) const {
  for (const auto& [id, flight] : in_flight_) {
    if (flight.producer == worker || flight.consumer == worker) {
      return fmt::format("{}:{}", printable(flight.split.path), flight.split.first_line);
    }
  }
  if (worker >= scanners_.size() || !scanners_[worker].asked) return "";
  const auto& scanner = scanners_[worker];
  return fmt::format("{}:{}", printable(input_of(scanner.file.value_or(0)).name),
                     scanner.next_line);
}

}  // namespace convoy::schedule
