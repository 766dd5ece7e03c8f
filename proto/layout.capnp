@0xb81f4d27c6a93e66;
# Mirrors common/messages/layout.h, which explains each field.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");
using import "value_type.capnp".ValueType;

enum Quoting { no @0; yes @1; optional @2; }
struct Dialect {
  delimiter @0 :Data;
  delimiterEscape @1 :Data;
  quoting @2 :Quoting;
  openQuote @3 :Data;
  closeQuote @4 :Data;
  quoteEscape @5 :Data;
  trimLeading @6 :Bool;
  trimTrailing @7 :Bool;
  trimCharacter @8 :Data;
}

enum Tolerance { refuse @0; acceptAndLog @1; accept @2; }
enum RecordFormat {
  delimited @0; text @1; binary @2; binary4 @3; formatted @4; formatted4 @5; unformatted @6;
  copyText @7;
}
struct SchemaField { name @0 :Text; maxCharacters @1 :UInt64; type @2 :ValueType; }
struct ReaderPlan {
  dialect @0 :Dialect;
  fields @1 :List(SchemaField);
  charset @2 :Text;
  excessFields @3 :Tolerance;
  missingFields @4 :Tolerance;
  longFields @5 :Tolerance;
  emptyIsNull @6 :Bool;
  hasErrorFile @7 :Bool;
  explainErrors @8 :Bool;
  maxRecordBytes @9 :UInt64;
  splitBytes @10 :UInt64;
  format @11 :RecordFormat;
}

struct WriterPlan {
  format @0 :RecordFormat;
  fields @1 :List(SchemaField);
  path @2 :Data;
  staging @3 :Data;
}

# Stored in job state: add fields at the end, and never renumber or retype one.
struct Output { stagedPath @0 :Data; path @1 :Data; appends @2 :Bool; startingLength @3 :UInt64; }
