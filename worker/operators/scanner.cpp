#include "worker/operators/scanner.h"

#include "common/formats/splitter.h"
#include "common/hint.h"
#include "common/stores/archives/member_path.h"
#include "common/stores/store.h"
#include "common/text.h"
#include "common/transport/socket.h"

namespace convoy {

void Scanner::obey(const Order::Body& order) {
  const auto* scan = std::get_if<Scan>(&order);
  try {
    scan != nullptr ? open(*scan) : cut(std::get<Cut>(order).most_records);
  } catch (const Failure& failure) {
    if (!claimed_file_ || dynamic_cast<const AttemptFailure*>(&failure) != nullptr ||
        dynamic_cast<const Interruption*>(&failure) != nullptr) {
      throw;
    }
    sources_.erase(source_);
    context_->report(Damaged{*claimed_file_, failure.what()});
  }
}

void Scanner::open(const Scan& scan) {
  claimed_file_ = scan.location.empty() ? std::nullopt : std::optional(scan.file);
  if (scan.size != unlimited && size_here(scan) != scan.size) {
    throw Failure(
        printable(scan.path) +
            ": a worker finds the file with another size than the coordinator did",
        hint_for_each("if each host has a file of its own, give the reader LocalFiles = 'Y'",
                      "every worker must see the same file"));
  }
  source_ = scan.source;
  auto& source = sources_[source_];
  if (!source) {
    source = open_source(context_->plan.sources.at(source_),
                         [context = context_] { context->check_stop(); });
  }
  source->start(scan);
  cut(scan.most_records);
}

uint64_t Scanner::size_here(const Scan& scan) const {
  const auto path = path_to_open(scan);
  if (!split_member_path(path)) return open_input(path).stamp().size;
  return open_input_file(scan, {}, [this] { context_->check_stop(); })->whole_size();
}

void Scanner::cut(uint64_t most_records) {
  Buffer bytes;
  auto scanned = sources_.at(source_)->cut(bytes, most_records);
  scanned.split.source = source_;
  if (bytes.size() > 0) context_->held.put(scanned.split.id, std::move(bytes));
  context_->report(std::move(scanned));
}

std::shared_ptr<const Buffer> bytes_of(const Split& split, HeldSplits& held) {
  if (split.held) return std::make_shared<const Buffer>(held.take(split.id));
  auto file = open_input(path_to_open(split));
  return std::make_shared<const Buffer>(read_split(file, split));
}

void run_scanner(AttemptContext& context, Orders& orders) {
  for (Scanner scanner(context);;) {
    const auto order = orders.take();
    context.check_stop();
    order ? scanner.obey(*order) : Socket::wait({}, {orders.fd()}, ping_interval);
  }
}

}  // namespace convoy
