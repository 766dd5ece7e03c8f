#include "worker/operators/row_encoder.h"

#include <fmt/core.h>

#include "common/batch/typed_text.h"
#include "common/charset.h"
#include "common/convert/copy_rows.h"
#include "common/convert/server_types.h"
#include "common/formats/field_layout.h"
#include "common/hot.h"
#include "common/pg/error.h"

namespace convoy {
namespace {

Cause cause_of(const char* sqlstate, std::string message) {
  return {.sqlstate = sqlstate, .code = pg::error_code(sqlstate), .message = std::move(message)};
}

}  // namespace

RowEncoder::RowEncoder(const TargetPlan& plan, RowNumber capacity, std::vector<std::string> names,
                       std::string charset)
    : plan_(&plan), names_(std::move(names)), charset_(std::move(charset)) {
  columns_.reserve(plan.slots.size());
  for (const auto& slot : plan.slots) {
    columns_.push_back({&slot, Converter(slot.type, plan.conversions, plan.session_is_utc),
                        Evaluator(slot.value, {plan.conversions, capacity, &plan.letter_cases})});
    collect_fields(slot.value, columns_.back().used_fields);
    if (slot.branch >= 0) columns_.back().of_branch.resize(capacity);
    fast_columns_.push_back(
        {{}, fast_path::Encoder(slot.type, plan.session_is_utc), slot.on_null == OnNull::Keep});
    if (!has_binary_form(slot.type)) first_format_ = CopyFormat::Text;
  }
  if (plan.target.hashes_rows && plan.path == Path::Direct) hasher_.emplace(plan.session_is_utc);
  if (plan.path == Path::Direct) return;
  if (pg::WorkLayout layout(plan.slots); layout.has_arrays()) {
    wide_layout_ = std::move(layout);
    first_format_ = CopyFormat::Text;
  }
}

void RowEncoder::start(ColumnViews fields, Selection rows, std::span<const int32_t> branches,
                       bool is_storable) {
  fields_ = fields;
  branches_ = branches;
  is_storable_ = is_storable;
  for (size_t i = 0; i < columns_.size(); ++i) {
    auto& column = columns_[i];
    fast_columns_[i].values = column.slot->branch < 0 ? column.evaluator.evaluate(fields, rows)
                                                      : evaluate_in_branch(column, rows);
  }
}

ColumnView RowEncoder::evaluate_in_branch(Column& column, Selection rows) {
  branch_rows_.clear();
  for (const RowNumber row : rows) {
    column.of_branch[row] = {};
    if (branches_[row] == column.slot->branch) branch_rows_.push_back(row);
  }
  const auto values = column.evaluator.evaluate(fields_, branch_rows_);
  for (const RowNumber row : branch_rows_) column.of_branch[row] = values[row];
  return ColumnView(column.of_branch.data());
}

RowEncoder::Outcome RowEncoder::encode(const Input& input, CopyFormat format, Buffer& out) {
  for (size_t i = 0; !is_storable_ && i < columns_.size(); ++i) {
    if (is_in_branch(i, input.row) && refuse_unstorable(columns_[i], input.row)) {
      return Outcome::Rejected;
    }
  }
  const size_t start = out.size();
  const bool staged = plan_->path == Path::Staged;
  auto outcome = Outcome::Encoded;
  if (hasher_) hasher_->start();
  if (format == CopyFormat::Binary) {
    start_binary_row(input, out);
    outcome = encode_binary(input.row, out);
  } else {
    if (staged) {
      out.append(std::to_string(input.place) + '\t');
      append_copy_bytea(out, input.record);
      out.append('\t');
    }
    const size_t first_value = out.size();
    for (size_t i = 0; i < columns_.size() && outcome == Outcome::Encoded; ++i) {
      outcome = encode_value<CopyFormat::Text>(i, input.row, out);
    }
    if (outcome == Outcome::Encoded) {
      out.data()[out.size() - 1] = '\n';
      if (wide_layout_) gather_into_arrays(*wide_layout_, out, first_value);
    }
  }
  if (outcome != Outcome::Encoded) out.truncate(start);
  if (plan_->conversions.is_lossy) count_cuts(input.row);
  return outcome;
}

void RowEncoder::count_cuts(RowNumber row) {
  cut_values_ = 0;
  for (auto& column : columns_) {
    if (column.converter.take_cut() || column.evaluator.is_cut(row)) ++cut_values_;
  }
}

void RowEncoder::start_binary_row(const Input& input, Buffer& out) const {
  const bool staged = plan_->path == Path::Staged;
  append_big_endian(out, static_cast<int16_t>(columns_.size() + (staged ? 2 : 0)));
  if (staged) {
    append_big_endian(out, int32_t{8});
    append_big_endian(out, input.place);
    append_big_endian(out, static_cast<int32_t>(input.record.size()));
    out.append(input.record);
  }
}

// Returns the number of the first column from `first` on that the fast path declines.
CONVOY_HOT size_t RowEncoder::encode_fast(RowNumber row, size_t first, Buffer& out) const {
  // In locals, since the compiler must assume that writing a byte may change any member.
  const auto* column = fast_columns_.data() + first;
  const auto* const end = fast_columns_.data() + fast_columns_.size();
  char* const start = out.room(fast_columns_.size() * (fast_path::slack + 4));
  char* to = start;
  for (; column != end; ++column) {
    const auto value = column->values[row];
    if (column->encoder(value, to)) [[likely]] {
      continue;
    }
    if (!value.is(Datum::Kind::Null) || !column->takes_null) break;
    put_big_endian(to, int32_t{-1});
  }
  out.grow(to - start);
  return column - fast_columns_.data();
}

RowEncoder::Outcome RowEncoder::encode_binary(RowNumber row, Buffer& out) {
  const size_t start = out.size();
  for (size_t i = 0; (i = encode_fast(row, i, out)) < columns_.size(); ++i) {
    auto& column = columns_[i];
    if (const auto value = fast_columns_[i].values[row];
        fast_columns_[i].encoder.takes_as_it_is(value)) {
      append_big_endian(out, static_cast<int32_t>(value.text().size()));
      out.append(value.text());
    } else if (!column.constant.empty()) {
      out.append(column.constant);
    } else {
      const size_t before = out.size();
      const auto outcome = encode_value<CopyFormat::Binary>(i, row, out);
      if (outcome != Outcome::Encoded) return outcome;
      // A constant that is cut has to count in every row.
      if (column.used_fields.empty() && column.slot->branch < 0 && !plan_->conversions.is_lossy) {
        column.constant = out.view().substr(before);
      }
    }
  }
  return !hasher_ || hasher_->add_row(plan_->slots, out.view().substr(start))
             ? Outcome::Encoded
             : Outcome::NeedsStaging;
}

template <CopyFormat Format>
RowEncoder::Outcome RowEncoder::encode_value(size_t index, RowNumber row, Buffer& out) {
  constexpr std::string_view null = Format == CopyFormat::Binary ? "\377\377\377\377" : "\\N\t";
  if (!is_in_branch(index, row)) {
    out.append(null);
    return Outcome::Encoded;
  }
  auto& column = columns_[index];
  const auto datum = fast_columns_[index].values[row];
  if (datum.is(Datum::Kind::Refused)) return reject(column, datum.cause());
  Value value;
  if (datum.is(Datum::Kind::Text)) {
    value = Value::of_slice(datum.text());
  } else if (datum.is_value()) {
    printed_.truncate(0);
    typed::append_text(datum, printed_);
    value = printed_.view();
  }
  value = column.converter.prepare(value);
  if (!value) {
    if (column.slot->on_null == OnNull::Reject) {
      return reject(column, cause_of("23502", "no value for a NOT NULL column"));
    }
    if (column.slot->on_null == OnNull::Restage && plan_->path == Path::Direct) {
      return Outcome::NeedsStaging;
    }
    if (Format == CopyFormat::Text && hasher_ && column.slot->type.kind != TypeKind::Other) {
      hasher_->add_null();
    }
    out.append(null);
    return Outcome::Encoded;
  }

  // Text goes through the encoder too, so that both formats refuse the same values.
  auto text = *value;
  std::span<char> encoded;
  const auto verdict = column.converter.encode(text, out, encoded);
  const std::string_view bytes(encoded.data(), encoded.size());
  if (verdict != Verdict::Ok) [[unlikely]] {
    if (verdict != Verdict::AskServer) {
      return reject(column, column.converter.explain(verdict, *value));
    }
    if (Format == CopyFormat::Binary) {
      const auto& type = column.slot->type;
      const bool is_done =
          type.kind == TypeKind::TimestampTz
              ? encode_local_time(plan_->zone, text, out)
              : type.kind == TypeKind::Other && encode_server_type(type, text, out);
      return is_done ? Outcome::Encoded : Outcome::NeedsText;
    }
  }
  if (Format == CopyFormat::Text && hasher_) {
    if (!hasher_->add(column.slot->type, verdict == Verdict::Ok ? &bytes : nullptr)) {
      return Outcome::NeedsStaging;
    }
  }
  if constexpr (Format == CopyFormat::Binary) {
    char* length = encoded.data() - Converter::length_bytes;
    put_big_endian(length, static_cast<int32_t>(bytes.size()));
    out.grow(Converter::length_bytes + bytes.size());
  } else {
    if (is_integer(column.slot->type.kind)) {
      out.append(std::to_string(read_big_endian(bytes)));  // The server refuses 12.0.
    } else {
      append_copy_text(out, text);
    }
    out.append('\t');
  }
  return Outcome::Encoded;
}

RowEncoder::Outcome RowEncoder::reject(const Column& column, Cause cause) {
  cause.field = column.slot->field;
  refusal_ = std::move(cause);
  return Outcome::Rejected;
}

bool RowEncoder::refuse_unstorable(const Column& column, RowNumber row) {
  for (const int64_t index : column.used_fields) {
    const auto value = fields_[index][row];
    if (!value.is(Datum::Kind::Text) || is_storable(value.text())) continue;
    const auto text = value.text();
    const auto shown = show_value(charset_.empty() || charset_.starts_with("UTF")
                                      ? std::string(text)
                                      : Charset(charset_).encode(text));
    refusal_ = cause_of(
        "22021",
        text.find('\0') != std::string_view::npos
            ? fmt::format("{} holds a NUL byte, which PostgreSQL cannot store", shown)
            : fmt::format(
                  "{} is not valid {}; the file has another character set than the job reads",
                  shown, charset_.empty() ? "UTF-8" : charset_));
    refusal_->field =
        static_cast<size_t>(index) < names_.size() ? names_[index] : column.slot->field;
    return true;
  }
  return false;
}

}  // namespace convoy
