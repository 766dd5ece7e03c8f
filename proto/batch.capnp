@0xd17be2a48c53f922;
# The data link, between a producer and a consumer. Mirrors common/messages/split.h and batch.h.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

struct SplitId { file @0 :UInt32; byteOffset @1 :UInt64; }
struct Split {
  id @0 :SplitId;
  path @1 :Data;
  bytes @2 :UInt64;
  firstLine @3 :UInt64;
  lines @4 :UInt64;
  hash @5 :UInt64;
  crEndsRecord @6 :Bool;
  held @7 :Bool;
  charset @8 :Text;
  source @9 :UInt32;
  location @10 :Data;
  hostBytes @11 :UInt32;
  fieldPlaces @12 :List(Int32);
}
struct Tally { inserted @0 :Int64; updated @1 :Int64; deleted @2 :Int64; }

struct Counts {
  read @0 :Int64;
  applied @1 :Int64;
  rejected @2 :Int64;
  violations @3 :Int64;
  malformed @4 :Int64;
  filtered @5 :Int64;
  duplicates @6 :Int64;
  staged @7 :Int64;
  logged @8 :Int64;
  alsoRejected @9 :Int64;
  alsoViolations @10 :Int64;
  tallies @11 :List(Tally);
  cutValues @12 :Int64;
}
struct Sample { file @0 :UInt32; line @1 :UInt64; text @2 :Text; }

struct Origin { line @0 :UInt64; record @1 :Data; section @2 :Text; }
struct Cause { field @0 :Text; sqlstate @1 :Text; code @2 :Int32; message @3 :Text; }
struct Reject { origin @0 :Origin; cause @1 :Cause; branch @2 :Int32; }

enum CopyFormat { binary @0; text @1; }
struct Batch {
  # The rows follow in a frame of their own, so that neither side copies them.
  split @0 :Split;
  endsSplit @1 :Bool;
  format @2 :CopyFormat;
  rows @3 :UInt64;
  counts @4 :Counts;
  rejects @5 :List(Reject);
  errorRecords @6 :Data;
  samples @7 :List(Sample);
  target @8 :UInt32;
  deal @9 :UInt64;
  endsDeal @10 :Bool;
  recordEnds @11 :Data;
  heldBackSeconds @12 :Float64;
  rowHashes @13 :Data;
}
struct Origins { batch @0 :UInt64; origins @1 :List(Origin); }
struct Downstream {
  sequence @0 :UInt64;
  body @1 :Body;
  struct Body { union { ping @0 :Void; batch @1 :Batch; origins @2 :Origins; } }
}

struct Credit { batch @0 :UInt64; }
struct Recall { batch @0 :UInt64; rows @1 :List(UInt64); }
struct Upstream {
  body @0 :Body;
  struct Body { union { credit @0 :Credit; recall @1 :Recall; } }
}
