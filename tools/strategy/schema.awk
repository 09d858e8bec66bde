# Makes Schema.java from .proto files: a class for each message and enum, holding its numbers.
# A header's #defines of strings become its constants.
# Code from protoc would need one version of the protobuf library, and each Bazel has another.
BEGIN { print "package spinney;\n\nfinal class Schema {" }
FILENAME ~ /\.h$/ { if ($1 == "#define" && $3 ~ /^"/) print "static final String " $2 " = " $3 ";"; next }
{ sub(/\/\/.*/, "") }
$1 == "message" || $1 == "enum" { print "static final class " $2 " {"; next }
$1 == "oneof" { in_oneof = 1; next }
$1 == "}" { if (!in_oneof) print "}"; in_oneof = 0; next }
NF > 2 && $(NF - 1) == "=" && $NF ~ /^[0-9]+;$/ {
    print "static final int " toupper($(NF - 2)) " = " $NF
}
END { print "}" }
