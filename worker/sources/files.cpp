#include "worker/sources/files.h"

#include "common/formats/splitter.h"
#include "common/stores/store.h"

namespace convoy {
namespace {

class Files final : public Source {
 public:
  Files(const ReaderPlan& plan, std::function<void()> while_waiting)
      : plan_(&plan), while_waiting_(std::move(while_waiting)) {}

  void start(const Scan& scan) override {
    splitter_.emplace(*plan_, scan, while_waiting_);
    // Only now, so that the version that is open cannot be a later one than this.
    if (scan.stamp != 0 && store_of(scan.path, plan_->store)
                                   .stat(scan.path, plan_->store, while_waiting_)
                                   .modified_ns != scan.stamp) {
      throw changed_while_read(scan.path);
    }
  }

  Scanned cut(Buffer& held_bytes, uint64_t most_records) override {
    auto scanned = splitter_.value().cut(held_bytes, most_records);
    if (scanned.ends_file) splitter_.reset();
    return scanned;
  }

 private:
  const ReaderPlan* plan_;
  std::function<void()> while_waiting_;
  std::optional<Splitter> splitter_;
};

}  // namespace

std::unique_ptr<Source> open_files(const SourcePlan& plan,
                                   const std::function<void()>& while_waiting) {
  return std::make_unique<Files>(plan.reader, while_waiting);
}

}  // namespace convoy
