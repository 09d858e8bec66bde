package spinney;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.util.List;

/** A protobuf message from the helper, read by the numbers in {@link Schema}. See {@link Wire}. */
record Fields(UnknownFieldSet all, byte[] encoded) {
  static Fields of(byte[] bytes) {
    try {
      return new Fields(UnknownFieldSet.parseFrom(bytes), bytes);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException(e);
    }
  }

  long number(int field) {
    return Iterables.getLast(all.getField(field).getVarintList(), 0L);
  }

  int integer(int field) {
    return (int) number(field);
  }

  boolean flag(int field) {
    return number(field) != 0;
  }

  byte[] bytes(int field) {
    return Iterables.getLast(values(field), ByteString.EMPTY).toByteArray();
  }

  String string(int field) {
    return new String(bytes(field), ISO_8859_1);
  }

  List<String> strings(int field) {
    return Lists.transform(values(field), value -> value.toString(ISO_8859_1));
  }

  /** An absent message is an empty one. */
  Fields message(int field) {
    return of(bytes(field));
  }

  List<Fields> messages(int field) {
    return values(field).stream().map(value -> of(value.toByteArray())).toList();
  }

  private List<ByteString> values(int field) {
    return all.getField(field).getLengthDelimitedList();
  }
}
