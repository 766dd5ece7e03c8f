@0xc6a1f3b0d94e7a11;
# What a worker needs to run its part of a step. Mirrors common/messages/plan.h, which explains
# each field: members there and fields here correspond by position.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

struct Setting { name @0 :Text; value @1 :Text; }
struct Logon { parameters @0 :List(Setting); settings @1 :List(Setting); }

enum TypeKind {
  other @0; bool @1; int2 @2; int4 @3; int8 @4; float4 @5; float8 @6; numeric @7; date @8;
  time @9; timestamp @10; timestampTz @11; text @12; uuid @13; bytea @14;
}
struct ValueType { kind @0 :TypeKind; modifier @1 :Int32; name @2 :Text; blankIsNull @3 :Bool; }

enum Operation {
  null @0; literal @1; field @2; trimLeading @3; trimTrailing @4; substring @5; concat @6;
  coalesce @7; nullIf @8; replace @9; check @10; format @11; columnFormat @12;
}
struct Expression {
  operation @0 :Operation;
  operands @1 :List(Expression);
  text @2 :Text;
  index @3 :Int64;
  length @4 :Int64;
  type @5 :ValueType;
}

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
struct SchemaField { name @0 :Text; maxCharacters @1 :UInt64; }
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
}

enum OnNull { keep @0; reject @1; restage @2; }
struct Slot { field @0 :Text; value @1 :Expression; type @2 :ValueType; onNull @3 :OnNull; }

struct TargetColumn { name @0 :Text; type @1 :ValueType; sql @2 :Text; field @3 :Text; }
struct SelfReference { name @0 :Text; columns @1 :List(Text); parents @2 :List(Text); }
struct Target {
  table @0 :Text;
  columns @1 :List(TargetColumn);
  defaulted @2 :List(TargetColumn);
  selfReferences @3 :List(SelfReference);
  computed @4 :Bool;
  filtersRows @5 :Bool;
  skipsConflicts @6 :Bool;
  dropsIdentical @7 :Bool;
  keyed @8 :Bool;
}

struct OwnTables {
  ledger @0 :Text;
  work @1 :Text;
  rejects @2 :Text;
  violations @3 :Text;
  violationColumns @4 :List(Text);
}
struct Stamp { run @0 :UInt64; step @1 :Text; jobId @2 :Text; attemptLock @3 :UInt64; }
struct Limits { rejected @0 :UInt64; malformed @1 :UInt64; }

enum Path { direct @0; staged @1; }
struct LoadPlan {
  logon @0 :Logon;
  reader @1 :ReaderPlan;
  slots @2 :List(Slot);
  target @3 :Target;
  tables @4 :OwnTables;
  stamp @5 :Stamp;
  limits @6 :Limits;
  path @7 :Path;
  sessionIsUtc @8 :Bool;
}
