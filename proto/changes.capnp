@0x9e52b6d8f1a74c77;
# Mirrors common/messages/changes.h, which explains each field.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

using import "value_type.capnp".ValueType;

struct TallyLabel { group @0 :UInt32; table @1 :Text; }

enum Verb { insert @0; update @1; delete @2; }

struct ColumnValue { column @0 :Text; sql @1 :Text; field @2 :Text; isGiven @3 :Bool; }

struct Marks { duplicate @0 :Bool; missing @1 :Bool; extra @2 :Bool; }

struct Change {
  verb @0 :Verb;
  branch @1 :UInt32;
  number @2 :UInt32;
  table @3 :UInt32;
  tally @4 :UInt32;
  alias @5 :Text;
  values @6 :List(ColumnValue);
  sources @7 :Text;
  condition @8 :Text;
  whole @9 :Text;
  matches @10 :List(ColumnValue);
  key @11 :List(Text);
  insertsIfMissing @12 :Bool;
  seeksTwins @13 :Bool;
  marks @14 :Marks;
  fields @15 :List(Text);
  onConflict @16 :Text;
  onlyMatches @17 :Bool;
}

struct TableColumn {
  name @0 :Text;
  type @1 :ValueType;
  collation @2 :Text;
  defaultSql @3 :Text;
  generated @4 :Bool;
  varies @5 :Bool;
  notNull @6 :Bool;
  isIndexed @7 :Bool;
}

struct ColumnSet { name @0 :Text; columns @1 :List(Text); }

struct RowRule { condition @0 :Text; columns @1 :List(Text); sqlstate @2 :Text; message @3 :Text; }

enum Method { rowByRow @0; rounds @1; fold @2; }

struct ChangedTable {
  name @0 :Text;
  columns @1 :List(TableColumn);
  isSet @2 :Bool;
  twinKey @3 :List(Text);
  filtersRows @4 :Bool;
  seesStatements @5 :Bool;
  method @6 :Method;
  key @7 :List(Text);
  contested @8 :List(ColumnSet);
  uniqueKeys @9 :List(ColumnSet);
  rules @10 :List(RowRule);
  rejects @11 :Text;
  violations @12 :Text;
  violationColumns @13 :List(Text);
  rejectColumns @14 :List(Text);
}

struct ChangePlan {
  tallies @0 :List(TallyLabel);
  tables @1 :List(Text);
  errorTables @2 :List(Text);
  targets @3 :List(ChangedTable);
  changes @4 :List(Change);
  deletesOnce @5 :Bool;
  startTime @6 :Text;
  divider @7 :Text;
  keyHash @8 :Text;
}
