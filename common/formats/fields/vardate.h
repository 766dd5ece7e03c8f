#pragma once

#include "common/convert/format_phrase.h"
#include "common/formats/fields/moments.h"

namespace convoy {

inline bool is_vardate(const SchemaField& field) { return !field.format_in.empty(); }

// Rewrites the text of a VARDATE field, which must outlive it.
class Vardate {
 public:
  explicit Vardate(const SchemaField& field)
      : field_(&field), in_(field.format_in), out_(field.format_out) {}

  // From FORMATIN to the field's type.
  std::optional<Cause> read(std::string_view text, Buffer& out);
  // From the field's type, or else from FORMATIN, to FORMATOUT.
  std::optional<Cause> write(std::string_view text, Buffer& out);

 private:
  std::optional<Cause> parse(std::string_view text, Moment& moment);
  void render(const Moment& moment, Buffer& out) const;

  const SchemaField* field_;
  DateFormat in_;
  DateFormat out_;
  std::string plain_;
};

}  // namespace convoy
