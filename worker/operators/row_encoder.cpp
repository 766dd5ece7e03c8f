#include "worker/operators/row_encoder.h"

#include <fmt/core.h>

#include "common/charset.h"
#include "common/convert/copy_rows.h"
#include "common/formats/field_layout.h"
#include "common/hot.h"
#include "common/pg/error.h"

namespace convoy {
namespace {

void collect_fields(const Expression& expression, std::vector<int64_t>& fields) {
  if (expression.operation == Operation::Field) fields.push_back(expression.index);
  for (const auto& operand : expression.operands) collect_fields(operand, fields);
}

template <class Integer>
void append_big_endian(Buffer& out, Integer value) {
  char* to = out.room(sizeof value);
  put_big_endian(to, value);
  out.grow(sizeof value);
}

Cause cause_of(const char* sqlstate, std::string message) {
  return {.sqlstate = sqlstate, .code = pg::error_code(sqlstate), .message = std::move(message)};
}

}  // namespace

RowEncoder::RowEncoder(const TargetPlan& plan, std::vector<std::string> names, std::string charset)
    : plan_(&plan), names_(std::move(names)), charset_(std::move(charset)) {
  for (const auto& slot : plan.slots) {
    columns_.push_back({&slot, Converter(slot.type, plan.conversions, plan.session_is_utc),
                        Evaluator(slot.value, plan.conversions),
                        slot.value.operation == Operation::Field ? slot.value.index : -1,
                        slot.branch});
    collect_fields(slot.value, columns_.back().used_fields);
    fast_columns_.push_back({fast_path::Encoder(slot.type),
                             slot.branch < 0 ? columns_.back().field : -1,
                             slot.on_null != OnNull::Reject && slot.on_null != OnNull::Restage});
    if (slot.type.kind == TypeKind::Other) usual_format_ = CopyFormat::Text;
  }
  fast_columns_.emplace_back();
  if (plan.target.hashes_rows && plan.path == Path::Direct) hasher_.emplace(plan.session_is_utc);
  if (plan.path == Path::Direct) return;
  if (pg::WorkLayout layout(plan.slots); layout.has_arrays()) {
    wide_layout_ = std::move(layout);
    usual_format_ = CopyFormat::Text;
  }
}

RowEncoder::Outcome RowEncoder::encode(const Input& input, CopyFormat format, Buffer& out) {
  for (size_t i = 0; !input.storable && i < columns_.size(); ++i) {
    const auto& column = columns_[i];
    if ((column.branch < 0 || column.branch == input.branch) &&
        refuse_unstorable(column, input.fields)) {
      return Outcome::Rejected;
    }
  }
  const size_t start = out.size();
  const bool staged = plan_->path == Path::Staged;
  auto outcome = Outcome::Encoded;
  cut_values_ = 0;
  if (hasher_) hasher_->start();
  if (format == CopyFormat::Binary) {
    start_binary_row(input, out);
    outcome = encode_binary(input, out);
  } else {
    if (staged) {
      out.append(std::to_string(input.place) + '\t');
      append_copy_bytea(out, input.record);
      out.append('\t');
    }
    const size_t first_value = out.size();
    for (size_t i = 0; i < columns_.size() && outcome == Outcome::Encoded; ++i) {
      outcome = encode_column<CopyFormat::Text>(columns_[i], input, out);
    }
    if (outcome == Outcome::Encoded) {
      out.data()[out.size() - 1] = '\n';
      if (wide_layout_) gather_into_arrays(*wide_layout_, out, first_value);
    }
  }
  if (outcome != Outcome::Encoded) out.truncate(start);
  return outcome;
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

bool RowEncoder::expect_typed(const std::vector<SchemaField>& fields) {
  bool is_in_order = fields.size() == columns_.size();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto& column = fast_columns_[i];
    if (column.field < 0) return false;
    const auto& field = fields.at(column.field);
    const auto& type = columns_[i].slot->type;
    // The reader would give such a field another text than the column's type expects.
    if (is_bytes(field.layout.kind) != (type.kind == TypeKind::Bytea) ||
        (field.max_characters != unlimited && type.kind != TypeKind::Text)) {
      return false;
    }
    typed_encoders_.emplace_back(type, column.takes_null, field.max_characters);
    is_in_order &= std::cmp_equal(column.field, i);
  }
  if (!is_in_order) typed_values_.resize(fields.size());
  return true;
}

bool RowEncoder::encode_typed(std::string_view row, const Input& input, Buffer& out) {
  auto values = typed::values_of(row);
  if (!typed_values_.empty()) {
    for (auto& value : typed_values_) {
      const auto before = values;
      typed::take(values);
      value = before.substr(0, before.size() - values.size());
    }
    ordered_values_.truncate(0);
    for (size_t i = 0; i < columns_.size(); ++i) {
      ordered_values_.append(typed_values_[fast_columns_[i].field]);
    }
    values = ordered_values_.view();
  }
  const size_t start = out.size();
  start_binary_row(input, out);
  const size_t size = fast_path::TypedEncoder::encode_all(typed_encoders_, values, out);
  if (hasher_) hasher_->start();
  const bool is_done =
      size > 0 && (!hasher_ || hasher_->add_row(plan_->slots, {out.data() + out.size(), size}));
  cut_values_ = 0;
  is_done ? out.grow(size) : out.truncate(start);
  return is_done;
}

// Returns the number of the first column from `first` on that the fast path declines.
CONVOY_HOT size_t RowEncoder::encode_fast(const Input& input, size_t first, Buffer& out) const {
  // In locals, since the compiler must assume that writing a byte may change any member.
  const Value* const fields = input.fields.data();
  const auto split = reinterpret_cast<uintptr_t>(input.split.data());
  const size_t readable = input.split.size() - std::min(input.split.size(), fast_path::slack);
  const auto* column = &fast_columns_[first];
  char* const start = out.room(columns_.size() * (fast_path::slack + 4));
  char* to = start;
  for (; column->field >= 0; ++column) {
    const auto text = *fields[column->field];
    if (reinterpret_cast<uintptr_t>(text.data()) - split < readable) [[likely]] {
      if (!column->encoder(text, to)) break;
    } else if (text.data() == nullptr && column->takes_null) {
      put_big_endian(to, int32_t{-1});
    } else {
      break;
    }
  }
  out.grow(to - start);
  return column - fast_columns_.data();
}

RowEncoder::Outcome RowEncoder::encode_binary(const Input& input, Buffer& out) {
  const size_t start = out.size();
  for (size_t i = 0; (i = encode_fast(input, i, out)) < columns_.size(); ++i) {
    auto& column = columns_[i];
    if (!column.constant.empty()) {
      out.append(column.constant);
      continue;
    }
    const size_t before = out.size();
    const int cut_before = cut_values_;
    const auto outcome = encode_column<CopyFormat::Binary>(column, input, out);
    if (outcome != Outcome::Encoded) return outcome;
    // A constant that is cut counts in every row.
    if (column.used_fields.empty() && column.branch < 0 && cut_values_ == cut_before) {
      column.constant = out.view().substr(before);
    }
  }
  return !hasher_ || hasher_->add_row(plan_->slots, out.view().substr(start))
             ? Outcome::Encoded
             : Outcome::NeedsStaging;
}

template <CopyFormat Format>
RowEncoder::Outcome RowEncoder::encode_column(Column& column, const Input& input, Buffer& out) {
  const auto outcome = encode_value<Format>(column, input, out);
  if (plan_->conversions.is_lossy) {
    const bool has_expression_cut = column.evaluator.take_cut();
    if (column.converter.take_cut() || has_expression_cut) ++cut_values_;
  }
  return outcome;
}

template <CopyFormat Format>
RowEncoder::Outcome RowEncoder::encode_value(Column& column, const Input& input, Buffer& out) {
  constexpr std::string_view null = Format == CopyFormat::Binary ? "\377\377\377\377" : "\\N\t";
  if (column.branch >= 0 && column.branch != input.branch) {
    out.append(null);
    return Outcome::Encoded;
  }
  Value value;
  if (column.field >= 0) {
    value = input.fields[column.field];
  } else {
    value = column.evaluator.evaluate(input.fields, refusal_);
    if (refusal_) return reject(column, take_cause());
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
    if (Format == CopyFormat::Binary) return Outcome::NeedsText;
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

bool RowEncoder::refuse_unstorable(const Column& column, std::span<const Value> fields) {
  for (const int64_t index : column.used_fields) {
    const auto text = *fields[index];
    if (is_storable(text)) continue;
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
