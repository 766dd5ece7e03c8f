#include "coordinator/schedule/dealer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/text.h"

namespace convoy::schedule {
namespace {

// These bound a worker's memory. Two for each consumer keep its session busy.
constexpr size_t splits_per_scanner = 2;
constexpr size_t splits_per_producer = 4;
constexpr size_t splits_per_consumer = 2;
constexpr uint64_t bytes_per_instance = uint64_t{16} << 20;

}  // namespace

bool Dealer::Burden::has_room(size_t most_splits) const {
  return splits < most_splits && bytes < bytes_per_instance;
}

Dealer::Dealer(const Settings& settings, Crew crew, const std::vector<Recorded>& recorded)
    : settings_(&settings),
      crew_(std::move(crew)),
      scanners_(crew_.producers),
      skip_left_(settings.skip_rows) {
  for (const auto& entry : recorded) {
    if (entry.split.id == application_id) continue;
    unverified_.emplace(entry.split.id, entry);
    if (entry.split.id.file - settings.first_file >= settings.files.size()) mismatch_ = entry;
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

bool Dealer::may_open_file() const {
  const bool one_is_open = std::any_of(scanners_.begin(), scanners_.end(),
                                       [](const Scanner& s) { return s.file.has_value(); });
  return files_opened_ < settings_->files.size() && skip_is_known_ &&
         !(crew_.in_order && one_is_open);
}

void Dealer::scan(Actions& actions) {
  // Starting further on for each file spreads packed files, which stay with their scanner.
  const size_t first = files_opened_;
  for (size_t i = 0; i < scanners_.size(); ++i) {
    const auto worker = static_cast<WorkerId>((first + i) % scanners_.size());
    auto& scanner = scanners_[worker];
    if (scanner.asked || !waiting_at(worker).has_room(splits_per_scanner)) continue;
    if (scanner.file) {
      actions.emplace_back(Send{worker, crew_.attempt, Cut{}});
      scanner.asked = true;
    } else if (may_open_file()) {
      const auto& path = settings_->files[files_opened_];
      const auto file = static_cast<uint32_t>(settings_->first_file + files_opened_++);
      actions.emplace_back(Announce{Announce::Kind::File, path, worker});
      Scan order{file, path, skip_left_};
      for (auto entry = unverified_.lower_bound({file, 0});
           entry != unverified_.lower_bound({file + 1, 0}); ++entry) {
        order.recorded.push_back({entry->first.byte_offset, entry->second.split.bytes});
      }
      actions.emplace_back(Send{worker, crew_.attempt, std::move(order)});
      scanner = {file, true};
      // Rows still to be skipped when this file ends come out of the next.
      skip_is_known_ = skip_left_ == 0 || settings_->skip_in_every_file;
    }
  }
}

void Dealer::scanned(WorkerId worker, const Scanned& report, Actions& actions) {
  auto& scanner = scanners_.at(worker);
  const auto& split = report.split;
  scanner = {report.ends_file ? std::nullopt : scanner.file, false, split.first_line + split.lines};
  if (!std::exchange(skip_is_known_, true)) skip_left_ = report.skip_left;

  const auto id = split.id;
  if (const auto found = unverified_.find(id);
      found != unverified_.end() && found->second.split.hash == split.hash) {
    unverified_.erase(found);
    if (split.held) actions.emplace_back(Send{worker, crew_.attempt, Discard{id}});
  } else if (split.bytes > 0) {
    waiting_.emplace(id, Waiting{split, worker});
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
    if (!consuming.has_room(splits_per_consumer)) continue;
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
      best = InFlight{waiting.split, producer, consumer};
      best_cost = cost;
    }
  }
  return best;
}

void Dealer::deal(Actions& actions) {
  for (auto next = waiting_.begin();
       next != waiting_.end() &&
       in_flight_.size() < crew_.consumers.size() * splits_per_consumer;) {
    const auto flight = assign(next->second);
    if (!flight && crew_.in_order) return;
    if (!flight) {
      ++next;
      continue;
    }
    actions.emplace_back(Send{flight->producer, crew_.attempt,
                              Deal{flight->split, crew_.consumers.at(flight->consumer)}});
    in_flight_.emplace(next->first, *flight);
    next = waiting_.erase(next);
  }
}

bool Dealer::finished() const {
  return files_opened_ == settings_->files.size() && waiting_.empty() && in_flight_.empty() &&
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
  return fmt::format(
      "{}:{}", printable(settings_->files.at(scanner.file.value_or(0) - settings_->first_file)),
      scanner.next_line);
}

}  // namespace convoy::schedule
