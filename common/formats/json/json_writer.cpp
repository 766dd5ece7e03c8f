#include "common/formats/json/json_writer.h"

#include <algorithm>

#include "common/batch/typed_text.h"
#include "common/formats/fields/codec.h"
#include "common/take.h"

namespace convoy {
namespace {

enum class Form : uint8_t { String, Number, Boolean, Timestamp, Json };

Form form_of(const SchemaField& field) {
  const auto kind = field.type.kind;
  if (!field.format_out.empty()) return Form::String;
  if (is_number(kind)) return Form::Number;
  if (kind == TypeKind::Bool) return Form::Boolean;
  if (kind == TypeKind::Timestamp || kind == TypeKind::TimestampTz) return Form::Timestamp;
  return is_one_of(field.type.name, {"json", "jsonb"}) ? Form::Json : Form::String;
}

// NaN is none, and neither is 007.
bool is_json_number(std::string_view text) {
  const auto take_all_digits = [&] {
    const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    text.remove_prefix(count);
    return count > 0;
  };
  take(text, '-');
  if (!take(text, '0') && !take_all_digits()) return false;
  if (take(text, '.') && !take_all_digits()) return false;
  if (!take(text, 'e') && !take(text, 'E')) return text.empty();
  if (!take(text, '+')) take(text, '-');
  return take_all_digits() && text.empty();
}

class JsonWriter final : public FormatWriter {
 public:
  explicit JsonWriter(const WriterPlan& plan) : plan_(&plan), codec_(plan.charset) {
    for (const auto& field : plan.fields) {
      Buffer lead;
      lead.append(members_.empty() ? '{' : ',');
      typed::append_json_string(field.name, lead);
      members_.push_back({std::string(lead.view()) + ':', form_of(field)});
    }
  }

  bool write_fast(ColumnViews columns, RowNumber row, Buffer& out) override {
    if (!plan_->charset.empty()) return false;
    printed_.clear();
    for (size_t i = 0; i < members_.size(); ++i) {
      const auto value = columns[i][row];
      append(members_[i], value.is_value() ? Value::of_slice(printed_.text_of(value)) : Value(),
             out);
    }
    out.append("}\n");
    return true;
  }

  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override {
    for (size_t i = 0; i < members_.size(); ++i) {
      utf8_.truncate(0);
      append(members_[i], values[i], utf8_);
      if (i + 1 == members_.size()) utf8_.append("}\n");
      if (!is_storable(*values[i]) || !codec_.append_text(utf8_.view(), out)) {
        return codec_.bad_text(plan_->fields[i], *values[i]);
      }
    }
    return std::nullopt;
  }

 private:
  struct Member {
    std::string lead;  // All that comes before the value.
    Form form;
  };

  void append(const Member& member, Value value, Buffer& out) {
    out.append(member.lead);
    if (!value) return out.append("null");
    const auto text = *value;
    switch (member.form) {
      case Form::String: break;
      case Form::Number:
        if (is_json_number(text)) return out.append(text);
        break;
      case Form::Boolean:
        if (is_one_of(text, {"t", "true"})) return out.append("true");
        if (is_one_of(text, {"f", "false"})) return out.append("false");
        break;
      case Form::Timestamp: return typed::append_json_string(as_in_xml_schema(text), out);
      case Form::Json:
        // Outside strings, where they are escaped, line ends are only blanks.
        std::ranges::replace_copy_if(
            text, out.room(text.size()), [](char c) { return c == '\n' || c == '\r'; }, ' ');
        return out.grow(text.size());
    }
    typed::append_json_string(text, out);
  }

  // 2027-01-02 03:04:05+01 -> 2027-01-02T03:04:05+01:00
  std::string_view as_in_xml_schema(std::string_view text) {
    const size_t blank = text.find(' ');
    if (blank == std::string_view::npos || text.find(':') != blank + 3) return text;
    moment_ = text;
    moment_[blank] = 'T';
    const size_t zone = text.find_first_of("+-", blank);
    const size_t end = std::min(text.find(' ', blank + 1), text.size());
    if (zone != std::string_view::npos && end == zone + 3) moment_.insert(end, ":00");
    return moment_;
  }

  const WriterPlan* plan_;
  std::vector<Member> members_;
  FieldCodec codec_;
  Arena printed_;
  Buffer utf8_;
  std::string moment_;
};

}  // namespace

std::unique_ptr<FormatWriter> make_json_writer(const WriterPlan& plan,
                                               Conversions /*conversions*/) {
  return std::make_unique<JsonWriter>(plan);
}

}  // namespace convoy
