#include "coordinator/sniff/totals.h"

#include <algorithm>
#include <cmath>

#include "common/convert/spelling.h"
#include "common/formats/record_reader.h"
#include "common/formats/splitter.h"
#include "common/formats/tidying_reader.h"
#include "common/text.h"
#include "coordinator/sniff/cell.h"

namespace convoy::sniff {
namespace {

// Of one column, under one decimal mark.
class Sum {
 public:
  explicit Sum(Spelling spelling) : spelling_(spelling) {}

  void add(std::string_view text) {
    if (!read(text)) return;
    sum_ += number_;
    ++count_;
    least_ = std::min(least_, number_);
    most_ = std::max(most_, number_);
  }

  enum class Fit : uint8_t { Neutral, Sum, Mean, None };

  Fit fit_of(std::string_view text) {
    if (!read(text) || number_ == 0 || count_ == 0) return Fit::Neutral;
    // Each part may have been rounded to as many decimals as the total has.
    const size_t point = plain_.find('.');
    const long double rounding =
        point == std::string::npos ? 0 : std::pow(0.1L, plain_.size() - point - 1);
    const long double error = std::abs(number_) * 1e-15L;
    if (std::abs(sum_ - number_) <= rounding * std::sqrt(count_) + error) return Fit::Sum;
    // A rate or an average lies among the values above it.
    return number_ >= least_ && number_ <= most_ ? Fit::Mean : Fit::None;
  }

 private:
  bool read(std::string_view text) {
    text = trim(text);
    if (!respell_number(take_unit(text, bare_).empty() ? text : bare_, spelling_, plain_)) {
      return false;
    }
    number_ = std::strtold(plain_.c_str(), nullptr);
    return true;
  }

  Spelling spelling_;
  long double sum_ = 0;
  long double number_ = 0;
  long double least_ = HUGE_VALL;
  long double most_ = -HUGE_VALL;
  int64_t count_ = 0;
  std::string bare_;
  std::string plain_;
};

// One number must be a sum, and none be out of place.
bool is_sum_of(std::span<const Value> fields, std::vector<std::array<Sum, 2>>& sums) {
  using Fit = Sum::Fit;
  bool has_sum = false;
  for (size_t i = 0; i < sums.size(); ++i) {
    const std::array fits{sums[i][0].fit_of(*fields[i]), sums[i][1].fit_of(*fields[i])};
    const auto has = [&](Fit fit) { return std::ranges::count(fits, fit) > 0; };
    if (has(Fit::None) && !has(Fit::Sum) && !has(Fit::Mean)) return false;
    has_sum |= has(Fit::Sum);
  }
  return has_sum;
}

}  // namespace

bool is_labelled_as_totals(std::span<const Value> fields) {
  size_t labels = 0;
  size_t numbers = 0;
  for (const auto& field : fields) {
    auto text = trim(*field);
    if (text.ends_with(':')) text.remove_suffix(1);
    if (is_one_of(text, {"total", "totals", "grand total", "sum", "summe", "gesamt"})) {
      ++labels;
    } else if (is_value(text)) {
      ++numbers;
    } else if (!text.empty()) {
      return false;
    }
  }
  return labels == 1 && numbers > 0 && !is_value(label_of(fields));
}

bool adds_up(const ReaderPlan& plan, const Scan& scan, const std::string& totals) {
  std::vector sums(plan.fields.size(),
                   std::array{Sum(Spelling::DecimalPoint), Sum(Spelling::DecimalComma)});
  Splitter splitter(plan, scan);
  splitter.hold_all();
  const auto reader = make_reader(plan);
  bool is_sum = false;
  for (Scanned scanned; !scanned.ends_file;) {
    Buffer bytes;
    scanned = splitter.cut(bytes);
    reader->open(scanned.split, bytes.view());
    for (RecordReader::Record record; reader->next(record);) {
      // The same text further up would be rejected along with the last row.
      if (record.text == totals && std::exchange(is_sum, false)) return false;
      if (record.text == totals) is_sum = is_sum_of(record.fields, sums);
      for (size_t i = 0; i < sums.size(); ++i) {
        for (auto& sum : sums[i]) sum.add(*record.fields[i]);
      }
    }
  }
  return is_sum;
}

}  // namespace convoy::sniff
