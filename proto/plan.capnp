@0xc6a1f3b0d94e7a11;
# What a worker needs to run its part of a step. Mirrors common/messages/plan.h, which explains
# each field: members there and fields here correspond by position.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");
using import "value_type.capnp".ValueType;
using Changes = import "changes.capnp";
using Layout = import "layout.capnp";

using import "layout.capnp".Setting;
struct Logon { parameters @0 :List(Setting); settings @1 :List(Setting); }

enum Operation {
  null @0; literal @1; field @2; trimLeading @3; trimTrailing @4; substring @5; concat @6;
  coalesce @7; replace @8; cast @9; format @10; columnFormat @11; compare @12;
  and @13; or @14; not @15; isNull @16; case @17; calculate @18;
  pad @19; round @20; divide @21; abs @22; upper @23; lower @24;
  like @25; length @26; addDays @27; subtractDates @28; addMonths @29; addSeconds @30;
  dateOf @31; extract @32;
}
struct Expression {
  operation @0 :Operation;
  operands @1 :List(Expression);
  text @2 :Text;
  index @3 :Int64;
  length @4 :Int64;
  type @5 :ValueType;
}

struct LetterCase { letters @0 :List(UInt32); results @1 :List(Text); }
struct LetterCases { upper @0 :LetterCase; lower @1 :LetterCase; }

struct ZoneOffsets { localStarts @0 :List(Int64); offsets @1 :List(Int32); }

enum OnNull { keep @0; reject @1; restage @2; }
struct Slot {
  field @0 :Text;
  value @1 :Expression;
  type @2 :ValueType;
  onNull @3 :OnNull;
  branch @4 :Int32;
}

struct TargetColumn { name @0 :Text; type @1 :ValueType; sql @2 :Text; field @3 :Text; }
struct SelfReference { name @0 :Text; columns @1 :List(Text); parents @2 :List(Text); }
enum ExistingRows { refuse @0; keep @1; replace @2; replaceEvenWithNone @3; }
struct Insertion {
  table @0 :Text;
  columns @1 :List(TargetColumn);
  defaulted @2 :List(TargetColumn);
  selfReferences @3 :List(SelfReference);
  computed @4 :Bool;
  filtersRows @5 :Bool;
  skipsConflicts @6 :Bool;
  dropsIdentical @7 :Bool;
  keyed @8 :Bool;
  existingRows @9 :ExistingRows;
  hashesRows @10 :Bool;
  rebuildsIndexes @11 :Bool;
  rejectsConflicts @12 :Bool;
  mayReplaceDirectly @13 :Bool;
}

struct OwnTables {
  ledger @0 :Text;
  work @1 :Text;
  rejects @2 :Text;
  violations @3 :Text;
  violationColumns @4 :List(Text);
  ledgerObject @5 :UInt32;
  temporary @6 :List(Text);
}
struct Stamp { run @0 :UInt64; step @1 :Text; jobId @2 :Text; attemptLock @3 :UInt64; }
struct Limits { rejected @0 :UInt64; countsViolations @1 :Bool; }

enum Path { direct @0; staged @1; }
enum TargetKind { inserts @0; changes @1; stream @2; files @3; }

struct Conversions { isTeradata @0 :Bool; roundsToEven @1 :Bool; isLossy @2 :Bool; }

struct TargetPlan {
  kind @0 :TargetKind;
  logon @1 :Logon;
  slots @2 :List(Slot);
  target @3 :Insertion;
  tables @4 :OwnTables;
  stamp @5 :Stamp;
  limits @6 :Limits;
  path @7 :Path;
  sessionIsUtc @8 :Bool;
  branch @9 :Expression;
  changes @10 :Changes.ChangePlan;
  writer @11 :Layout.WriterPlan;
  columnTypes @12 :List(Setting);
  blamesFiles @13 :Bool;
  conversions @14 :Conversions;
  letterCases @15 :LetterCases;
  zone @16 :ZoneOffsets;
}

enum SourceKind { files @0; query @1; odbc @2; }

struct FilterPlan { library @0 :Data; attributes @1 :List(Setting); columns @2 :UInt32; }

struct SourcePlan {
  kind @0 :SourceKind;
  reader @1 :Layout.ReaderPlan;
  logon @2 :Logon;
  snapshot @3 :Text;
  mostRows @4 :UInt64;
  condition @5 :Expression;
  columns @6 :List(Expression);
  filter @7 :FilterPlan;
  conversions @8 :Conversions;
}

struct StepPlan {
  sources @0 :List(SourcePlan);
  columns @1 :List(Text);
  targets @2 :List(TargetPlan);
}
