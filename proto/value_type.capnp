@0xa7c3e19b52d84f55;
# Mirrors common/messages/value_type.h, which explains each field.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("convoy::proto");

enum TypeKind {
  other @0; bool @1; int2 @2; int4 @3; int8 @4; float4 @5; float8 @6; numeric @7; date @8;
  time @9; timestamp @10; timestampTz @11; text @12; uuid @13; bytea @14;
}
enum Equality { exact @0; ignoresBlanks @1; ignoresCase @2; }
enum BinaryForm { none @0; label @1; jsonb @2; inet @3; interval @4; }
struct ValueType {
  kind @0 :TypeKind;
  modifier @1 :Int32;
  name @2 :Text;
  blankIsNull @3 :Bool;
  equality @4 :Equality;
  binaryForm @5 :BinaryForm;
  elementKind @6 :TypeKind;
  elementOid @7 :UInt32;
}
