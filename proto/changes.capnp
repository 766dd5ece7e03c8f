@0x9e52b6d8f1a74c77;
# Mirrors common/messages/changes.h, which explains each field.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

struct TallyLabel { group @0 :UInt32; table @1 :Text; }

struct ChangePlan {
  tallies @0 :List(TallyLabel);
  tables @1 :List(Text);
  errorTables @2 :List(Text);
}
